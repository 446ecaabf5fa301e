from datetime import datetime
from typing import Any, ClassVar, Self, get_args

from django.db import models
from django.db.models import Q
from django.utils.text import Truncator

from memory.db.constraints import Trigger
from memory.db.fields import ContentField, IdField, LabelField, MetadataField
from memory.models.base import TenantModel, default_ids, parent, primary_key, public_id, tenant_rules
from memory.models.records import OwnedRecord, RecordQuerySet, Text, record_rules
from memory.types import MemoryType

MEMORY_TYPES = {name: name for name in get_args(MemoryType)}
TEXT = ("content", "language")

# `fingerprint` is what makes two memories the same. Only the current one, with an id of ours, has it.
REPEATS = """
    NEW.fingerprint = CASE WHEN NEW.superseded_at IS NULL AND NEW.public_id = NEW.memory_id::text THEN
        memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,
                           NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;
    IF TG_OP = 'INSERT' THEN
        DELETE FROM memory_memory WHERE fingerprint = NEW.fingerprint AND expires_at <= statement_timestamp();
    ELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint
          AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN
        NEW.fingerprint = NULL;  -- an edit is never refused for having a twin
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


class MemoryQuerySet(RecordQuerySet["Memory"]):
    def current(self, as_of: datetime | None = None) -> Self:
        still_held = Q(superseded_at__gt=as_of) if as_of else Q()
        return super().current(as_of).filter(Q(superseded_at__isnull=True) | still_held)


class Memory(OwnedRecord):
    kind = "memory"
    indexed_fields = frozenset((*TEXT, "key", "occurred_at"))

    id = primary_key("memory_id")
    public_id = public_id()
    content = ContentField()
    memory_type = models.CharField(choices=MEMORY_TYPES, default="episodic", db_default="episodic")
    category = LabelField(default="general", db_default="general")
    key = IdField(null=True, blank=True, help_text="A later memory with the same key supersedes this one.")
    superseded_at = models.DateTimeField(null=True, editable=False)
    superseded_by = parent("self", null=True, on_delete=models.DO_NOTHING, db_index=False, editable=False)
    extracted = models.BooleanField(db_default=False, editable=False, help_text="Then it goes with its last source.")
    fingerprint = models.UUIDField(null=True, editable=False)
    version = models.PositiveIntegerField(db_default=1, editable=False)
    changed_at = models.DateTimeField(null=True, editable=False)
    via = models.CharField(db_default="", editable=False)

    objects: ClassVar[Any] = MemoryQuerySet.as_manager()

    class Meta(OwnedRecord.Meta):
        verbose_name_plural = "memories"
        indexes = [
            *OwnedRecord.Meta.indexes,
            models.Index(name="memory_memory_key", fields=["key", "user", "agent"], condition=Q(key__isnull=False)),
            models.Index(
                name="memory_memory_successor",
                fields=["superseded_by"],
                condition=Q(superseded_by__isnull=False),
            ),
        ]
        constraints = [
            *record_rules("memory", text=TEXT, copied=("superseded_at",)),
            *tenant_rules("memory", "superseded_by", on_delete="SET NULL"),
            models.UniqueConstraint(name="memory_memory_public_id", fields=["public_id", "developer"]),
            models.UniqueConstraint(name="memory_memory_once", fields=["fingerprint", "developer"]),
            models.CheckConstraint(name="memory_memory_type", condition=Q(memory_type__in=list(MEMORY_TYPES))),
            default_ids("memory", "public_id"),
            Trigger(name="memory_memory_repeats", event="BEFORE INSERT OR UPDATE", body=REPEATS),
            Trigger(name="memory_memory_history", event="BEFORE INSERT OR UPDATE", body=HISTORY),
        ]

    def __str__(self) -> str:
        return Truncator(self.content[:200]).chars(80)

    def texts(self) -> list[Text]:
        return [Text(0, "", self.content)]


class MemoryVersion(TenantModel):
    """A memory as it was before an edit. The database writes these."""

    id = primary_key("memory_version_id")
    memory = parent("memory.Memory", related_name="versions", on_delete=models.DO_NOTHING, db_index=False)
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
            *tenant_rules("memoryversion", "memory"),
            models.UniqueConstraint(name="memory_memoryversion_once", fields=["memory", "version"]),
        ]

    def __str__(self) -> str:
        return f"version {self.version}"
