"""What ties our rows to a host's accounts, models and signals."""

import hashlib
from uuid import UUID

from django.db import models
from django.db.models import Q

from memory.models.base import TenantModel, primary_key, tenant_constraints, tenant_fk, unchecked_developer_fk


class AccountLink(TenantModel):
    """Says that a user is forgotten when this account is deleted."""

    id = primary_key("account_link_id")
    user = tenant_fk("memory.User", related_name="account_links", db_index=False)
    # No foreign key: the accounts may be in another database.
    account_id = models.CharField(db_index=True)
    deleting_since = models.DateTimeField(null=True, editable=False, help_text="Of an account in another database.")

    class Meta:
        indexes = [
            models.Index(
                name="memory_accountlink_deleting", fields=["deleting_since"], condition=Q(deleting_since__isnull=False)
            )
        ]
        constraints = [
            *tenant_constraints("accountlink", "user"),
            models.UniqueConstraint(name="memory_accountlink_once", fields=["user", "account_id"]),
        ]

    def __str__(self) -> str:
        return f"account {self.account_id}"


class Tombstone(TenantModel):
    """Keeps a host's row from being mirrored again until its text changes.

    Its key is a hash of the row's name. It belongs to the default developer, so that it outlives any other.
    """

    id = primary_key("tombstone_id")
    text = models.UUIDField(null=True, help_text="A hash of the text that was forgotten.")

    def __str__(self) -> str:
        return str(self.pk)

    @staticmethod
    def key(*names: str) -> UUID:
        return UUID(bytes=hashlib.blake2b(repr(tuple(map(str, names))).encode(), digest_size=16).digest())


class PendingSignal(TenantModel):
    """A change that a trigger has noted. No row outlives its transaction; see `db/changes.py`."""

    id = primary_key("pending_signal_id")
    developer = unchecked_developer_fk()
    event = models.CharField()
    model = models.CharField()
    row_id = models.UUIDField()
    public_id = models.CharField()
    developer_name = models.CharField(null=True)  # noqa: DJ001
    user_name = models.CharField(null=True)  # noqa: DJ001
    noted_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.model} {self.event}"
