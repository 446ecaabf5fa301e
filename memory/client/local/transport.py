"""Validates a call's arguments, and has its service do the work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from uuid import UUID

from memory.contract.declarations import Arguments, Operation
from memory.contract.principal import UNCONFINED, Principal, acting_as, current
from memory.db import connections, executor
from memory.services import calls, confinement

P = ParamSpec("P")
T = TypeVar("T")
L = TypeVar("L", bound="LocalTransport")


def unit_of_work(method: Callable[Concatenate[L, P], T]) -> Callable[Concatenate[L, P], T]:
    @wraps(method)
    def run(self: L, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(partial(method, self, *args, **kwargs))

    return run


@dataclass
class LocalTransport:
    """For one developer, in one database."""

    developer_id: UUID
    using: str | None
    via: str
    caller: Principal | None = None  # by default, the request's, if there is one

    def narrowed_to(self, caller: Principal) -> Self:
        return replace(self, caller=(self.caller or UNCONFINED).narrowed_to(caller))

    def call(self, operation: Operation, arguments: Arguments) -> Any:
        def perform() -> Any:
            calls.require_allowed(operation, operation.group.open_to_users)
            path, query, body = operation.split(arguments)
            service = calls.service_of(operation, self.developer_id, path.pop("parent_id", None))
            given = ((operation.query, query), (operation.body, body))
            return service(*path.values(), *(confinement.parse(model, fields) for model, fields in given if model))

        return self.run(perform)

    def run(self, work: Callable[[], T], via: str | None = None) -> T:
        def in_unit_of_work() -> T:
            with connections.unit_of_work(self.using, via or self.via), acting_as(self.caller or current()):
                return work()

        return executor.run_sync(in_unit_of_work)
