from typing import get_args

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils.text import Truncator

from memory.db.constraints import Trigger
from memory.db.fields import ContentField, IdField, LabelField, ValueField
from memory.models.base import TenantModel, Timestamped, parent, primary_key, tenant_rules
from memory.models.records import OwnedRecord, Text, record_rules
from memory.types import Role

ROLES = {name: name for name in get_args(Role)}
TEXT = ("content", "name", "language")
NEXT_POSITION = """
    PERFORM FROM memory_session WHERE session_id = NEW.session_id FOR NO KEY UPDATE;
    SELECT coalesce(max(position) + 1, 0) INTO NEW.position FROM memory_entry WHERE session_id = NEW.session_id;
    RETURN NEW;
"""


class Entry(OwnedRecord):
    """A message in a session."""

    kind = "message"
    indexed_fields = frozenset(TEXT)

    id = primary_key("entry_id")
    session = parent("memory.Session", related_name="entries", db_index=False)
    position = models.IntegerField(db_default=-1, editable=False)
    role = models.CharField(choices=ROLES, default="user")
    name = LabelField(blank=True, help_text="The speaker.")
    content = ContentField(blank=True)
    parts = ValueField(null=True, blank=True, help_text="The typed parts, if the content came as a list.")
    tool_calls = ValueField(null=True, blank=True)
    tool_call_id = LabelField(blank=True)
    external_id = IdField(null=True, blank=True, help_text="A second message with this id is not stored.")

    class Meta(OwnedRecord.Meta):
        verbose_name = "message"
        constraints = [
            *record_rules("entry", text=TEXT, copied=("position",)),
            models.UniqueConstraint(name="memory_entry_position", fields=["session", "position"]),
            models.UniqueConstraint(
                name="memory_entry_external_id",
                fields=["session", "external_id", "developer"],
                condition=Q(external_id__isnull=False),
            ),
            models.CheckConstraint(name="memory_entry_role", condition=Q(role__in=list(ROLES))),
            Trigger(
                name="memory_entry_redacted",
                event="AFTER UPDATE OF content",
                each="FOR EACH ROW WHEN (OLD.content <> NEW.content)",
                body="DELETE FROM memory_source WHERE entry_id = NEW.entry_id;\nRETURN NULL;",
            ),
            Trigger(
                name="memory_entry_numbered",
                event="BEFORE INSERT",
                each="FOR EACH ROW WHEN (NEW.position < 0)",
                body=NEXT_POSITION,
            ),
        ]

    def __str__(self) -> str:
        return Truncator(f"{self.name or self.role}: {self.content[:200]}").chars(80)

    def texts(self) -> list[Text]:
        return [Text(self.position, f"{self.name}: " if self.name else "", self.content)]


class Relation(TenantModel, Timestamped):
    """A typed edge between two messages of a session."""

    id = primary_key("relation_id")
    session = parent("memory.Session", related_name="relations", on_delete=models.DO_NOTHING)
    head = parent("memory.Entry", related_name="+", on_delete=models.DO_NOTHING, db_index=False)
    relation = IdField()
    tail = parent("memory.Entry", related_name="+", on_delete=models.DO_NOTHING)

    class Meta:
        verbose_name = "message relation"
        constraints = [
            *tenant_rules("relation", "session", "head", "tail"),
            models.UniqueConstraint("head", "tail", Lower("relation"), "developer", name="memory_relation_once"),
        ]

    def __str__(self) -> str:
        return self.relation
