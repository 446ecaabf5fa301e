"""Which memory supersedes which. Event time decides, not the order of writing."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet

from memory.contract.errors import Conflict
from memory.db import sql
from memory.models import Memory
from memory.models.validity import UNEXPIRED
from memory.services.common.values import aware


class Chain(NamedTuple):
    """One owner's memories with one key. A user's fact carries over from session to session."""

    key: str
    user_id: UUID | None
    agent_id: UUID | None
    session_id: UUID | None

    @classmethod
    def of(cls, key: str, user_id: UUID | None, agent_id: UUID | None, session_id: UUID | None) -> "Chain":
        return cls(key, user_id, agent_id, None if user_id else session_id)

    def memories(self) -> Any:
        columns = {name: value for name, value in self._asdict().items() if name != "session_id" or not self.user_id}
        return Memory.objects.filter(**columns)


def chains(memories: QuerySet[Memory]) -> set[Chain]:
    return {Chain.of(*row) for row in memories.filter(key__isnull=False).values_list(*Chain._fields)}


def lock(wanted: Iterable[Chain]) -> None:
    sql.lock(sql.lock_key("chain", *chain) for chain in wanted)


def reorder_chains(developer_id: UUID, ids: Sequence[UUID]) -> None:
    """Put the chains of these memories in order."""
    touched = chains(Memory.objects.for_developer(developer_id).filter(pk__in=ids))
    lock(touched)
    for chain in touched:
        put_in_order(chain)


def restore_fingerprints(developer_ids: Iterable[Any]) -> None:
    """Touches dated memories that were inserted as superseded, so that the trigger gives them a fingerprint."""
    ended = Memory.objects.filter(developer_id__in=developer_ids, superseded_at__isnull=False, fingerprint=None)
    ended.exclude(occurred_at=F("created_at")).update(fingerprint=None)


def put_in_order(chain: Chain, changed: Sequence[datetime] = ()) -> None:
    """Makes each memory of a chain supersede the one before. Given `changed` times, it reads only that stretch."""
    fields = ("pk", "occurred_at", "superseded_at", "superseded_by_id", "is_live")
    rows, until = chain.memories(), None
    if changed:
        # Ordered as the index is, which PostgreSQL would not see by itself where an owner is NULL.
        live = (
            rows.filter(UNEXPIRED).order_by("user_id", "agent_id", "occurred_at").values_list("occurred_at", flat=True)
        )
        since, until = (
            live.filter(occurred_at__lt=min(changed)).last(),
            live.filter(occurred_at__gt=max(changed)).first(),
        )
        rows = rows.filter(
            **{lookup: at for lookup, at in (("occurred_at__gte", since), ("occurred_at__lte", until)) if at}
        )
    ordered = list(
        rows.annotate(is_live=UNEXPIRED).order_by("occurred_at", "created_at", "pk").values_list(*fields, named=True)
    )
    # One that has expired ends no other, whether or not it has been swept.
    members = {memory.pk for memory in ordered if memory.is_live}
    for n, memory in enumerate(ordered, 1):
        if memory.occurred_at == until:  # this one was read only as the successor of the others
            break
        following = next((ordered[later] for later in range(n, len(ordered)) if ordered[later].pk in members), None)
        wanted = (following.occurred_at, following.pk) if following else (None, None)
        # If what ended a memory is deleted or outside the chain, it stays ended: nothing comes back.
        ended_from_outside = memory.superseded_at and memory.superseded_by_id not in members
        if ended_from_outside and not (following and following.occurred_at < memory.superseded_at):
            continue
        if (memory.superseded_at, memory.superseded_by_id) != wanted:
            Memory.objects.filter(pk=memory.pk).update(superseded_at=wanted[0], superseded_by_id=wanted[1])


def has_ended(memory: Memory) -> bool:
    return memory.superseded_at is not None and aware(memory.superseded_at) <= datetime.now(UTC)


def supersede(old: Memory, new: Memory, said_at: datetime | None = None) -> None:
    """Supersedes a memory that the caller named by id. `old` must be locked."""
    if old.pk == new.pk or old.superseded_by_id == new.pk:
        return
    if has_ended(old):
        raise Conflict("that memory has been superseded already", field="supersedes")
    if has_ended(new):
        raise Conflict("this repeats a memory that has been superseded; give it a later time", field="supersedes")
    ended_at = max(new.occurred_at, said_at or new.occurred_at)
    if old.occurred_at > ended_at:
        old, new, ended_at = new, old, old.occurred_at
    Memory.objects.filter(pk=old.pk).update(superseded_at=ended_at, superseded_by_id=new.pk)
