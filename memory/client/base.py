"""How a method of the store runs: as one unit of database work, here or on the executor."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from uuid import UUID

from memory.db import connections, executor

P = ParamSpec("P")
T = TypeVar("T")
B = TypeVar("B", bound="Bound")


class Bound:
    """To one developer and one database."""

    def __init__(self, developer_id: UUID, using: str | None = None, via: str = "python") -> None:
        self._developer_id = developer_id
        self._using = using
        self._via = via

    def _unit(self, work: Callable[[], T]) -> T:
        with connections.unit(self._using, self._via):
            return work()

    def _run(self, work: Callable[[], T]) -> T:
        return executor.run_sync(partial(self._unit, work))

    def _arun(self, work: Callable[[], T]) -> Awaitable[T]:
        return executor.run_async(partial(self._unit, work))


def call(method: Callable[Concatenate[B, P], T]) -> Callable[Concatenate[B, P], T]:
    @wraps(method)
    def run(self: B, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(partial(method, self, *args, **kwargs))

    return run


def twin(method: Callable[Concatenate[B, P], T]) -> Callable[Concatenate[B, P], Coroutine[Any, Any, T]]:
    """The async form of a `call`."""
    body = method.__wrapped__  # type: ignore[attr-defined]

    @wraps(body)
    async def run(self: B, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._arun(partial(body, self, *args, **kwargs))

    run.__name__ = f"a{body.__name__}"
    return run


def arguments(scope: dict[str, Any]) -> dict[str, Any]:
    """A method's `locals()`, as its input model takes them."""
    return {name: value for name, value in scope.items() if name != "self"}
