"""What may be served: a row that has not expired and, if it is a memory, is in force.

A memory is in force until a later one supersedes it. One that is dated ahead waits while the memory that it will
supersede still holds. The rule is needed by the ORM, in SQL and on cached arrays; a test compares the three forms.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now

UNEXPIRED = Q(expires_at__isnull=True) | Q(expires_at__gt=Now())
UNEXPIRED_SQL = "(expires_at IS NULL OR expires_at > statement_timestamp())"
# These two are about a passage called `scope`.
WAITING_SQL = f"""(occurred_at > statement_timestamp() AND EXISTS (
    SELECT FROM memory_memory WHERE superseded_by_id = scope.memory_id AND {UNEXPIRED_SQL}))"""
VALID_SQL = f"({UNEXPIRED_SQL} AND (superseded_at > statement_timestamp()) IS NOT FALSE AND NOT {WAITING_SQL})"


def in_force(model: Any, as_of: datetime | None = None) -> Q:
    """The condition that a memory is in force now, or was at that event time."""
    unended = Q(superseded_at__isnull=True) | Q(superseded_at__gt=as_of or Now())
    if as_of:
        return unended & Q(occurred_at__lte=as_of)
    supersedes_another = Q(Exists(model.objects.filter(UNEXPIRED, superseded_by=OuterRef("pk"))))
    return unended & (Q(occurred_at__lte=Now()) | ~supersedes_another)


def valid_mask(columns: Mapping[str, Any], now: int) -> Any:
    """The same rule on cached arrays. Only the database can tell which of the memories dated ahead are waiting."""
    return (columns["expires_at"] > now) & (columns["superseded_at"] > now)
