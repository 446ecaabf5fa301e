"""The kinds of record that can be searched."""

from dataclasses import dataclass, replace
from typing import Any

from django.apps import apps

from memory.contract.inputs.records import Change, DocChange, MemoryChange, MessageChange
from memory.types import DocRecord, MemoryRecord, MessageRecord, StoredItem


@dataclass(frozen=True, eq=False)
class RecordKind:
    name: str
    model_name: str  # also the name of a passage's foreign key to such a record
    value_type: type  # what callers get
    change_type: type[Change]  # what `update` takes
    # The fields of a search result, as SQL over the record `r` and its best passage `p`.
    result_fields: dict[str, str]

    @property
    def model(self) -> Any:
        return apps.get_model("memory", self.model_name)


OWNED_FIELDS = {
    "metadata": "r.metadata",
    "occurred_at": "r.occurred_at",
    "has_time": "r.has_time",
    "expires_at": "r.expires_at",
    "position": "p.position",
    # Subqueries, because they are planned several times faster than joins.
    **{
        owner: f"(SELECT external_id FROM memory_{owner} WHERE {owner}_id = r.{owner}_id)"
        for owner in ("user", "agent", "session")
    },
}
CONTENT_FIELDS = {"content": "r.content", "passage": "nullif(p.text, r.content)", "traits": "p.traits"}

HEADING_CHARS = 300  # of a doc's title go before each of its passages
SECTION = f"nullif(btrim(substr(p.heading, least(length(r.title), {HEADING_CHARS}) + 1), E' ›\\n'), '')"


def columns(*names: str) -> dict[str, str]:
    return {name: f"r.{name}" for name in names}


MEMORY = RecordKind(
    "memory",
    "memory",
    MemoryRecord,
    MemoryChange,
    {
        "id": "r.public_id",
        "added_by": "(SELECT external_id FROM memory_user WHERE user_id = r.added_by_id)",
        **OWNED_FIELDS,
        **CONTENT_FIELDS,
        **columns("memory_type", "category", "key", "pinned"),
    },
)
MESSAGE = RecordKind(
    "message",
    "entry",
    MessageRecord,
    MessageChange,
    {
        "id": "r.entry_id::text",
        **OWNED_FIELDS,
        **CONTENT_FIELDS,
        **columns("role", "name", "external_id", "utc_offset"),
    },
)
DOC = RecordKind(
    "doc",
    "doc",
    DocRecord,
    DocChange,
    {
        "id": "r.doc_id::text",
        **OWNED_FIELDS,
        "content": "p.text",
        "section": SECTION,
        **columns("title", "key", "source"),
    },
)
ITEM = RecordKind(
    "item", "item", StoredItem, Change, columns("ttl", "namespace", "key", "value", "created_at", "updated_at")
)

# An item belongs to a namespace. The others belong to a user, an agent or a session.
OWNED_KINDS = {kind.name: kind for kind in (MEMORY, MESSAGE, DOC)}
KINDS = {**OWNED_KINDS, ITEM.name: ITEM}

# An item as a hit among a user's records.
ITEM_AS_HIT = replace(
    ITEM,
    result_fields={
        "id": "r.item_id::text",
        "content": "p.text",
        "metadata": "jsonb_build_object('namespace', r.namespace, 'value', r.value)",
        "occurred_at": "r.updated_at",
        "has_time": "true",
        "agent": "NULL::text",
        "session": "NULL::text",
        **{name: OWNED_FIELDS[name] for name in ("expires_at", "position", "user")},
        **columns("key"),
    },
)
