"""Short-lived rows about requests. The sweep removes them."""

import time
from contextlib import suppress
from datetime import timedelta
from enum import Enum

from django.db import DatabaseError, models
from django.db.models.functions import Now

from memory.db import connections, sql
from memory.models.base import TenantModel, primary_key, unchecked_developer_fk

TROUBLE_SHOWS_FOR = timedelta(minutes=5)
_next_note: dict["Trouble", float] = {}


class Receipt(TenantModel):
    """The reply to a write that had an `Idempotency-Key`. Only the same request can decrypt it."""

    kind = "receipt"

    id = primary_key("receipt_id")
    key = models.CharField(unique=True)
    status = models.PositiveSmallIntegerField()
    shown = models.JSONField(null=True, help_text="The rows in the reply. It is given again only while they are there.")
    encrypted = models.BinaryField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key


class Trouble(Enum):
    """Failures that one process may see, and that all should report. The values are messages for operators."""

    EMBEDDER = "Searches went without the embedding model, which failed or did not answer."
    RERANKER = "Searches went without the reranker, which failed."
    STREAMS = "Listeners to a stream were turned away, since each takes a thread. Serve them under ASGI."
    CHORE = "A part of the sweep failed; the worker's log names it."

    @property
    def key(self) -> int:
        return sql.lock_key("trouble", self.name)


class Counter(TenantModel):
    """How often something has happened in the present window, across all processes."""

    kind = "counter"

    id = primary_key("counter_id")
    developer = unchecked_developer_fk()
    key = models.BigIntegerField(unique=True)
    count = models.PositiveIntegerField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.count)

    @staticmethod
    def note(trouble: Trouble) -> None:
        """Records a trouble at most every 10 seconds, and never in a caller's transaction, which would lock the row."""
        if time.monotonic() > _next_note.get(trouble, 0) and connections.connection().get_autocommit():
            _next_note[trouble] = time.monotonic() + 10
            row = Counter(key=trouble.key, count=1, expires_at=Now() + TROUBLE_SHOWS_FOR)
            with suppress(DatabaseError):
                Counter.objects.bulk_create(
                    [row], update_conflicts=True, unique_fields=["key"], update_fields=["expires_at"]
                )

    @staticmethod
    def troubles() -> list[Trouble]:
        recent = Counter.objects.filter(key__in=[trouble.key for trouble in Trouble], expires_at__gt=Now())
        keys = set(recent.values_list("key", flat=True))
        return [trouble for trouble in Trouble if trouble.key in keys]
