"""Results for methods that one of LangGraph's stores has as plain calls and the other as coroutines."""

import asyncio
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any


class Ready(int):
    """A result that may also be awaited."""

    value: Any

    def __await__(self) -> Generator[Any, None, Any]:
        yield from ()
        return self.value


def awaitable(value: Any) -> Any:
    """The value itself, unless the caller is inside an event loop and so may await it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return value
    ready = Ready(value or 0)
    ready.value = value
    return ready


class Background(Future[None]):
    """A future for background work. Awaiting it returns it at once, as awaiting the start of a task gives the task."""

    def run(self, work: Callable[[], None]) -> None:
        work()
        with suppress(InvalidStateError):  # the future was cancelled
            self.set_result(None)

    def __await__(self) -> Generator[Any, None, "asyncio.Future[None]"]:
        yield from ()
        return asyncio.wrap_future(self)
