"""Describes the routes in OpenAPI, from the same models that validate them."""

from dataclasses import dataclass, replace
from inspect import isfunction
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiExample, OpenApiParameter
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from memory.api import examples

REFERENCE = "#/components/schemas/{model}"


@dataclass(frozen=True)
class Spec:
    body: Any
    query: Any
    reply: Any
    status: int
    upload: str | None

    def of(self, view: Any) -> "Spec":
        return replace(self, **{name: part(view) for name, part in vars(self).items() if isfunction(part)})


@dataclass
class FieldProblem:
    field: str
    message: str


@dataclass
class Problem:
    code: str
    message: str
    details: list[FieldProblem]


@dataclass
class Error:
    error: Problem


class Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has every field of its dataclass, with a default or without."""
        is_always_sent = self.mode == "serialization" and field["type"] == "dataclass-field"
        return is_always_sent or super().field_is_required(field, total)


class Schema(AutoSchema):
    view: Any

    @property
    def spec(self) -> Spec:
        return getattr(self.view, self.view.action).spec.of(self.view)

    def is_excluded(self) -> bool:
        """An action that a host's subclass adds has no spec of ours."""
        return not hasattr(getattr(self.view, self.view.action, None), "spec")

    def get_operation_id(self) -> str:
        return f"{type(self.view).__name__.removesuffix('ViewSet')}.{self.view.action}"

    def get_tags(self) -> list[str]:
        return [self.view.tag]

    def get_description(self, *args: Any) -> str:
        return getattr(self.view, self.view.action).__doc__ or ""

    def get_auth(self) -> list[Any]:
        return [{"bearer": []}, {"apiKey": []}] if self.view.authentication_classes else []

    def _get_serializer(self) -> None:
        """There is none, and looking for one logs an error."""

    def _resolve_path_parameters(self, variables: list[str]) -> list[Any]:
        return [{"in": "path", "name": name, "schema": {"type": "string"}, "required": True} for name in variables]

    def get_override_parameters(self) -> list[Any]:
        if not self.spec.query:
            return []
        described = self._describe(self.spec.query, "validation")
        given = examples.QUERIES.get(self.spec.query.__name__, {})
        return [
            OpenApiParameter(
                name,
                _in_a_query(field),
                required=name in described.get("required", ()),
                examples=[OpenApiExample("Example", given[name])] if name in given else None,
            )
            for name, field in described["properties"].items()
        ]

    def _get_request_body(self, direction: str = "request") -> Any:
        if name := self.spec.upload:
            form = {"type": "object", "properties": {name: {"type": "string", "format": "binary"}}, "required": [name]}
            return {"required": True, "content": {"multipart/form-data": {"schema": form}}}
        if not self.spec.body:
            return None
        body = self._content(self.spec.body, "validation")
        if example := examples.BODIES.get(self.spec.body.__name__):
            body["content"]["application/json"]["example"] = example
        return {"required": True, **body}

    def _get_response_bodies(self, direction: str = "response") -> Any:
        reply = self.spec.reply
        if isinstance(reply, str | tuple):
            media_types = [reply] if isinstance(reply, str) else reply
            content: Any = {"content": {each: {"schema": _text_or_bytes(each)} for each in media_types}}
        else:
            content = self._content(reply, "serialization") if reply else {}
        return {
            str(self.spec.status): {"description": "Success", **content},
            "default": {"description": "An error", **self._content(Error, "serialization")},
        }

    def _content(self, shape: Any, mode: Any) -> dict[str, Any]:
        # In a list, so that the shape itself becomes a named component.
        return {"content": {"application/json": {"schema": self._describe(list[shape], mode)["items"]}}}

    def _describe(self, shape: Any, mode: Any) -> dict[str, Any]:
        described = TypeAdapter(shape).json_schema(ref_template=REFERENCE, mode=mode, schema_generator=Generator)
        for name, definition in described.pop("$defs", {}).items():
            self.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, definition, name))
        return described


def _text_or_bytes(media_type: str) -> dict[str, Any]:
    return {"type": "string"} if media_type.startswith("text/") else {"type": "string", "format": "binary"}


def _in_a_query(field: dict[str, Any]) -> dict[str, Any]:
    """A query string has no null, and an object goes in as JSON text."""
    first = field.get("anyOf", [field])[0]
    return {"type": "string", "description": "A JSON object."} if first.get("type") == "object" else first
