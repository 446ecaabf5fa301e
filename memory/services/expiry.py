"""Lifetimes. Reads hide what has expired by themselves; the sweep only frees the space."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Now

from memory.conf import settings
from memory.db import sql
from memory.services.indexing import MODELS

BATCH = 1000
# The lock re-reads the row, so one renewed a moment ago is spared. Sweeps skip each other's rows.
SWEEP = """
    WITH gone AS (
        DELETE FROM {table} WHERE {key} = ANY(ARRAY(
            SELECT {key} FROM {table} WHERE expires_at <= statement_timestamp() LIMIT %s FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ) SELECT count(*) FROM gone
"""
REFRESH = """
    UPDATE {table} SET expires_at = statement_timestamp() + ttl WHERE {key} = ANY(ARRAY(
        SELECT {key} FROM {table}
        WHERE {key} = ANY(%s) AND expires_at > statement_timestamp() AND expires_at < statement_timestamp() + ttl
        FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING {key}, expires_at
"""


def expiry_fields(ttl: timedelta | None) -> dict[str, Any]:
    return {"ttl": ttl, "expires_at": ttl and Now() + ttl}


def refreshes(asked: bool | None) -> bool:
    return settings().REFRESH_TTL_ON_READ if asked is None else asked


def refresh(model: Any, ids: Iterable[Any]) -> dict[Any, Any]:
    """Restart the clocks of these rows, unless they have run out. Returns the new expiry times."""
    listed = list(ids)
    return dict(sql.rows(_on(model, REFRESH), [listed])) if listed else {}


def expire(records: QuerySet[Any]) -> int:
    return records.unexpired().update(expires_at=Now())  # type: ignore[attr-defined]


def extend(records: QuerySet[Any], by: timedelta) -> int:
    """What has expired stays so."""
    return records.filter(expires_at__gt=Now()).update(expires_at=F("expires_at") + by)


def sweep(models: Iterable[Any] = MODELS) -> dict[str, int]:
    deleted = {}
    for model in models:
        deleted[model.kind] = 0
        while count := sql.rows(_on(model, SWEEP), [BATCH])[0][0]:
            deleted[model.kind] += count
    return deleted


def _on(model: Any, statement: str) -> str:
    return statement.format(table=model._meta.db_table, key=model._meta.pk.column)
