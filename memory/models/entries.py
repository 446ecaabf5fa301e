import json
from datetime import date, tzinfo
from typing import Any, ClassVar, cast, get_args

from django.db import models, transaction
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils.text import Truncator
from django.utils.timezone import make_aware

from memory.contract.conf import settings
from memory.contract.inputs import payloads
from memory.db import changes
from memory.db.constraints import Trigger
from memory.db.fields import ContentField, IdField, LabelField, ValueField
from memory.models.base import TenantModel, Timestamped, about_to_edit, primary_key, tenant_constraints, tenant_fk
from memory.models.records import OwnedRecord, RecordQuerySet, Text, record_constraints
from memory.text import dates, hooks
from memory.text.markers import OUR_TOOLS, RECALLED_KEY, recallable
from memory.types import Json, Role

ROLES = {name: name for name in get_args(Role)}
TEXT = ("content", "name", "role", "language", "pending", "withdrawn", "occurred_at")  # the last dates "tomorrow"
NEXT_POSITION = """
    PERFORM FROM memory_session WHERE session_id = NEW.session_id FOR NO KEY UPDATE;
    SELECT coalesce(max(position) + 1, 0) INTO NEW.position FROM memory_entry WHERE session_id = NEW.session_id;
    RETURN NEW;
"""

# An edit is how a message's text is erased, so no other column may keep it.
DROP_OLD_TEXT = """
    NEW.parts = nullif(NEW.parts, OLD.parts);
    NEW.payload = nullif(NEW.payload, OLD.payload);
    SELECT jsonb_agg(each) INTO NEW.withdrawn FROM jsonb_array_elements(NEW.withdrawn) each
    WHERE strpos(NEW.content, each ->> 'text') > 0;
    RETURN NEW;
"""


FACTS_FOLLOW = """
    UPDATE memory_memory SET expires_at = memory_sources_expire(memory_id)
    WHERE memory_id = ANY(ARRAY(SELECT memory_id FROM memory_source WHERE entry_id = NEW.entry_id))
      AND extracted AND ttl IS NULL AND (expires_at > statement_timestamp()) IS NOT FALSE;
    RETURN NULL;
"""


SUMMARY_GOES = """
    UPDATE memory_window SET summary = '', summarised = 0
    WHERE session_id = OLD.session_id AND summarised > OLD.position;
    RETURN NULL;
"""


class EntryQuerySet(RecordQuerySet["Entry"]):
    def change(self, **values: Any) -> int:
        if "content" not in values:
            return super().change(**values)
        with transaction.atomic(self.db), changes.watched(self.db):
            about_to_edit.send(Entry, rows=self.exclude(content=Entry.screened(values)["content"]))
            return super().change(**values)


