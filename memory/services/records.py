"""Reading, changing and deleting memories, messages and docs."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.errors import Conflict, InvalidInput, NotFound
from memory.inputs.reading import Listing, Reading
from memory.inputs.records import Change, DocChange, MemoryChange, MessageChange
from memory.models import Doc, Entry, Memory
from memory.models.scope import Scope
from memory.services import docs, erasure, expiry, indexing, lookup, paging, succession, values
from memory.services.transactions import write
from memory.types import Page, Version

MODELS: dict[str, Any] = {"memory": Memory, "message": Entry, "doc": Doc}
CHANGES: dict[str, type[Change]] = {"memory": MemoryChange, "message": MessageChange, "doc": DocChange}


def scope_of(developer_id: UUID, reading: Reading) -> Scope:
    return Scope(developer_id, reading.user, reading.agent, reading.session, reading.all_users)


def memory_fields(reading: Reading) -> dict[str, str]:
    return {name: value for name in ("memory_type", "category") if (value := getattr(reading, name))}


def readable(developer_id: UUID, kind: str, reading: Reading) -> QuerySet[Any]:
    only_memories = memory_fields(reading)
    if only_memories and kind != "memory":
        raise InvalidInput(f"applies to memories, not to a {kind}", field=next(iter(only_memories)))
    return MODELS[kind].objects.visible(scope_of(developer_id, reading)).narrowed(reading).filter(**only_memories)


def listing(developer_id: UUID, kind: str, request: Listing, convert: Any = values.record) -> Page[Any]:
    rows = values.named(readable(developer_id, kind, request))
    return paging.page(rows, request, convert, "asc" if kind == "message" else "desc")


def by_id(developer_id: UUID, kind: str, id: Any) -> Any:
    return lookup.by_id(MODELS[kind].objects.of(developer_id).unexpired(), id)


def kind_of(developer_id: UUID, id: Any) -> str:
    for kind in MODELS:
        if by_id(developer_id, kind, id).exists():
            return kind
    raise NotFound(f"there is no memory, message or doc {str(id)[:100]!r}")


def get(developer_id: UUID, kind: str, id: Any, refresh_ttl: bool | None = None) -> Any:
    row = lookup.one(values.named(by_id(developer_id, kind, id)), id)
    if row.ttl and expiry.refreshes(refresh_ttl):
        row.expires_at = expiry.refresh(type(row), [row.pk]).get(row.pk, row.expires_at)
    return row


def find_within(developer_id: UUID, id: Any, owners: Reading, own_only: bool) -> Any:
    """A memory that these owners see. With `own_only`, not one that a user only sees as an agent's knowledge."""
    rows = by_id(developer_id, "memory", id).visible(scope_of(developer_id, owners))
    rows = rows.filter(user__isnull=False) if own_only and owners.user else rows
    return next(map(values.record, values.named(rows)), None)


@write
def update(developer_id: UUID, kind: str, id: Any, change: Change, *, merge: bool = False) -> Any:
    model = MODELS[kind]
    if kind == "memory":  # before the row, as a write takes them
        succession.lock(succession.chains(by_id(developer_id, kind, id)))
    row = lookup.one(by_id(developer_id, kind, id).select_for_update(no_key=True), id)
    fields = change.given("wait")
    if (expected := fields.pop("version", None)) and expected != row.version:
        raise Conflict(f"the memory is at version {row.version}, not {expected}", field="version")
    if merge:
        fields["metadata"] = row.metadata | change.metadata
    if "ttl" in fields:
        fields |= expiry.expiry_fields(fields["ttl"])
    if "content" in fields and kind != "memory":
        fields |= docs.content_fields(fields["content"]) if kind == "doc" else {"parts": None}
    if fields:
        model.objects.filter(pk=row.pk).change(**fields)
    if kind == "memory" and "occurred_at" in fields:
        succession.settle(developer_id, [row.pk])
    indexing.refresh(developer_id, model, [row.pk], change.wait)
    return values.named(model.objects).get(pk=row.pk)


def delete(developer_id: UUID, kind: str, id: Any) -> None:
    if not delete_all(developer_id, by_id(developer_id, kind, id)):
        raise lookup.missing(MODELS[kind], id)


@write
def delete_all(developer_id: UUID, rows: QuerySet[Any]) -> list[UUID]:
    ids = list(rows.values_list("pk", flat=True))
    return ids if ids and erasure.delete_with_traces(rows.model.objects.filter(pk__in=ids))[0] else []


def history(developer_id: UUID, id: Any) -> list[Version]:
    return [values.value(Version, row) for row in values.versions(lookup.one(by_id(developer_id, "memory", id), id))]


def restore(developer_id: UUID, id: Any, version: int) -> Memory:
    """The old version becomes a new one; history is never rewritten."""
    wanted = next((old for old in history(developer_id, id) if old.version == version), None)
    if wanted is None:
        raise NotFound(f"the memory has no version {version}", field="version")
    fields = {name: getattr(wanted, name) for name in ("content", "memory_type", "category", "metadata", "occurred_at")}
    return update(developer_id, "memory", id, MemoryChange.model_construct(**fields))
