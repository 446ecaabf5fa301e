"""Counts in fixed windows. In the database, so that every process sees the same count."""

from datetime import timedelta
from math import ceil

from memory.db import sql
from memory.db.fields import uuid7
from memory.models.base import DEFAULT_DEVELOPER

COUNT = """
    INSERT INTO memory_counter AS old (counter_id, developer_id, key, count, expires_at)
    VALUES (%s, %s, %s, 1, statement_timestamp() + %s)
    ON CONFLICT (key) DO UPDATE SET
        count = CASE WHEN old.expires_at > statement_timestamp() THEN old.count + 1 ELSE 1 END,
        expires_at = CASE WHEN old.expires_at > statement_timestamp() THEN old.expires_at ELSE excluded.expires_at END
    RETURNING count, expires_at - statement_timestamp()
"""


def count_and_delay(what: tuple[object, ...], limit: int, window: timedelta) -> int:
    """Count one more. Gives the seconds to wait if that is over the limit, else 0."""
    [(count, left)] = sql.rows(COUNT, [uuid7(), DEFAULT_DEVELOPER, sql.lock_key(*what), window])
    return max(ceil(left.total_seconds()), 1) if count > limit else 0