class Entry(OwnedRecord):
    """A message in a session."""

    kind = "message"
    screened_fields = ("content", "name", "parts", "tool_calls", "payload", "metadata")
    indexed_fields = frozenset(TEXT)

    id = primary_key("entry_id")
    session = tenant_fk("memory.Session", related_name="entries", db_index=False)
    position = models.IntegerField(db_default=-1, editable=False)
    role = models.CharField(choices=ROLES, default="user")
    name = LabelField(blank=True, help_text="The speaker.")
    content = ContentField(blank=True)
    parts = ValueField(null=True, blank=True, help_text="The typed parts, if the content came as a list.")
    tool_calls = ValueField(null=True, blank=True)
    tool_call_id = LabelField(blank=True)
    payload = models.TextField(null=True, editable=False, help_text="Its provider's JSON, if that has more.")  # noqa: DJ001
    payload_class = models.CharField(null=True, editable=False)  # noqa: DJ001
    external_id = IdField(null=True, blank=True, help_text="A second message with this id is not stored.")
    utc_offset = models.DurationField(null=True, editable=False, help_text="Of the speaker's zone, if that is not UTC.")
    pending = models.BooleanField(default=False, db_default=False, editable=False, help_text="Then it is not recalled.")
    # Each sentence has its `text`, the id of its `withdrawal`, and `is_request` if it asked for that.
    withdrawn = models.JSONField(null=True, editable=False, help_text="The sentences that are not recalled.")
    starts_history = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="A compacted history starts with it."
    )

    objects: ClassVar[EntryQuerySet] = cast(Any, EntryQuerySet.as_manager())

    class Meta(OwnedRecord.Meta):
        verbose_name = "message"
        indexes = [
            *OwnedRecord.Meta.indexes,
            models.Index(name="memory_entry_withdrawn", fields=["user"], condition=Q(withdrawn__isnull=False)),
        ]
        constraints = [
            *record_constraints("entry", text=TEXT, copied=("position",)),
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
                name="memory_entry_edited",
                event="BEFORE UPDATE OF content",
                each="FOR EACH ROW WHEN (OLD.content <> NEW.content)",
                body=DROP_OLD_TEXT,
            ),
            Trigger(
                name="memory_entry_facts_expire",
                event="AFTER UPDATE",
                each="FOR EACH ROW WHEN (OLD.expires_at IS DISTINCT FROM NEW.expires_at)",
                body=FACTS_FOLLOW,
            ),
            Trigger(
                name="memory_entry_summarised",
                event="AFTER DELETE OR UPDATE OF content, pending, withdrawn",
                body=SUMMARY_GOES,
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

    def save(self, **kwargs: Any) -> None:
        fields = kwargs.get("update_fields")
        if self._state.adding or not (fields is None or "content" in fields):
            return super().save(**kwargs)
        stored = Entry.objects.using(kwargs.get("using") or self._state.db).filter(pk=self.pk)
        with transaction.atomic(stored.db), changes.watched(stored.db):
            self.screen(["content"])
            about_to_edit.send(Entry, rows=stored.exclude(content=self.content))
            return super().save(**kwargs)

    @classmethod
    def screened_field(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        value = values[name]
        if name == "payload" and isinstance(value, str):
            return {name: payloads.dumps(payloads.mapped(json.loads(value), hooks.screened))}
        if name in ("parts", "tool_calls"):
            return {name: payloads.mapped(value, hooks.screened)}
        return super().screened_field(name, values)

    def item(self) -> Json:
        """As its provider wrote it."""
        if self.payload:
            return json.loads(self.payload)
        more = {name: value for name in ("name", "tool_calls", "tool_call_id") if (value := getattr(self, name))}
        return {"role": self.role, "content": self.parts or self.content, **more}

    def content_fields(self, text: str) -> dict[str, Any]:
        """For an edit of its text, which keeps its attachments."""
        if text == self.content:
            return {}
        parts = self.parts and payloads.with_text({"content": self.parts}, text)["content"]
        payload = self.payload and payloads.dumps(payloads.with_text(self.item(), text))
        return {"content": text, "parts": parts if len(parts or ()) > 1 else None, "payload": payload}

    def texts(self) -> list[Text]:
        """What may be recalled of it. A tool's result stands apart, whatever the role of the message."""
        if self.payload and RECALLED_KEY in self.payload and self._quotes_our_records():
            return []
        words, results = payloads.words_and_results(self.item()) if self.payload or self.parts else ("", [])
        if self.role in ("tool", "function") and not words and len(results) < 2:
            results = []
        said = (
            [(self.role, words), *(("tool", result) for result in results)] if results else [(self.role, self.content)]
        )
        if self.role == "assistant" and (self.payload or self.tool_calls or self.parts):
            calls = payloads.tool_calls(self.item())
            said += [(self.role, payloads.call_text(name, given)) for name, given in calls if name not in OUR_TOOLS]
        heading, most = f"{self.name}: " if self.name else "", settings().MAX_CONTENT_CHARS
        return [
            Text(
                self.position,
                heading if role == self.role else "",
                self._without_withdrawn(recallable(text[:most], role)),
                role,
            )
            for role, text in said
            if text and not self.pending
        ]

    def _quotes_our_records(self) -> bool:
        """LangChain's middleware marks the result of a tool that called our retriever."""
        noted = payloads.unwrapped(self.item()).get("response_metadata")
        return isinstance(noted, dict) and RECALLED_KEY in noted

    def _without_withdrawn(self, text: str) -> str:
        for each in self.withdrawn or ():
            text = text.replace(each["text"], "").strip()
        return text

    def day(self, zone: tzinfo) -> date:
        """The speaker's own date, or the date in that zone if we do not know theirs."""
        moment = self.occurred_at if self.occurred_at.tzinfo else make_aware(self.occurred_at)
        return dates.day_of(moment, self.has_time, zone, self.utc_offset)

    def words(self) -> str:
        """What may be recalled of what its speaker said."""
        return "\n".join(text.body for text in self.texts() if text.role == self.role).strip()


class Relation(TenantModel, Timestamped):
    """A typed edge between two messages of a session."""

    id = primary_key("relation_id")
    session = tenant_fk("memory.Session", related_name="relations", on_delete=models.DO_NOTHING)
    head = tenant_fk("memory.Entry", related_name="+", on_delete=models.DO_NOTHING, db_index=False)
    relation = IdField()
    tail = tenant_fk("memory.Entry", related_name="+", on_delete=models.DO_NOTHING)

    class Meta:
        verbose_name = "message relation"
        constraints = [
            *tenant_constraints("relation", "session", "head", "tail"),
            models.UniqueConstraint("head", "tail", Lower("relation"), "developer", name="memory_relation_once"),
        ]

    def __str__(self) -> str:
        return self.relation
