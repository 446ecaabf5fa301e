"""What every route shares. `@endpoint` both parses a request and documents it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import wraps
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import connections as databases
from django.http import HttpResponseBase, QueryDict
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from memory.api import errors, wire
from memory.api.auth import KeyAuthentication
from memory.api.schema import Schema, Spec
from memory.db import connections
from memory.errors import InvalidInput
from memory.inputs.base import Input, parse
from memory.types import Page

T = TypeVar("T")


@dataclass
class Items(Generic[T]):
    items: list[T]


@dataclass
class Paged(Items[T]):
    next: str | None


@dataclass
class Deleted:
    id: str
    deleted_at: datetime
    jobs: list[str]

    @classmethod
    def now(cls, id: Any) -> "Deleted":
        return cls(str(id), datetime.now(UTC), [])


class Endpoints(ViewSet):
    authentication_classes = [KeyAuthentication]
    permission_classes: Any = []  # authentication refuses whatever has no key
    throttle_classes: Any = []
    parser_classes: Any = [wire.Parser]
    renderer_classes = [wire.Renderer]
    content_negotiation_class: Any = wire.Negotiation
    versioning_class = None
    metadata_class = None
    schema = Schema()
    invalid_status = 400  # for a body of the wrong shape; Julep's routes answer 422

    @classmethod
    def as_view(cls, actions: Any = None, **options: Any) -> Any:
        view: Any = super().as_view(actions, **options)
        view._non_atomic_requests = set(databases)  # no transaction may span a call to the model
        return view

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with connections.unit(through="rest"):
            return super().dispatch(request, *args, **kwargs)

    def get_exception_handler(self) -> Any:
        return errors.handle

    @property
    def developer_id(self) -> UUID:
        return self.request.auth.developer_id  # type: ignore[union-attr]

    def body(self) -> Any:
        data = self.request.data
        return {} if isinstance(data, QueryDict) and not data else data

    def parsed(self, model: Any, data: Any) -> Any:
        try:
            return parse(model, data)
        except InvalidInput as error:
            error.status = self.invalid_status
            raise


def endpoint(*, body: Any = None, query: Any = None, reply: Any = None, status: int = 200) -> Callable[[Any], Any]:
    """The method gets `body` and `query` as validated inputs. Each may be a function of the view."""
    spec = Spec(body, query, reply, status)

    def decorate(method: Any) -> Any:
        @wraps(method)
        def run(view: Endpoints, request: Request, **path: Any) -> HttpResponseBase:
            wanted = spec.of(view)
            parameters = parse(wanted.query or Input, wire.query_fields(request, wanted.query))
            inputs = {"query": parameters} if wanted.query else {}
            if wanted.body:
                inputs["body"] = view.parsed(wanted.body, view.body())
            result = method(view, **path, **inputs)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(wire.paged(request, result) if isinstance(result, Page) else result, status)

        run.spec = spec  # type: ignore[attr-defined]
        return run

    return decorate
