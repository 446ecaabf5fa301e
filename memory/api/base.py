"""What every route shares. `@endpoint` both parses a request and documents it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.db import connections as databases
from django.http import HttpResponseBase, QueryDict, StreamingHttpResponse
from django.utils.module_loading import import_string
from rest_framework.exceptions import NotAuthenticated, Throttled
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from memory.api import authentication, errors, idempotency, streams, wire
from memory.api.authentication import KeyAuthentication
from memory.api.schema import Schema, Spec
from memory.client import MemoryStore
from memory.conf import settings
from memory.db import connections
from memory.errors import InvalidInput
from memory.inputs.base import Input
from memory.integration.principal import UNCONFINED, acting_as
from memory.metrics import metrics
from memory.models import ApiKey
from memory.services import confinement, throttle
from memory.types import Page

T = TypeVar("T")


@dataclass
class Items(Generic[T]):
    items: list[T]


@dataclass
class Paged(Generic[T]):
    items: list[T]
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
    """A route is closed to a caller who is bound to one user, unless its class is `open_to_users`."""

    authentication_classes: Any = [KeyAuthentication]  # and those of the setting, unless a subclass names others
    permission_classes: Any = []
    open_to_users = False
    lookup_field = "id"
    lookup_value_regex = "[^/]+"
    developer_id: UUID
    principal = UNCONFINED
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
            with connections.unit_of_work(via="rest"):
                response = super().dispatch(request, *args, **kwargs)
            status = response.status_code
            if (
                isinstance(request, ASGIRequest)
                and isinstance(response, StreamingHttpResponse)
                and not response.is_async
            ):
                response.streaming_content = streams.asynchronously(iter(response))
            return response
        finally:
            method = request.method if request.method.lower() in self.http_method_names else "other"
            route = getattr(request.resolver_match, "route", "")
            metrics().request_seconds.labels(route, method, status).observe(time.perf_counter() - started)

    def initialize_request(self, request: Any, *args: Any, **kwargs: Any) -> Request:
        made: Any = super().initialize_request(request, *args, **kwargs)
        return wire.ApiRequest(request, made.parsers, made.authenticators, made.negotiator, made.parser_context)

    def get_authenticators(self) -> list[Any]:
        is_ours = self.authentication_classes is Endpoints.authentication_classes
        return [*super().get_authenticators(), *_instances(settings().AUTHENTICATION_CLASSES if is_ours else [])]

    def get_permissions(self) -> list[Any]:
        """The host's classes judge its own logins. A key has no account for them to look at."""
        is_a_login = self.request.successful_authenticator and not self.key
        return [*super().get_permissions(), *_instances(settings().PERMISSION_CLASSES if is_a_login else [])]

    def check_permissions(self, request: Request) -> None:
        if self.authentication_classes and not request.successful_authenticator:
            raise NotAuthenticated(authentication.NO_CREDENTIAL)
        super().check_permissions(request)
        if request.successful_authenticator:
            self.developer_id, self.principal = authentication.identify(request)

    def check_throttles(self, request: Request) -> None:
        super().check_throttles(request)
        limit = request.successful_authenticator and ((self.key and self.key.rate_limit) or settings().RATE_LIMIT)
        if limit:
            login = getattr(request.user, "pk", None) or (self.developer_id, self.principal.user_id)
            who = ("key", self.key.pk) if self.key else ("login", login)
            if wait := throttle.count_and_delay(who, limit, timedelta(minutes=1)):
                raise Throttled(wait)

    def get_exception_handler(self) -> Any:
        return errors.handle

    @property
    def key(self) -> ApiKey | None:
        return self.request.auth if isinstance(self.request.auth, ApiKey) else None

    @property
    def store(self) -> MemoryStore:
        """For a subclass's own actions. It is confined as the request is."""
        store = MemoryStore(self.developer_id, connections.alias(), "rest")
        return store._narrowed_to(self.principal)

    def retry_secrets(self) -> tuple[str, ...]:
        """What else a retry must know to get the first reply."""
        return ()

    def body(self) -> Any:
        data = self.request.data
        return {} if isinstance(data, QueryDict) and not data else data

    def parsed(self, model: Any, data: Any) -> Any:
        try:
            return confinement.parse(model, data)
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
            path.pop("format", None)  # a router's suffix; the reply is JSON
            with acting_as(view.principal):
                writes = not reads and request.method not in SAFE_METHODS
                if writes:
                    confinement.require_writable()
                if not view.open_to_users:
                    confinement.require_unbound()
                inputs = _inputs(view, spec.of(view))

                def perform() -> Any:
                    result = method(view, **path, **inputs)
                    if isinstance(result, HttpResponseBase):
                        return result
                    return Response(wire.paged(request, result) if isinstance(result, Page) else result, status)

                if writes and not upload and idempotency.HEADER in request.headers:
                    return idempotency.once(view, view.body() if spec.body else None, perform)
                return perform()

        run.spec = spec  # type: ignore[attr-defined]
        return run

    return decorate


def _inputs(view: Endpoints, spec: Spec) -> dict[str, Any]:
    parameters = confinement.parse(spec.query or Input, wire.query_fields(view.request, spec.query))
    inputs = {"query": parameters} if spec.query else {}
    return inputs | ({"body": view.parsed(spec.body, view.body())} if spec.body else {})


def _instances(paths: list[str]) -> list[Any]:
    return [import_string(path)() for path in paths]
