"""Reading, changing and deleting memories, messages and docs."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.contract import principal
from memory.contract.errors import Conflict, InvalidInput, NotFound
from memory.contract.inputs.base import HistoryPaging, Paging
from memory.contract.inputs.reading import DocFetch, Fetch, Listing, RecordQuery
from memory.contract.inputs.records import Change, MemoryChange, Restore
from memory.contract.replies import Deleted
from memory.models import MemoryVersion, versions
from memory.models.kinds import OWNED_KINDS
from memory.models.visibility import Visibility
from memory.services import confinement, docs, expiry, supersession
from memory.services.common import deletion, lookup, paging, values
from memory.services.common.transactions import write
from memory.services.indexing import passages
from memory.services.integration import mirrors
from memory.types import MemoryRecord, Page, Version


def visibility_of(developer_id: UUID, reading: RecordQuery) -> Visibility:
    with_knowledge = not reading.agent or principal.current().may_read(reading.agent)
    owners = reading.user, reading.agent, reading.session
    return Visibility(
        developer_id,
        *owners,
        reading.all_users,
        with_knowledge,
        visitor_session=getattr(reading, "visitor_session", None),
    )


def memory_fields(reading: RecordQuery) -> dict[str, str]:
    return {name: value for name in ("memory_type", "category") if (value := getattr(reading, name))}


def readable(developer_id: UUID, kind: str, reading: RecordQuery) -> QuerySet[Any]:
    only_memories = memory_fields(reading)
    if only_memories and kind != "memory":
        raise InvalidInput(f"applies to memories, not to a {kind}", field=next(iter(only_memories)))
    return (
        OWNED_KINDS[kind]
        .model.objects.visible(visibility_of(developer_id, reading))
        .narrowed(reading)
        .filter(confinement.readable(kind), **only_memories)
    )


def listing(developer_id: UUID, kind: str, request: Listing) -> Page[Any]:
    rows = values.with_owner_names(readable(developer_id, kind, request))
    found = page(rows, request, lambda row: row, "asc" if kind == "message" else "desc")
    then = versions.texts_at(MemoryVersion, "memory", [row.pk for row in found], request.as_of)
    found[:] = [replace(_shown(row), content=then[row.pk]) if row.pk in then else _shown(row) for row in found]
    return found


def _shown(row: Any, with_vectors: bool = False) -> Any:
    return docs.infos([row], with_vectors)[0] if row.kind == "doc" else values.record(row)


def page(rows: QuerySet[Any], request: Paging, convert: Any, direction: str = "desc") -> Page[Any]:
    found = mirrors.verified(lambda: paging.page(rows, request, lambda row: row, direction), mirrors.among_rows).found
    found[:] = map(convert, found)
    return found


def by_id(developer_id: UUID, kind: str, id: Any) -> Any:
    """To a caller who is bound to one user, anyone else's id looks like one that does not exist."""
    rows = OWNED_KINDS[kind].model.objects.for_developer(developer_id).servable()
    if user := principal.current().user_id:
        rows = rows.filter(Visibility(developer_id, user).theirs(rows.model), confinement.readable(kind))
    return lookup.by_id(rows, id)


def get(developer_id: UUID, kind: str, id: Any, fetch: Fetch) -> Any:
    rows = values.with_owner_names(by_id(developer_id, kind, id))
    [row] = mirrors.verified(lambda: [lookup.one(rows, id)], mirrors.among_rows).found
    if row.ttl and expiry.refreshes(fetch.refresh_ttl):
        row.expires_at = expiry.renew(type(row), [row.pk]).get(row.pk, row.expires_at)
    return _shown(row, isinstance(fetch, DocFetch) and fetch.include_embeddings)


def find_within(developer_id: UUID, id: Any, owners: RecordQuery, own_only: bool) -> Any:
    """A memory that these owners see. With `own_only`, not one that a user only sees as an agent's knowledge."""
    rows = by_id(developer_id, "memory", id).visible(visibility_of(developer_id, owners))
    rows = rows.filter(user__isnull=False) if own_only and owners.user else rows
    return next(map(values.record, values.with_owner_names(rows)), None)


@write
def update(developer_id: UUID, kind: str, id: Any, change: Change, *, merge: bool = False) -> Any:
    model = OWNED_KINDS[kind].model
    if kind == "memory":  # lock the chains before the row, in the same order as a write does
        supersession.lock(supersession.chains(by_id(developer_id, kind, id)))
    row = lookup.one(by_id(developer_id, kind, id).select_for_update(no_key=True), id)
    if getattr(row, "source", None):
        raise Conflict(f"this doc mirrors a row of {row.source.partition(':')[0]}; change that row")
    if kind == "message":
        confinement.require_own_words(row)
    if getattr(row, "added_by_id", None):
        confinement.require_sharing(row.agent.external_id, getattr(change, "pinned", False))
    fields = change.given("wait") | change.event_time()
    if (expected := fields.pop("version", None)) and expected != row.version:
        raise Conflict(f"the memory is at version {row.version}, not {expected}", field="version")
    if merge:
        fields["metadata"] = row.metadata | change.metadata
    if "ttl" in fields:
        fields |= expiry.expiry_fields(fields["ttl"])
    if "content" in fields and kind != "memory":
        fields |= row.content_fields(fields["content"])
    if kind == "memory" and fields.get("content", row.content) != row.content:
        row.require_editable(fields["content"])
        deletion.facts_rejected.send(model, rows=model.objects.filter(pk=row.pk))
    if fields:
        model.objects.filter(pk=row.pk).change(**fields)
    if kind == "memory" and "occurred_at" in fields:
        supersession.reorder_chains(developer_id, [row.pk])
    passages.index_missing(developer_id, model, [row.pk], change.wait)
    return _shown(values.with_owner_names(model.objects).get(pk=row.pk))


def delete(developer_id: UUID, kind: str, id: Any) -> Deleted:
    if not delete_all(developer_id, by_id(developer_id, kind, id)):
        raise lookup.not_found(OWNED_KINDS[kind].model, id)
    return Deleted.now(id)


@write
def delete_all(developer_id: UUID, rows: QuerySet[Any]) -> list[UUID]:
    ids = list(rows.values_list("pk", flat=True))
    return ids if ids and deletion.delete(rows.model.objects.filter(pk__in=ids))[0] else []


def history(developer_id: UUID, id: Any, page: HistoryPaging) -> Page[Version]:
    return paging.versions(lookup.one(by_id(developer_id, "memory", id), id), page, partial(values.value, Version))


def restore(developer_id: UUID, id: Any, request: Restore) -> MemoryRecord:
    """The old version becomes a new one; history is never rewritten."""
    memory, version = lookup.one(by_id(developer_id, "memory", id), id), request.version
    wanted = memory if memory.version == version else memory.versions.filter(version=version).first()
    if wanted is None:
        raise NotFound(f"the memory has no version {version}", field="version")
    fields = {
        name: values.aware(getattr(wanted, name))
        for name in ("content", "memory_type", "category", "metadata", "occurred_at")
    }
    return update(developer_id, "memory", id, MemoryChange.model_construct(**fields))
