"""A circuit breaker for each model, so that one that hangs or asks for a pause does not hold every thread."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from memory.contract.errors import EmbedderDown, EmbedderTimeout
from memory.embedding.base import Space

T = TypeVar("T")

MOST_CALLS = 12  # at once
STALLED_SECONDS = 1  # after this long with no answer to any call, no more callers wait for a turn
PAUSE_SECONDS = 2  # between probes of a model that has timed out
BATCH_MEMORY_SECONDS = 600


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._calls = 0
        self._progress_at = 0.0
        self._failure: EmbedderDown | None = None
        self._closed_until = 0.0
        self._is_probing = False
        self._batch = (0, 0.0)

    def call(self, work: Callable[[], T], probe: Callable[[], object]) -> T:
        self._enter(probe)
        try:
            return work()
        except EmbedderDown as error:
            if isinstance(error, EmbedderTimeout) or error.retry_after:
                self._close(error)
            raise
        finally:
            with self._changed:
                self._calls, self._progress_at = self._calls - 1, time.monotonic()
                self._changed.notify_all()

    def open(self) -> None:
        self._failure = None

    def largest_batch(self, configured: int) -> int:
        size, until = self._batch
        return min(size, configured) if time.monotonic() < until else configured

    def limit_batches(self, size: int) -> None:
        self._batch = size, time.monotonic() + BATCH_MEMORY_SECONDS

    def _enter(self, probe: Callable[[], object]) -> None:
        with self._changed:
            while self._calls >= MOST_CALLS and not self._failure:
                if (patience := self._progress_at + STALLED_SECONDS - time.monotonic()) <= 0:
                    raise EmbedderDown("the embedder has not answered the calls before this one")
                self._changed.wait(patience)
            if self._failure:
                self._refuse(self._failure, probe)
            if not self._calls:
                self._progress_at = time.monotonic()
            self._calls += 1

    def _refuse(self, failure: EmbedderDown, probe: Callable[[], object]) -> None:
        left = self._closed_until - time.monotonic()
        if left <= 0 and failure.retry_after:
            return self.open()
        if left <= 0 and not self._is_probing:
            self._is_probing = True  # on a thread of its own, so that no caller waits to find out
            threading.Thread(target=self._probe, args=[probe], daemon=True).start()
        refusal = EmbedderDown(str(failure))
        refusal.retry_after = left if failure.retry_after else None
        raise refusal

    def _probe(self, probe: Callable[[], object]) -> None:
        with suppress(Exception):
            try:
                probe()
            except EmbedderTimeout as error:
                return self._close(error)
            finally:
                self._is_probing = False
        self.open()  # even if the probe failed, since a failure that comes quickly holds nobody up

    def _close(self, error: EmbedderDown) -> None:
        self._closed_until = time.monotonic() + (error.retry_after or PAUSE_SECONDS)
        self._failure = error


_gates: dict[Space, Gate] = {}


def of(space: Space) -> Gate:
    return _gates.get(space) or _gates.setdefault(space, Gate())


def clear() -> None:
    _gates.clear()
