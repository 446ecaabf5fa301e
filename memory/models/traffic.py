"""Short-lived rows about requests. The sweep removes them."""

from django.db import models

from memory.models.base import TenantModel, primary_key, unchecked_tenant


class Receipt(TenantModel):
    """The reply to a write that had an `Idempotency-Key`. Only the same request can decrypt it."""

    kind = "receipt"

    id = primary_key("receipt_id")
    key = models.CharField(unique=True)
    status = models.PositiveSmallIntegerField()
    encrypted = models.BinaryField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key


class Counter(TenantModel):
    """How often something has happened in the present window, across all processes."""

    kind = "counter"

    id = primary_key("counter_id")
    developer = unchecked_tenant()
    key = models.BigIntegerField(unique=True)
    count = models.PositiveIntegerField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.count)
