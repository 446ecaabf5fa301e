"""Gathers the small calls that coroutines make at the same moment into one trip to the database."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from memory.contract.errors import Unavailable

MAX_OPERATIONS = 1000

Call = tuple[list[Any], "asyncio.Future[list[Any]]"]


class CallBatcher:
    """Holds no task and no loop between calls, so it works under WSGI and Celery too."""

    def __init__(self, run: Callable[[list[Any]], Awaitable[list[Any]]]) -> None:
        self._run = run
        self._waiting: dict[asyncio.AbstractEventLoop, list[Call]] = {}
        self._running: set[asyncio.Task[None]] = set()

    def submit(self, operations: list[Any]) -> Awaitable[list[Any]]:
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            self._waiting[loop] = []
            loop.call_soon(self._flush, loop)
        future = loop.create_future()
        self._waiting[loop].append((operations, future))
        return future

    def _flush(self, loop: asyncio.AbstractEventLoop) -> None:
        calls = [call for call in self._waiting.pop(loop) if not call[1].cancelled()]
        for start in range(0, len(calls), MAX_OPERATIONS):
            task = loop.create_task(self._answer(calls[start : start + MAX_OPERATIONS]))
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def _answer(self, calls: list[Call]) -> None:
        try:
            results = iter(await self._run([operation for operations, _ in calls for operation in operations]))
        except Exception as error:
            if len(calls) > 1 and not isinstance(error, Unavailable):  # one caller's fault must not fail the others
                await asyncio.gather(*(self._answer([call]) for call in calls))
            for _, future in calls:
                if not future.done():
                    future.set_exception(error)
            return
        for operations, future in calls:
            own = [next(results) for _ in operations]
            if not future.done():
                future.set_result(own)
