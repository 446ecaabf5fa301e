"""Writing memories."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from memory.contract.errors import Conflict, InvalidInput, NotFound
from memory.contract.inputs.records import NewMemories, NewMemory, OneMemory
from memory.db import sql
from memory.db.fields import uuid7
from memory.models import Memory, Source
from memory.services import expiry, owners, supersession
from memory.services.common import lookup, values
from memory.services.common.transactions import write
from memory.services.expiry import expiry_fields
from memory.services.indexing import passages
from memory.services.owners import OwnerIds
from memory.services.supersession import Chain
from memory.types import MemoryRecord

# A repeat returns the row that is there, and may lengthen its life but never shortens it.
# Inserting in the order of the fingerprints keeps two overlapping batches from deadlocking.
INSERT = """
    WITH new AS (
        SELECT *, coalesce(id, memory_fingerprint(user_id, agent_id, session_id, key, content, memory_type,
                                                  category, metadata, occurred_at)::text) AS identity
        FROM jsonb_to_recordset(%(rows)s) new (
            n int, memory_id uuid, id text, user_id uuid, agent_id uuid, session_id uuid, key text, content text,
            memory_type text, category text, metadata jsonb, occurred_at timestamptz, has_time boolean,
            language text, ttl float8, pinned boolean, added_by_id uuid)
    ), saved AS (
        INSERT INTO memory_memory AS old (
            memory_id, public_id, developer_id, user_id, agent_id, session_id, key, content, memory_type,
            category, metadata, occurred_at, has_time, language, ttl, pinned, added_by_id, indexed)
        SELECT DISTINCT ON (identity)
            first_value(memory_id) OVER (PARTITION BY identity ORDER BY n), coalesce(id, ''), %(developer)s,
            user_id, agent_id, session_id, key, content, memory_type, category, metadata,
            coalesce(occurred_at, statement_timestamp()), coalesce(has_time, false), coalesce(language, ''),
            make_interval(secs => ttl), bool_or(pinned) OVER (PARTITION BY identity), added_by_id, true
        FROM new ORDER BY identity, ttl DESC NULLS FIRST, n
        ON CONFLICT (fingerprint, developer_id) DO UPDATE SET
            extracted = false,
            pinned = old.pinned OR excluded.pinned,
            ttl = CASE WHEN old.expires_at IS NULL OR old.expires_at > excluded.expires_at
                       THEN old.ttl ELSE excluded.ttl END,
            expires_at = CASE WHEN old.expires_at IS NULL OR old.expires_at > excluded.expires_at
                              THEN old.expires_at ELSE excluded.expires_at END
        RETURNING *
    )
    SELECT {columns} FROM new JOIN saved ON new.identity = coalesce(saved.fingerprint::text, saved.public_id)
    ORDER BY n
