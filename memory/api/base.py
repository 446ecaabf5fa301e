"""What every route shares."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponseBase, QueryDict, StreamingHttpResponse
from django.utils.module_loading import import_string
from rest_framework.decorators import action
from rest_framework.exceptions import NotAuthenticated, Throttled
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from memory.api import authentication, errors, idempotency, wire
from memory.api.authentication import KeyAuthentication
from memory.api.schema import Schema
from memory.client.store import MemoryStore
from memory.contract import replies
from memory.contract.conf import settings
from memory.contract.declarations import Endpoint, Group, Operation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Input
from memory.contract.principal import UNCONFINED, acting_as
from memory.db import connections
from memory.models import ApiKey
from memory.search.metrics import metrics
from memory.services import calls, confinement, throttle

STANDARD_ACTIONS = {"list", "create", "retrieve", "upsert", "update", "partial_update", "destroy"}


class Endpoints(ViewSet):
    """A subclass that names a `group` gets an action for each of its operations. `@endpoint` adds any other."""

    group: ClassVar[Group]
    tag: ClassVar[str]
    authentication_classes: Any = [KeyAuthentication]  # and those of the setting, unless a subclass names others
    permission_classes: Any = []
    open_to_users = False  # whether a caller who is bound to one user may use it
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
    invalid_status = 400  # for a body of the wrong shape

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "group" in vars(cls):
            inherited = {name: getattr(cls.group, name) for name in ("tag", "open_to_users", "invalid_status")}
            for name, value in (inherited | _actions_of(cls.group)).items():
                if name not in vars(cls):
                    setattr(cls, name, value)

    @classmethod
    def as_view(cls, actions: Any = None, **options: Any) -> Any:
        return connections.non_atomic(super().as_view(actions, **options))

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
                response.streaming_content = wire.asynchronously(iter(response))
            return response
        finally:
            method = request.method if request.method.lower() in self.http_method_names else "other"
            route = getattr(request.resolver_match, "route", "")
            metrics().request_seconds.labels(route, method, status).observe(time.perf_counter() - started)

    def initialize_request(self, request: Any, *args: Any, **kwargs: Any) -> Request:
        self.django_request = request
        made: Any = super().initialize_request(request, *args, **kwargs)
        return wire.ApiRequest(request, made.parsers, made.authenticators, made.negotiator, made.parser_context)

    def get_authenticators(self) -> list[Any]:
        is_ours = self.authentication_classes is Endpoints.authentication_classes
        return [*super().get_authenticators(), *_instances(settings().AUTHENTICATION_CLASSES if is_ours else [])]

    def get_permissions(self) -> list[Any]:
        """Adds the host's permission classes for its own logins only. An API key has no account for them to check."""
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

    def query_fields(self, model: type[Input]) -> dict[str, Any]:
        return wire.query_fields(self.request.query_params, model)

    def parsed(self, model: Any, data: Any) -> Any:
        try:
            return confinement.parse(model, data)
        except InvalidInput as error:
            error.status = self.invalid_status
            raise

    def service(self, operation: Operation, parent_id: str | None) -> Callable[..., Any]:
        return calls.service_of(operation, self.developer_id, parent_id)

    def respond(self, spec: Endpoint, work: Callable[..., Any]) -> HttpResponseBase:
        """`work` gets `query` and `body` as validated inputs, if the route has them."""
        with acting_as(self.principal):
            calls.require_allowed(spec, self.open_to_users)
            wire.require_utf8_query(self.request)
            query = confinement.parse(spec.query or Input, self.query_fields(spec.query or Input))
            inputs = {"query": query} if spec.query else {}
            inputs |= {"body": self.parsed(spec.body, self.body())} if spec.body else {}

            def perform() -> Any:
                if isinstance(result := work(**inputs), HttpResponseBase):
                    return result
                if isinstance(reply := replies.wrapped(spec.reply, result), replies.Paged):
                    reply.next = reply.next and wire.url_of_page(self.request, reply.next)
                return Response(reply, spec.status)

            if spec.writes and not spec.upload and idempotency.HEADER in self.request.headers:
                return idempotency.once(self, self.body() if spec.body else None, perform)
            return perform()


def endpoint(route: str, **options: Any) -> Callable[[Any], Any]:
    """For a route that is no call of the Python API. `options` are those of `Endpoint`."""
    return lambda method: _action(Endpoint(route=route, description=method.__doc__ or "", **options), method)


def _action(spec: Endpoint, method: Callable[..., Any]) -> Any:
    def run(view: Endpoints, request: Request, **path: Any) -> HttpResponseBase:
        path.pop("format", None)  # a router's suffix; the reply is JSON
        return view.respond(spec, partial(method, view, **path))

    run.spec = spec  # type: ignore[attr-defined]
    return run


def _actions_of(group: Group) -> dict[str, Any]:
    """A viewset's methods for a group. Non-standard ones are marked with `@action`, so a host's router finds them."""
    actions, first_of_path = {}, dict[str, Any]()
    for name, operation in group.operations.items():
        if operation.over_http:
            run = actions[name] = _action(operation, partial(_call_service, operation))
            run.__name__, method, path = name, operation.method.lower(), operation.path
            if path in first_of_path:
                getattr(first_of_path[path].mapping, method)(run)
            elif name not in STANDARD_ACTIONS:
                first_of_path[path] = action([method], "<id>" in path, path.rpartition("/")[2])(run)  # type: ignore[list-item]
    return actions


def _call_service(operation: Operation, view: Endpoints, parent_id: str | None = None, **arguments: Any) -> Any:
    return view.service(operation, parent_id)(*arguments.values())


def _instances(paths: list[str]) -> list[Any]:
    return [import_string(path)() for path in paths]
