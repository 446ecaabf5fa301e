"""Embeds and judges a chat's long replies on a thread, just after `add` has returned, since nobody needs that yet.

Nothing depends on the thread. A search that comes sooner embeds the reply for itself, the chat's next message has it
judged, and upkeep finishes what a process that died has left.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from uuid import UUID

from django.db import connections as databases
from django.db import transaction

from memory.db import connections, forks
from memory.embedding import local
from memory.models import Entry
from memory.services.indexing import passages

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


def index_new(developer_id: UUID, entries: Sequence[Entry]) -> None:
    """They can be found by keyword once this transaction commits."""
    alias, finish = connections.alias(), passages.index_replies(developer_id, entries)

    def on_a_thread() -> None:
        local.on_one_core.set(True)
        try:
            finish()
        except Exception as error:
            logger.warning("A reply will be indexed later (%s)", type(error).__name__)
        finally:
            databases.close_all()

    def hand_over() -> None:
        # In a test's transaction, another connection would not see the rows.
        if len(_waiting) < MOST_WAITING and databases[alias].get_autocommit():
            with suppress(RuntimeError):  # the process is ending
                _waiting.add(future := _pool().submit(on_a_thread))
                return future.add_done_callback(_waiting.discard)
        finish()

    transaction.on_commit(hand_over, alias)


def wait_for_all() -> None:
    wait(_waiting.copy())