"""
NOW = "SELECT statement_timestamp()"
REPLACED = ("content", "memory_type", "category", "metadata", "key", "pinned")


def remember_one(developer_id: UUID, item: OneMemory) -> MemoryRecord:
    return remember(developer_id, [item], item.wait)[0]


def remember_many(developer_id: UUID, batch: NewMemories) -> list[MemoryRecord]:
    return remember(developer_id, batch.items, batch.wait)


@write
def remember(developer_id: UUID, items: Sequence[NewMemory], wait: bool = True) -> list[MemoryRecord]:
    items = _with_inherited_keys(developer_id, items)
    resolved = owners.resolve(developer_id, map(owners.names, items))
    pairs = [(item, resolved[owners.names(item)]) for item in items]
    supersession.lock(Chain.of(item.key, *ids) for item, ids in pairs if item.key)
    taken = _taken_ids(developer_id, items)
    saved: dict[int, Memory] = {}
    new: list[Memory] = []
    for batch in _rounds(pairs):
        fresh = {n: pairs[n] for n in batch if pairs[n][0].id not in taken}
        saved |= _insert(developer_id, fresh, new)
        for n in batch:
            item, ids = pairs[n]
            if n not in fresh:
                saved[n] = _replace(taken[item.id], item, ids, wait)
            if item.id:
                taken[item.id] = saved[n]
            changed = [saved[n].occurred_at]
            if item.supersedes:
                # A row that was there already has an old time, but it is being said now.
                said_at = None if item.occurred_at or saved[n] in new else sql.rows(NOW)[0][0]
                old = _superseded(developer_id, item.supersedes, ids)
                supersession.supersede(old, saved[n], said_at)
                changed.append(old.occurred_at)
            if item.key:
                supersession.put_in_order(Chain.of(item.key, *ids), changed if n in fresh else ())
        passages.index_new(developer_id, new, wait)
        new.clear()
    if any(item.key or item.supersedes or item.id for item in items):
        latest = Memory.objects.in_bulk([memory.pk for memory in saved.values()])
        saved = {n: latest[memory.pk] for n, memory in saved.items()}
    names = [(None, item.agent, None) if item.shared else owners.names(item) for item in items]
    return [values.record(values.set_owner_names(saved[n], each)) for n, each in enumerate(names)]


@write
def make_current(developer_id: UUID, pk: UUID) -> UUID:
    """Gives the memory that holds afterwards: this one if nothing stands in its place, or else a copy dated now."""
    rows = Memory.objects.for_developer(developer_id).unexpired()
    supersession.lock(chains := supersession.chains(rows.filter(pk=pk)))
    memory = last = lookup.one(
        values.with_owner_names(rows.filter(pk=pk)).select_for_update(no_key=True, of=["self"]), pk
    )
    if not supersession.has_ended(memory):
        return pk
    while supersession.has_ended(last) and (following := rows.filter(pk=last.superseded_by_id).first()):
        last = following
    has_later_ones = any(
        chain.memories().unexpired().filter(occurred_at__gt=memory.occurred_at).exists() for chain in chains
    )
    if last == memory and not has_later_ones:
        rows.filter(pk=pk).change(superseded_at=None, superseded_by_id=None)
        return pk
    fields = ("content", "memory_type", "category", "metadata", "key", "pinned", "user", "agent", "session")
    copy = {name: getattr(values.record(memory), name) for name in fields}
    copy |= {"language": memory.language or None, "ttl": memory.ttl}
    copy["supersedes"] = None if supersession.has_ended(last) else last.public_id
    [record] = remember(developer_id, [NewMemory.model_construct(**copy)])
    made = rows.get(public_id=record.id).pk
    sources = (
        Source(developer_id=developer_id, memory_id=made, entry_id=each.entry_id) for each in memory.sources.all()
    )
    Source.objects.bulk_create(sources, ignore_conflicts=True)
    rows.filter(pk=made).change(
        expires_at=memory.expires_at, extracted=memory.extracted, added_by_id=memory.added_by_id
    )
    return made


def _with_inherited_keys(developer_id: UUID, items: Sequence[NewMemory]) -> Sequence[NewMemory]:
    """A correction by id takes the key of what it corrects, or the next write with that key would miss it."""
    corrected = [item.supersedes for item in items if item.supersedes and not item.key]
    if not corrected:
        return items
    keys = dict(
        Memory.objects.for_developer(developer_id).filter(public_id__in=corrected).values_list("public_id", "key")
    )
    keyed = []
    for item in items:
        keyed.append(item.model_copy(update={"key": item.key or keys.get(item.supersedes)}))
        if item.id:
            keys[item.id] = keyed[-1].key
    return keyed


def _rounds(pairs: list[tuple[NewMemory, OwnerIds]]) -> list[list[int]]:
    """Items with the same key or id depend on each other, so each goes in a later statement than the last."""
    rounds: list[list[int]] = []
    next_round: dict[Any, int] = {}
    for n, (item, ids) in enumerate(pairs):
        ties = list(filter(None, [item.id, item.supersedes, item.key and Chain.of(item.key, *ids)]))
        number = max((next_round.get(tie, 0) for tie in ties), default=0)
        next_round |= dict.fromkeys(ties, number + 1)
        if number == len(rounds):
            rounds.append([])
        rounds[number].append(n)
    return rounds


def _insert(developer_id: UUID, pairs: dict[int, tuple[NewMemory, OwnerIds]], new: list[Memory]) -> dict[int, Memory]:
    """Appends to `new` the rows that were not repeats."""
    if not pairs:
        return {}
    rows = []
    for n, (item, ids) in pairs.items():
        ttl = item.lifetime("memory")
        rows.append(
            {
                **Memory.screened(vars(item)),
                **item.event_time(),
                **ids._asdict(),
                **({"user_id": None, "added_by_id": ids.user_id} if item.shared else {}),
                "n": n,
                "memory_id": uuid7(),
                "ttl": ttl and ttl.total_seconds(),
            }
        )
    expiry.make_way(Memory.objects.for_developer(developer_id).filter(content__in=[row["content"] for row in rows]))
    saved = sql.instances(Memory, INSERT, "saved", {"rows": sql.json(rows), "developer": developer_id})
    new += [memory for memory, row in zip(saved, rows, strict=True) if memory.pk == row["memory_id"]]
    return dict(zip(pairs, saved, strict=True))


def _taken_ids(developer_id: UUID, items: Sequence[NewMemory]) -> dict[str | None, Memory]:
    chosen = [item.id for item in items if item.id]
    if not chosen:
        return {}
    existing = Memory.objects.for_developer(developer_id).filter(public_id__in=chosen)
    expiry.make_way(existing, public_id="")
    return {memory.public_id: memory for memory in existing.order_by("pk").select_for_update(no_key=True)}


def _replace(memory: Memory, item: NewMemory, ids: OwnerIds, wait: bool) -> Memory:
    if not _is_owned_by(memory, ids):
        raise Conflict("belongs to a memory of another owner", field="id")
    if supersession.has_ended(memory) and item.content != memory.content and not item.occurred_at:
        raise Conflict("that memory has been superseded, so no search would find the new text", field="id")
    memory.require_editable(item.content)
    changes = {name: getattr(item, name) for name in REPLACED} | {"session_id": ids.session_id}
    changes |= {"language": item.language or "", **item.event_time()}
    Memory.objects.filter(pk=memory.pk).change(**changes, **expiry_fields(item.lifetime("memory")))
    passages.index_missing(memory.developer_id, Memory, [memory.pk], wait)
    memory.refresh_from_db()
    return memory


def _is_owned_by(memory: Memory, ids: OwnerIds) -> bool:
    return Chain.of("", memory.user_id, memory.agent_id, memory.session_id) == Chain.of("", *ids)


def _superseded(developer_id: UUID, id: str, ids: OwnerIds) -> Memory:
    old = (
        Memory.objects.for_developer(developer_id)
        .unexpired()
        .filter(public_id=id)
        .select_for_update(no_key=True)
        .first()
    )
    if old is None:
        raise NotFound(f"there is no memory {id!r}", field="supersedes")
    if not _is_owned_by(old, ids):
        raise InvalidInput("that memory has another owner", field="supersedes")
    return old
