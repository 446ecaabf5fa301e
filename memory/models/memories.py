from datetime import datetime
from typing import Any, ClassVar, Self, cast, get_args

from django.db import models
from django.db.models import Q
from django.utils.text import Truncator

from memory.contract.errors import Conflict
from memory.db.constraints import Trigger
from memory.db.fields import ContentField, IdField, LabelField, MetadataField
from memory.models.base import TenantModel, default_ids_trigger, primary_key, public_id, tenant_constraints, tenant_fk
from memory.models.records import OwnedRecord, RecordQuerySet, Text, record_constraints
from memory.models.validity import in_force
from memory.text.markers import recallable, spoken
from memory.types import MemoryType

MEMORY_TYPES = {name: name for name in get_args(MemoryType)}
TEXT = ("content", "language", "withdrawal")

# Two memories with ids that we chose are repeats if they have the same `fingerprint`. A dated one keeps it for good, so
# that a replay changes nothing. One with no date loses it once superseded, since saying it again is news.
REPEATS = """
    NEW.fingerprint = CASE
        WHEN NEW.public_id <> NEW.memory_id::text OR (TG_OP = 'INSERT' AND NEW.superseded_at IS NOT NULL) THEN NULL
        WHEN NEW.expires_at <= statement_timestamp() OR NEW.withdrawal IS NOT NULL THEN NULL
        WHEN NEW.superseded_at <= statement_timestamp() AND NEW.occurred_at = NEW.created_at THEN NULL
        ELSE memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,
                                NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;
    IF TG_OP = 'INSERT' THEN
        UPDATE memory_memory SET fingerprint = NULL  -- it has expired, or its end was dated ahead and has come
        WHERE fingerprint = NEW.fingerprint AND (
            expires_at <= statement_timestamp() OR superseded_at <= statement_timestamp() AND occurred_at = created_at);
    ELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint
          AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN
        NEW.fingerprint = NULL;  -- an edit is never refused for repeating another memory
    END IF;
    RETURN NEW;
"""
HISTORY = """
    IF TG_OP = 'INSERT' THEN
        NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');
        NEW.changed_at = coalesce(NEW.changed_at, NEW.created_at);
    ELSIF (OLD.content, OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at) IS DISTINCT FROM
          (NEW.content, NEW.memory_type, NEW.category, NEW.metadata, NEW.occurred_at) THEN
        INSERT INTO memory_memoryversion (memory_version_id, developer_id, memory_id, version, content,
                                          memory_type, category, metadata, occurred_at, changed_at, via)
        VALUES (memory_uuid7(), OLD.developer_id, OLD.memory_id, OLD.version, OLD.content,
                OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at, OLD.changed_at, OLD.via);
        NEW.version = OLD.version + 1;
        NEW.via = coalesce(nullif(current_setting('memory.via', true), ''), 'orm');
        NEW.changed_at = clock_timestamp();
    ELSE
        NEW.version = OLD.version;
        NEW.via = OLD.via;
        NEW.changed_at = OLD.changed_at;
    END IF;
    RETURN NEW;
"""
# A fact whose text was corrected by hand no longer goes or expires with its source. Triggers fire in the order of
# their names, so this one comes before the passages copy the expiry.
CORRECTED = """
    IF OLD.extracted AND OLD.content <> NEW.content THEN
        NEW.extracted = false;
        IF NEW.ttl IS NULL AND NEW.expires_at = OLD.expires_at THEN
            NEW.expires_at = NULL;
        END IF;
    ELSIF NEW.extracted AND NOT OLD.extracted AND OLD.version > 1 THEN  -- an instance read before the correction
        NEW.extracted = false;
        IF NEW.ttl IS NULL THEN
            NEW.expires_at = OLD.expires_at;
        END IF;
    END IF;
    RETURN NEW;
"""


# A fact that is given a longer life than its sources have no longer goes or expires with them either.
EXTENDED = """
    IF coalesce(NEW.expires_at, 'infinity') > coalesce(memory_sources_expire(NEW.memory_id), 'infinity') THEN
        NEW.extracted = false;
    END IF;
    RETURN NEW;
"""


class MemoryQuerySet(RecordQuerySet["Memory"]):
    def current(self, as_of: datetime | None = None) -> Self:
        return self.filter(in_force(self.model, as_of), withdrawal=None)


