"""Bounded threads for async callers. `sync_to_async` would queue every call on a single thread."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from django.db import close_old_connections

from memory.conf import settings

T = TypeVar("T")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings().ASYNC_WORKERS, thread_name_prefix="memory")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def submit(work: Callable[[], T]) -> Future[T]:
    def like_a_request() -> T:
        close_old_connections()
        try:
            return work()
        finally:
            close_old_connections()

    return _pool().submit(like_a_request)


async def run_async(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(submit(work))


def run_sync(work: Callable[[], T]) -> T:
    """On this thread, unless it runs an event loop (a notebook does), where Django refuses to query."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return submit(work).result()
    return work()
