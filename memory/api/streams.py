"""Replies that are sent piece by piece. No connection is held between the pieces."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import pydantic_core
from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import StreamingHttpResponse

from memory.db import connections
from memory.errors import MemoryStoreError

POLL_SECONDS = 1
LONGEST_SECONDS = 300  # each listener takes up one of the server's threads
ENDED = ("succeeded", "failed", "cancelled")


def streamed(request: Any, pieces: Iterator[bytes], content_type: str) -> StreamingHttpResponse:
    async def one_by_one() -> AsyncIterator[bytes]:
        while piece := await sync_to_async(lambda: next(pieces, b""))():
            yield piece

    # Under ASGI, Django would read a plain iterator to its end before sending any of it.
    content = one_by_one() if isinstance(request._request, ASGIRequest) else pieces
    return StreamingHttpResponse(
        content, content_type=content_type, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    )


def later(work: Callable[..., Any]) -> Callable[..., Any]:
    """For use after the view has returned."""
    alias = connections.alias()

    def run(*args: Any) -> Any:
        with connections.unit(alias):
            return work(*args)

    return run


def status_events(request: Any, executions: Any, id: str) -> StreamingHttpResponse:
    first, fetch = executions.get(id), later(executions.get)

    def events() -> Iterator[bytes]:
        execution, sent, deadline = first, None, time.monotonic() + LONGEST_SECONDS
        while True:
            # The comment finds out whether the client is still there.
            data = pydantic_core.to_json({**vars(execution), "execution_id": execution.id})
            yield b": waiting\n\n" if execution == sent else b"data: %s\n\n" % data
            if execution.status in ENDED or time.monotonic() > deadline:
                return
            time.sleep(POLL_SECONDS)
            try:
                sent, execution = execution, fetch(id)
            except MemoryStoreError:
                return

    return streamed(request, events(), "text/event-stream")
