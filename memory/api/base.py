"""What every route shares. `@endpoint` both parses a request and documents it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import connections as databases
from django.http import HttpResponseBase, QueryDict
from rest_framework.exceptions import Throttled
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from memory.api import access, errors, idempotency, wire
from memory.api.auth import KeyAuthentication
from memory.api.schema import Schema, Spec
from memory.conf import settings
from memory.db import connections
from memory.errors import Forbidden, InvalidInput
from memory.inputs.base import Input, parse
from memory.metrics import REQUEST_SECONDS
from memory.models import ApiKey
from memory.services import throttle
from memory.types import Page

T = TypeVar("T")


@dataclass
class Items(Generic[T]):
    items: list[T]


@dataclass
class Paged(Items[T]):
    next: str | None


def page_of(shape: Any) -> Any:
    return Paged[shape]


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
    schema: Any = Schema()
    invalid_status = 400  # for a body of the wrong shape; Julep's routes answer 422

    @classmethod
    def as_view(cls, actions: Any = None, **options: Any) -> Any:
        view: Any = super().as_view(actions, **options)
        view._non_atomic_requests = set(databases)  # no transaction may span a call to the model
        return view

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        started, status = time.perf_counter(), 500
        try:
            with connections.unit(through="rest"):
                response = super().dispatch(request, *args, **kwargs)
            status = response.status_code
            return response
        finally:
            method = request.method if request.method.lower() in self.http_method_names else "other"
            route = getattr(request.resolver_match, "route", "")
            REQUEST_SECONDS.labels(route, method, status).observe(time.perf_counter() - started)

    def check_throttles(self, request: Request) -> None:
        limit = request.auth and (self.key.rate_limit or settings().RATE_LIMIT)
        if limit and (wait := throttle.wait(("key", self.key.pk), limit, timedelta(minutes=1))):
            raise Throttled(wait)

    def get_exception_handler(self) -> Any:
        return errors.handle

    @property
    def key(self) -> ApiKey:
        return self.request.auth  # type: ignore[return-value]

    @property
    def developer_id(self) -> UUID:
        return self.key.developer_id

    def confine(self, inputs: dict[str, Any], path: dict[str, str]) -> None:
        """Raises unless a key that is bound to a user may make this request."""
        raise Forbidden(f"{access.BOUND}, and cannot use this route")

    def body(self) -> Any:
        data = self.request.data
        return {} if isinstance(data, QueryDict) and not data else data

    def parsed(self, model: Any, data: Any) -> Any:
        try:
            return parse(model, data)
        except InvalidInput as error:
            error.status = self.invalid_status
            raise


def endpoint(
    *,
    body: Any = None,
    query: Any = None,
    reply: Any = None,
    status: int = 200,
    reads: bool = False,
    upload: str | None = None,
) -> Callable[[Any], Any]:
    """The method gets `body` and `query` as validated inputs. Each may be a function of the view.

    `reads` marks a POST that changes nothing.
    """
    spec = Spec(body, query, reply, status, upload)

    def decorate(method: Any) -> Any:
        @wraps(method)
        def run(view: Endpoints, request: Request, **path: Any) -> HttpResponseBase:
            writes = not reads and request.method not in SAFE_METHODS
            if writes and view.key.read_only:
                raise Forbidden("this key is read-only")
            inputs = _inputs(view, spec.of(view), path)

            def perform() -> Any:
                result = method(view, **path, **inputs)
                if isinstance(result, HttpResponseBase):
                    return result
                return Response(wire.paged(request, result) if isinstance(result, Page) else result, status)

            if writes and not upload and idempotency.HEADER in request.headers:
                return idempotency.once(request, view.body() if spec.body else None, perform)
            return perform()

        run.spec = spec  # type: ignore[attr-defined]
        return run

    return decorate


def _inputs(view: Endpoints, spec: Spec, path: dict[str, str]) -> dict[str, Any]:
    is_bound = view.request.auth and view.key.user_id

    def completed(model: Any, data: Any) -> Any:
        return access.as_the_user(view.key, model, data) if is_bound and model else data

    parameters = parse(spec.query or Input, completed(spec.query, wire.query_fields(view.request, spec.query)))
    inputs = {"query": parameters} if spec.query else {}
    if spec.body:
        inputs["body"] = view.parsed(spec.body, completed(spec.body, view.body()))
    if is_bound:
        view.confine(inputs, path)
    return inputs
