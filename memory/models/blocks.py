from collections.abc import Iterable
from typing import Any, get_args

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Length

from memory.contract import validation
from memory.contract.errors import LimitExceeded
from memory.db.changes import signal_trigger
from memory.db.constraints import Trigger
from memory.db.fields import ContentField, ExactField, IdField
from memory.models.base import TenantModel, Timestamped, primary_key, tenant_constraints, tenant_fk, timestamps_trigger
from memory.types import DEFAULT_BLOCK_LIMIT, BlockScope

BEYOND_16_BITS = Func(
    F("content"), Value(r"[\U00010000-\U0010FFFF]"), function="regexp_count", output_field=models.IntegerField()
)
HISTORY = """
    IF TG_OP = 'UPDATE' AND NEW.content = OLD.content THEN
        NEW.version = OLD.version;
        NEW.via = OLD.via;
        NEW.written_at = coalesce(OLD.written_at, OLD.updated_at);
        RETURN NEW;
    ELSIF TG_OP = 'UPDATE' THEN
        INSERT INTO memory_blockversion (block_version_id, developer_id, block_id, version, content, changed_at, via)
        VALUES (memory_uuid7(), OLD.developer_id, OLD.block_id, OLD.version, OLD.content,
                coalesce(OLD.written_at, OLD.updated_at), OLD.via);
        NEW.written_at = NULL;
        NEW.version = OLD.version + 1;
        NEW.via = '';
    END IF;
    NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');
    RETURN NEW;
"""


class Block(TenantModel, Timestamped):
    """A named text that goes into every prompt. `user` and `shared` blocks belong to a user."""

    kind = "block"
    screened_fields = ("content", "description")
    sends_signals = True

    id = primary_key("block_id")
    scope = models.CharField(choices={name: name for name in get_args(BlockScope)})
    user = tenant_fk("memory.User", null=True)
    agent = tenant_fk("memory.Agent", null=True)
    key = IdField(db_collation="C")
    content = ExactField(blank=True)
    description = ContentField(blank=True, help_text="Tells the model what belongs here.")
    char_limit = models.PositiveIntegerField(
        default=DEFAULT_BLOCK_LIMIT, help_text="As JavaScript counts: in UTF-16 units."
    )
    read_only = models.BooleanField(default=False, help_text="Refuses an agent's edits, but not a full save.")
    version = models.PositiveIntegerField(db_default=1, editable=False)
    via = models.CharField(db_default="", editable=False)
    written_at = models.DateTimeField(
        null=True, editable=False, help_text="Of its text, if other fields changed since."
    )

    class Meta:
        constraints = [
            *tenant_constraints("block", "user", "agent", referenced=True),
            models.UniqueConstraint(
                name="memory_block_key", fields=["user", "agent", "scope", "key", "developer"], nulls_distinct=False
            ),
            models.CheckConstraint(
                name="memory_block_owner",
                condition=Q(scope="agent", user__isnull=True, agent__isnull=False)
                | Q(scope__in=["user", "shared"], user__isnull=False, agent__isnull=True),
                violation_error_message="An agent block needs an agent; the others need a user.",
            ),
            models.CheckConstraint(
                name="memory_block_fits", condition=Q(char_limit__gte=Length("content") + BEYOND_16_BITS)
            ),
            Trigger(name="memory_block_history", event="BEFORE INSERT OR UPDATE", body=HISTORY),
            timestamps_trigger("block", ignoring=("written_at",)),
            signal_trigger("block", ("key", "content", "description", "user_id")),
        ]

    def __str__(self) -> str:
        return f"{self.scope}/{self.key}"

    def clean(self) -> None:
        try:
            self._require_room()
        except LimitExceeded as error:
            raise ValidationError({"content": error.reason}) from None

    @property
    def changed_at(self) -> Any:
        return self.written_at or self.updated_at

    def screen(self, only: Iterable[str] | None = None) -> None:
        """The hook may change the length, so the room is checked after it."""
        super().screen(only)
        self._require_room()

    def _require_room(self) -> None:
        size = validation.utf16_length(self.content or "")
        if self.char_limit is not None and size > self.char_limit:
            stored = Block.objects.using(self._state.db).filter(pk=self.pk).values_list("content", flat=True).first()
            room = max(self.char_limit - validation.utf16_length(stored or ""), 0)
            message = f"would be {size:,} characters of at most {self.char_limit:,}; there is room for {room:,} more"
            raise LimitExceeded(message, field="content")


class BlockVersion(TenantModel):
    """A block's content as it was before an edit. The database writes these."""

    screened_fields = ("content",)

    id = primary_key("block_version_id")
    block = tenant_fk("memory.Block", related_name="versions", on_delete=models.DO_NOTHING, db_index=False)
    version = models.PositiveIntegerField()
    content = models.TextField(blank=True)
    changed_at = models.DateTimeField()
    via = models.CharField()

    class Meta:
        constraints = [
            *tenant_constraints("blockversion", "block"),
            models.UniqueConstraint(name="memory_blockversion_once", fields=["block", "version"]),
        ]

    def __str__(self) -> str:
        return f"version {self.version}"
