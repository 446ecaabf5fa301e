from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar
from uuid import UUID

from memory.db import connections, executor
from memory.integration.principal import Principal, acting_as, current

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound="LocalCalls")


@dataclass
class LocalCalls:
    """For one developer, in one database."""

    developer_id: UUID
    using: str | None
    via: str
    caller: Principal | None = field(default=None, kw_only=True)  # by default, the request's, if there is one

    def run(self, work: Callable[[], T], via: str | None = None) -> T:
        def in_unit_of_work() -> T:
            with connections.unit_of_work(self.using, via or self.via), acting_as(self.caller or current()):
                return work()

        return executor.run_sync(in_unit_of_work)


def unit_of_work(method: Callable[Concatenate[C, P], T]) -> Callable[Concatenate[C, P], T]:
    @wraps(method)
    def run(self: C, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(partial(method, self, *args, **kwargs))

    return run
