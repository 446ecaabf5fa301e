"""Bounded threads for async callers. `sync_to_async` would queue every call on a single thread."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.conf import settings as django_settings
from django.db import close_old_connections
from django.utils import timezone

from memory import forks
from memory.conf import DEFAULT_ASYNC_WORKERS, settings
from memory.integration import principal

P = ParamSpec("P")
T = TypeVar("T")


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="memory")


forks.after_fork(_pool.cache_clear)


def submit(work: Callable[[], T]) -> Future[T]:
    forks.check()
    caller = principal.current()
    zone = timezone.get_current_timezone() if django_settings.configured else None

    def like_a_request() -> T:
        _close_old_connections()
        try:
            with timezone.override(zone), principal.acting_as(caller):
                return work()
        finally:
            _close_old_connections()

    # The work may be what sets Django up.
    workers = settings().ASYNC_WORKERS if django_settings.configured else DEFAULT_ASYNC_WORKERS
    return _pool(workers).submit(like_a_request)


def _close_old_connections() -> None:
    if django_settings.configured:
        close_old_connections()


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


def async_twin(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The same function or method, run on the executor. Every async call of ours is made this way."""

    @wraps(function)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return await run_async(partial(function, *args, **kwargs))

    run.__name__ = f"a{function.__name__}"
    return run
