"""Indexes the rows that raw SQL or an import left without passages. One that cannot be indexed is set aside."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from memory.contract import validation
from memory.db import connections
from memory.models.kinds import KINDS
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.indexing import passages

logger = logging.getLogger("memory")


def index_rows(developer_id: UUID | None = None, deadline: Deadline = NEVER) -> int:
    count = 0
    for model in (kind.model for kind in KINDS.values()):
        waiting = model.objects.in_shared_index().filter(indexed=False, index_error="").values_list("pk", flat=True)
        waiting = waiting.filter(developer_id=developer_id) if developer_id else waiting
        while not deadline.has_passed() and (ids := list(waiting[: passages.BATCH])):
            count += setting_aside(model, ids, partial(passages.index_changed_rows, model, wait=False))
    return count


def setting_aside(model: Any, ids: Sequence[UUID], index: Callable[[Sequence[UUID]], None]) -> int:
    """Halves a batch that fails, down to the row at fault. Gives the number that were indexed."""
    try:
        index(ids)
    except Exception as error:
        # Class 54 means that something was too large, which is the row's fault and not the database's.
        if connections.is_operational(error) and not connections.sqlstate(error).startswith("54"):
            raise
        if len(ids) > 1:
            return sum(setting_aside(model, half, index) for half in (ids[: len(ids) // 2], ids[len(ids) // 2 :]))
        logger.warning("A %s was set aside (%s); `memoryctl status` says why", model.kind, type(error).__name__)
        reason = validation.clean_text(f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}")
        model.objects.filter(pk__in=ids).update(indexed=False, index_error=reason)
        return 0
    return len(ids)


def set_aside(model: Any) -> Any:
    return model.objects.filter(indexed=False).exclude(index_error="")


def retry_all() -> None:
    for kind in KINDS.values():
        set_aside(kind.model).update(index_error="")
