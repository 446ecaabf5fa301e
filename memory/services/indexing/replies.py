"""Embeds and judges a chat's long replies on a thread, just after `add` has returned, since nobody needs that yet.

Nothing depends on the thread. A search that comes sooner embeds the reply for itself, the chat's next message has it
judged, and upkeep finishes what a process that died has left.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import Any

from django.db import connections as databases

from memory.db import forks
from memory.embedding import local
from memory.models import Entry, SearchIndex
from memory.services.indexing import finishing

logger = logging.getLogger("memory")

SHORT = 200  # characters, which are embedded about as soon as they are handed over
MOST_MESSAGES = 8  # more than that are no step of a chat
THREADS, MOST_WAITING = 2, 16

_waiting: set[Future[None]] = set()
_pool = cache(lambda: ThreadPoolExecutor(THREADS, "memory-replies"))
forks.after_fork(_pool.cache_clear)
forks.after_fork(_waiting.clear)


def may_wait(entries: Sequence[Entry]) -> bool:
    """A user's own words take effect before `add` returns."""
    is_long = sum(len(entry.content) for entry in entries) > SHORT
    return is_long and len(entries) <= MOST_MESSAGES and all(entry.role != "user" for entry in entries)


def hand_over(alias: str, index: SearchIndex, entries: Sequence[Entry], rows: list[dict[str, Any]]) -> None:
    """Takes the place of `finishing.finish`."""
    finish = partial(finishing.finish_replies, alias, index, entries, rows)
    # In a test's transaction, another connection would not see the rows.
    if len(_waiting) < MOST_WAITING and databases[alias].get_autocommit():
        with suppress(RuntimeError):  # the process is ending
            _waiting.add(future := _pool().submit(_on_a_thread, finish))
            return future.add_done_callback(_waiting.discard)
    finish()


def _on_a_thread(finish: Callable[[], None]) -> None:
    local.on_one_core.set(True)
    try:
        finish()
    except Exception as error:
        logger.warning("A reply will be indexed later (%s)", type(error).__name__)
    finally:
        databases.close_all()


def wait_for_all() -> None:
    wait(_waiting.copy())
