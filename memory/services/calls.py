"""What the local transport and the REST API both do with an operation."""

from collections.abc import Callable
from functools import cache, partial
from inspect import ismodule
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

from memory.contract.declarations import Endpoint, Operation
from memory.services import confinement, tracing


def require_allowed(endpoint: Endpoint, open_to_users: bool) -> None:
    if endpoint.writes:
        confinement.require_writable()
    if not open_to_users:
        confinement.require_unbound()


def service_of(operation: Operation, developer_id: UUID, parent_id: Any = None, **options: Any) -> Callable[..., Any]:
    """The operation's service, to be called with the path's values, the query and the body.

    `options` are for a `Resource`.
    """
    owner, name = _owner_and_name(operation.service)
    if ismodule(owner):
        service = partial(getattr(owner, name), developer_id, *operation.bound)
    else:
        service = getattr(owner(developer_id, parent_id, **options), name)
    return tracing.traced(f"memory {operation.route}", service)


@cache
def _owner_and_name(service: str) -> tuple[Any, str]:
    owner, _, name = service.rpartition(".")
    return resolve_name(f"memory.{owner}"), name
