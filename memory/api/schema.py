"""Describes the routes in OpenAPI, from the same models that validate them."""

import re
from dataclasses import dataclass
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from memory.api import examples
from memory.contract.declarations import Endpoint

REFERENCE = "#/components/schemas/{model}"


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

    def dataclass_schema(self, schema: Any) -> Any:
        """A dataclass has no extra fields, even inside a model that allows some."""
        return {name: part for name, part in super().dataclass_schema(schema).items() if name != "additionalProperties"}


class Schema(AutoSchema):
    view: Any

    def get_operation(self, path: str, path_regex: str, path_prefix: str, method: str, registry: Any) -> Any:
        spec: Endpoint | None = getattr(getattr(self.view, self.view.action, None), "spec", None)
        if spec is None:  # an action that a host's subclass has added
            return None
        self.registry = registry
        in_path = [
            {"in": "path", "name": name, "schema": {"type": "string"}, "required": True}
            for name in re.findall(r"{(\w+)}", path)
        ]
        operation: dict[str, Any] = {
            "operationId": f"{type(self.view).__name__.removesuffix('ViewSet')}.{self.view.action}",
            "description": spec.description,
            "parameters": in_path + self._in_query(spec.query),
            "tags": [self.view.tag],
            "requestBody": self._body(spec),
            "security": [{"bearer": []}, {"apiKey": []}] if self.view.authentication_classes else [],
            "responses": {
                str(spec.status): {"description": "Success", **self._reply(spec.reply)},
                "default": {"description": "An error", **self._content(Error, "serialization")},
            },
        }
        return {name: part for name, part in operation.items() if part}

    def _in_query(self, model: Any) -> list[dict[str, Any]]:
        if not model:
            return []
        described, given = self._describe(model, "validation"), examples.QUERIES.get(model.__name__, {})
        return [
            {"in": "query", "name": name, "schema": _in_a_query(field)}
            | ({"required": True} if name in described.get("required", ()) else {})
            | ({"examples": {"Example": {"value": given[name]}}} if name in given else {})
            for name, field in sorted(described["properties"].items())
        ]

    def _body(self, spec: Endpoint) -> dict[str, Any] | None:
        if name := spec.upload:
            form = {"type": "object", "properties": {name: {"type": "string", "format": "binary"}}, "required": [name]}
            return {"required": True, "content": {"multipart/form-data": {"schema": form}}}
        if not spec.body:
            return None
        body = self._content(spec.body, "validation")
        if example := examples.BODIES.get(spec.body.__name__):
            body["content"]["application/json"]["example"] = example
        return {"required": True, **body}

    def _reply(self, reply: Any) -> dict[str, Any]:
        if isinstance(reply, str | tuple):
            media_types = [reply] if isinstance(reply, str) else reply
            return {"content": {each: {"schema": _text_or_bytes(each)} for each in media_types}}
        return self._content(reply, "serialization") if reply else {}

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
