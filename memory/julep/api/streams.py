"""Replies that are sent piece by piece. No connection is held between the pieces."""

import asyncio
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any, ClassVar
from uuid import UUID

import pydantic_core
from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse
from rest_framework.exceptions import Throttled

from memory.contract.conf import settings
from memory.contract.errors import MemoryStoreError
from memory.db import connections, executor
from memory.models import Counter
from memory.models.traffic import Trouble

POLL_SECONDS = 1
LONGEST_SECONDS = 300
RETRY_SECONDS = 5
EVENTS = "text/event-stream"
ENDED = ("succeeded", "failed", "cancelled")


def streamed(pieces: Iterator[bytes] | AsyncIterator[bytes], content_type: str) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)


def later(work: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps work so that it can use this request's database after the view has returned."""
    alias = connections.alias()

    def run(*args: Any) -> Any:
        with connections.unit_of_work(alias):
            return work(*args)

    return run


def status_events(request: Any, executions: Any, id: str) -> StreamingHttpResponse:
    events = _Events(executions.get(id), partial(later(executions.get), id))
    if isinstance(request, ASGIRequest):
        return streamed(events.without_a_thread(), EVENTS)
    # A stream would hold the worker's only thread, so we send one event and the client asks again.
    if not request.META.get("wsgi.multithread", True):
        return streamed(iter([events.first]), EVENTS)
    return streamed(_Listener(executions.developer_id, events.on_this_thread()), EVENTS)


class _Events:
    def __init__(self, execution: Any, fetch: Callable[[], Any]) -> None:
        self.execution, self.fetch = execution, fetch
        self.first = self._event()
        self.deadline = time.monotonic() + LONGEST_SECONDS

    def on_this_thread(self) -> Iterator[bytes]:
        yield self.first
        with suppress(MemoryStoreError):
            while self._goes_on():
                time.sleep(POLL_SECONDS)
                yield self._next()

    async def without_a_thread(self) -> AsyncIterator[bytes]:
        yield self.first
        with suppress(MemoryStoreError):
            while self._goes_on():
                await asyncio.sleep(POLL_SECONDS)
                yield await executor.run_async(self._next)

    def _goes_on(self) -> bool:
        return self.execution.status not in ENDED and time.monotonic() < self.deadline

    def _next(self) -> bytes:
        sent, self.execution = self.execution, self.fetch()
        # Sending an SSE comment finds out whether the client is still there.
        return b": waiting\n\n" if self.execution == sent else self._event()

    def _event(self) -> bytes:
        return b"data: %s\n\n" % pydantic_core.to_json({**vars(self.execution), "execution_id": self.execution.id})


class _Listener(Iterator[bytes]):
    """Holds one of the threads that streams may have, until the response closes it. A developer gets at most half."""

    holders: ClassVar[list[UUID]] = []
    lock = threading.Lock()

    def __init__(self, developer_id: UUID, events: Iterator[bytes]) -> None:
        most = settings().MAX_STREAMS
        with self.lock:
            is_full = len(self.holders) >= most or self.holders.count(developer_id) >= ceil(most / 2)
            self.holders.extend([] if is_full else [developer_id])
        if is_full:
            Counter.note(Trouble.STREAMS)
            raise Throttled(RETRY_SECONDS, "too many streams are open (MAX_STREAMS); poll the execution instead.")
        self.events = events
        self.close = weakref.finalize(self, self.holders.remove, developer_id)

    def __next__(self) -> bytes:
        return next(self.events)
