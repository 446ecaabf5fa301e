"""Bounded threads for async callers. By default, `sync_to_async` would queue every call on a single thread."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import sync_to_async

from memory.contract import conf
from memory.db import forks

P = ParamSpec("P")
T = TypeVar("T")

_pool_of = cache(partial(ThreadPoolExecutor, thread_name_prefix="memory"))
forks.after_fork(_pool_of.cache_clear)


def _pool() -> ThreadPoolExecutor:
    forks.check()
    # The HTTP client has no Django, and in a script the work may be what sets it up.
    return _pool_of(conf.settings().ASYNC_WORKERS if conf.django_is_configured() else conf.DEFAULT_ASYNC_WORKERS)


def _like_a_request(work: Callable[[], T]) -> T:
    _close_old_connections()
    try:
        return work()
    finally:
        _close_old_connections()


def _close_old_connections() -> None:
    if conf.django_is_configured():
        from django.db import close_old_connections

        close_old_connections()


async def run_async(work: Callable[[], T]) -> T:
    return await sync_to_async(partial(_like_a_request, work), thread_sensitive=False, executor=_pool())()


def run_sync(work: Callable[[], T]) -> T:
    """Runs the work on this thread, or on the pool if an event loop runs here (as in a notebook).

    Django refuses to query on a thread that runs an event loop.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _pool().submit(copy_context().run, partial(_like_a_request, work)).result()
    return work()


def async_twin(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The same function or method, run on the executor. Every async call of ours is made this way."""

    @wraps(function)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return await run_async(partial(function, *args, **kwargs))

    run.__name__ = f"a{function.__name__}"
    return run
