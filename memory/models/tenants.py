import hashlib
from copy import copy
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.utils import timezone

from memory.contract.conf import settings
from memory.db.constraints import Trigger
from memory.db.fields import ArrayField, IdField, LabelField
from memory.models.base import (
    DEFAULT_DEVELOPER,
    HookedModel,
    QuerySet,
    TenantModel,
    Timestamped,
    primary_key,
    tenant_constraints,
    tenant_fk,
    timestamps_trigger,
)


class Developer(HookedModel, Timestamped):
    """A tenant. A single-tenant site only ever uses the one named `default`."""

    id = primary_key("developer_id")
    name = IdField(unique=True)
    active = models.BooleanField(default=True, help_text="The keys of an inactive developer are refused.")

    objects = QuerySet.as_manager()

    class Meta:
        constraints = [timestamps_trigger("developer")]

    def __str__(self) -> str:
        return self.name


class ApiKey(TenantModel, Timestamped):
    id = primary_key("api_key_id")
    name = LabelField(blank=True)
    prefix = models.CharField(editable=False, help_text="The key's first characters.")
    digest = models.CharField(unique=True, editable=False)
    user = tenant_fk("memory.User", null=True, help_text="Binds the key to this user's own records.")
    agents = ArrayField(
        models.CharField(),
        default=list,
        db_default=[],
        blank=True,
        help_text="For a key that is bound to a user: the agents whose knowledge it may read, with commas between.",
    )
    read_only = models.BooleanField(default=False)
    share = models.BooleanField(
        "may share",
        default=False,
        db_default=False,
        help_text="For a key that is bound to a user: it may add facts to the knowledge of its agents.",
    )
    manage_keys = models.BooleanField(
        "manages keys", default=False, db_default=False, help_text="It can make, list and revoke keys."
    )
    made_by = tenant_fk("self", null=True, editable=False, related_name="+", help_text="It ends with that key.")
    rate_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="Requests a minute. Empty means RATE_LIMIT."
    )
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"
        constraints = [
            *tenant_constraints("apikey", "user", "made_by", referenced=True),
            timestamps_trigger("apikey", ignoring=("last_used_at",)),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)" if self.name else f"{self.prefix}…"

    @cached_property
    def user_name(self) -> str | None:
        return self.user and self.user.external_id

    def within_its_makers(self) -> Self:
        """A copy with no more rights than each key that it comes from has now."""
        key, maker = copy(self), self.made_by
        while maker:
            key.read_only |= maker.read_only
            key.manage_keys &= maker.manage_keys
            key.share &= maker.share or not maker.user_id
            key.agents = [agent for agent in key.agents if not maker.user_id or agent in maker.agents]
            rates = (each.rate_limit or settings().RATE_LIMIT for each in (key, maker))
            key.rate_limit = min(filter(None, rates), default=None)
            for name in ("expires_at", "revoked_at"):
                setattr(key, name, min(filter(None, [getattr(key, name), getattr(maker, name)]), default=None))
            maker = maker.made_by
        return key

    @property
    def is_live(self) -> bool:
        return not self.revoked_at and (self.expires_at is None or self.expires_at > timezone.now())

    @staticmethod
    def digest_of(secret: str) -> str:
        # A key is 256 random bits, so a slow password hash would add nothing.
        return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()


class StaffLimit(TenantModel):
    """Limits a member of staff to the developers listed for them."""

    id = primary_key("staff_limit_id")
    # A row with no developer grants none. It keeps someone whose last developer has gone from seeing every other.
    developer: Any = models.ForeignKey(
        "memory.Developer",
        models.SET_NULL,
        null=True,
        blank=True,
        default=DEFAULT_DEVELOPER,
        db_index=False,
        related_name="+",
    )
    # There is no foreign key, as the logins may be in another database, and a script's database has no logins.
    staff_id = models.CharField(db_index=True)
    all_developers = models.BooleanField(default=False, db_default=False, help_text="Grants every developer.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="memory_stafflimit_once", fields=["developer", "staff_id"]),
            Trigger(
                name="memory_stafflimit_last",
                event="AFTER DELETE OR UPDATE OF staff_id",
                body="""
                    INSERT INTO memory_stafflimit (staff_limit_id, staff_id) SELECT memory_uuid7(), OLD.staff_id
                    WHERE NOT EXISTS (SELECT FROM memory_stafflimit WHERE staff_id = OLD.staff_id FOR KEY SHARE);
                    RETURN NULL;
                """,
            ),
        ]

    def __str__(self) -> str:
        return f"staff member {self.staff_id}"
