"""Lifetimes. Reads hide what has expired by themselves; the sweep only frees the space."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from memory.contract import principal
from memory.contract.conf import settings
from memory.contract.errors import Conflict
from memory.db import connections, sql
from memory.services.common import deletion
from memory.services.common.deadlines import NEVER, Deadline

BATCH = 1000
# A refresh rewrites every passage, so a doc gets a little more than its time, and the reads until then write nothing.
DOC_SLACK = 1.01
REFRESH = """
    UPDATE {table} SET expires_at = statement_timestamp() + ttl * {slack} WHERE {key} = ANY(ARRAY(
        SELECT {key} FROM {table}
        WHERE {key} = ANY(%s) AND expires_at > statement_timestamp() AND expires_at < statement_timestamp() + ttl
        FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING {key}, expires_at
"""


def expiry_fields(ttl: timedelta | None) -> dict[str, Any]:
    return {"ttl": ttl, "expires_at": ttl and Now() + ttl}


def refreshes(asked: bool | None) -> bool:
    return settings().REFRESH_TTL_ON_READ if asked is None else asked


def renew(model: Any, ids: Iterable[Any]) -> dict[Any, Any]:
    """Restart the clocks of these rows, unless they have run out. Returns the new expiry times."""
    listed = list(ids)
    return dict(sql.rows(_on(model, REFRESH), [listed])) if listed and not principal.current().read_only else {}


def expire(records: QuerySet[Any]) -> int:
    return records.unexpired().update(expires_at=Now())  # type: ignore[attr-defined]


def extend(records: QuerySet[Any], by: timedelta) -> int:
    """Postpones the expiry of these records. Those that have expired already stay expired."""
    return records.filter(expires_at__gt=Now()).update(expires_at=F("expires_at") + by)


def move(records: QuerySet[Any], to: datetime | None) -> None:
    """Sets the expiry. Removing it also removes the time to live, which would then mean nothing."""
    records.update(expires_at=to, **{} if to else {"ttl": None})


def sweep(models: Iterable[Any], deadline: Deadline = NEVER) -> dict[str, int]:
    deleted = {}
    for model in models:
        deleted[model.kind], kept = 0, list[UUID]()
        due = model.objects.filter(expires_at__lte=Now()).values_list("pk", flat=True)
        while ids := list(due.exclude(pk__in=kept)[:BATCH]):
            deleted[model.kind] += _delete_expired(model, ids, kept)
            if deadline.has_passed():
                break
    return deleted


def make_way(rows: QuerySet[Any], **released: Any) -> None:
    """Deletes expired rows whose key a write needs. One that cannot be deleted gives up its key through `released`."""
    kept: list[UUID] = []
    if ids := list(rows.filter(expires_at__lte=Now()).values_list("pk", flat=True)):
        _delete_expired(rows.model, ids, kept)
    if kept and released:
        rows.filter(pk__in=kept, expires_at__lte=Now()).change(**released)  # type: ignore[attr-defined]


def _delete_expired(model: Any, ids: list[UUID], kept: list[UUID]) -> int:
    """Deletes expired rows. Those that are locked or protected by a host's key go into `kept`, and stay hidden."""
    try:
        with connections.atomic():
            # The lock re-reads the row, so one renewed a moment ago is spared.
            due = model.objects.filter(pk__in=ids, expires_at__lte=Now()).select_for_update(skip_locked=True)
            locked = list(due.values_list("pk", flat=True))
            [count] = deletion.delete(model.objects.filter(pk__in=locked), on_request=False)
    except (Conflict, IntegrityError):
        if len(ids) > 1:
            return sum(_delete_expired(model, half, kept) for half in (ids[: len(ids) // 2], ids[len(ids) // 2 :]))
        count, locked = 0, []
    kept += set(ids) - set(locked)
    return count


def _on(model: Any, statement: str) -> str:
    slack = DOC_SLACK if model.kind == "doc" else 1
    return statement.format(table=model._meta.db_table, key=model._meta.pk.column, slack=slack)