class Memory(OwnedRecord):
    kind = "memory"
    screened_fields = ("content", "category", "metadata")
    indexed_fields = frozenset((*TEXT, "key", "occurred_at"))

    id = primary_key("memory_id")
    public_id = public_id()
    content = ContentField()
    memory_type = models.CharField(choices=MEMORY_TYPES, default="episodic", db_default="episodic")
    category = LabelField(default="general", db_default="general")
    key = IdField(null=True, blank=True, help_text="A later memory with the same key supersedes this one.")
    pinned = models.BooleanField(default=False, db_default=False, help_text="Then it is in every context.")
    added_by = tenant_fk(
        "memory.User", null=True, db_index=False, editable=False, related_name="+", help_text="Who shared it."
    )
    withdrawal = models.UUIDField(null=True, editable=False, help_text="Then it is not recalled.")
    superseded_at = models.DateTimeField(null=True, editable=False)
    superseded_by = tenant_fk("self", null=True, on_delete=models.DO_NOTHING, db_index=False, editable=False)
    extracted = models.BooleanField(db_default=False, editable=False, help_text="Then it goes with its last source.")
    fingerprint = models.UUIDField(null=True, editable=False)
    version = models.PositiveIntegerField(db_default=1, editable=False)
    changed_at = models.DateTimeField(null=True, editable=False)
    via = models.CharField(db_default="", editable=False)

    objects: ClassVar[MemoryQuerySet] = cast(Any, MemoryQuerySet.as_manager())

    class Meta(OwnedRecord.Meta):
        verbose_name_plural = "memories"
        indexes = [
            *OwnedRecord.Meta.indexes,
            models.Index(
                name="memory_memory_chain",
                fields=["key", "user", "agent", "occurred_at"],
                condition=Q(key__isnull=False),
            ),
            models.Index(name="memory_memory_added_by", fields=["added_by"], condition=Q(added_by__isnull=False)),
            models.Index(
                name="memory_memory_successor",
                fields=["superseded_by"],
                condition=Q(superseded_by__isnull=False),
            ),
        ]
        constraints = [
            *record_constraints(
                "memory",
                text=TEXT,
                copied=("superseded_at", "pinned"),
                also_written=("memory_type", "category", "key", "pinned"),
            ),
            *tenant_constraints("memory", "added_by"),
            *tenant_constraints("memory", "superseded_by", on_delete="SET NULL"),
            models.UniqueConstraint(name="memory_memory_public_id", fields=["public_id", "developer"]),
            models.UniqueConstraint(name="memory_memory_once", fields=["fingerprint", "developer"]),
            models.CheckConstraint(name="memory_memory_type", condition=Q(memory_type__in=list(MEMORY_TYPES))),
            default_ids_trigger("memory", "public_id"),
            Trigger(name="memory_memory_repeats", event="BEFORE INSERT OR UPDATE", body=REPEATS),
            Trigger(name="memory_memory_history", event="BEFORE INSERT OR UPDATE", body=HISTORY),
            Trigger(name="memory_memory_corrected", event="BEFORE UPDATE OF content, extracted", body=CORRECTED),
            Trigger(
                name="memory_memory_extended",
                event="BEFORE UPDATE",
                each="FOR EACH ROW WHEN (OLD.extracted AND OLD.expires_at IS DISTINCT FROM NEW.expires_at)",
                body=EXTENDED,
            ),
        ]

    def __str__(self) -> str:
        return Truncator(self.content[:200]).chars(80)

    def require_editable(self, content: str) -> None:
        if self.withdrawal and content != self.content:
            raise Conflict("that memory is withdrawn, so its new text would not be found; undo that, or delete it")

    def texts(self) -> list[Text]:
        """Credentials are masked in an extracted fact, but not in one that was saved on purpose."""
        text = (recallable if self.extracted is True else spoken)(self.content)
        return [] if self.withdrawal else [Text(0, "", text)]


class MemoryVersion(TenantModel):
    """A memory as it was before an edit. The database writes these."""

    screened_fields = ("content", "category", "metadata")

    id = primary_key("memory_version_id")
    memory = tenant_fk("memory.Memory", related_name="versions", on_delete=models.DO_NOTHING, db_index=False)
    version = models.PositiveIntegerField()
    content = models.TextField()
    memory_type = models.CharField()
    category = models.CharField()
    metadata: Any = MetadataField()
    occurred_at = models.DateTimeField()
    changed_at = models.DateTimeField()
    via = models.CharField()

    class Meta:
        constraints = [
            *tenant_constraints("memoryversion", "memory"),
            models.UniqueConstraint(name="memory_memoryversion_once", fields=["memory", "version"]),
        ]

    def __str__(self) -> str:
        return f"version {self.version}"
