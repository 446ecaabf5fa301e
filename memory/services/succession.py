"""Which memory supersedes which. Event time decides, not the order of writing."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from memory.db import sql
from memory.errors import Conflict
from memory.models import Memory
from memory.models.records import UNEXPIRED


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


def settle(developer_id: UUID, ids: Sequence[UUID]) -> None:
    """Put the chains of these memories in order."""
    touched = chains(Memory.objects.of(developer_id).filter(pk__in=ids))
    lock(touched)
    for chain in touched:
        put_in_order(chain)


def put_in_order(chain: Chain) -> None:
    fields = ("pk", "occurred_at", "superseded_at", "superseded_by_id", "is_live")
    rows = chain.memories().annotate(is_live=UNEXPIRED).order_by("occurred_at", "created_at", "pk")
    links = list(rows.values_list(*fields, named=True))
    # One that has expired ends no other, whether or not it has been swept.
    members = {link.pk for link in links if link.is_live}
    for n, link in enumerate(links, 1):
        following = next((links[later] for later in range(n, len(links)) if links[later].pk in members), None)
        wanted = (following.occurred_at, following.pk) if following else (None, None)
        # If what ended a memory is deleted or outside the chain, it stays ended: nothing comes back.
        ended_from_outside = link.superseded_at and link.superseded_by_id not in members
        if ended_from_outside and not (following and following.occurred_at < link.superseded_at):
            continue
        if (link.superseded_at, link.superseded_by_id) != wanted:
            Memory.objects.filter(pk=link.pk).update(superseded_at=wanted[0], superseded_by_id=wanted[1])


def supersede(old: Memory, new: Memory, said_at: datetime | None = None) -> None:
    """By id, on the caller's word. `old` must be locked."""
    if old.pk == new.pk or old.superseded_by_id == new.pk:
        return
    if old.superseded_at:
        raise Conflict("that memory has been superseded already", field="supersedes")
    ended_at = max(new.occurred_at, said_at or new.occurred_at)
    if old.occurred_at > ended_at:
        old, new, ended_at = new, old, old.occurred_at
    Memory.objects.filter(pk=old.pk).update(superseded_at=ended_at, superseded_by_id=new.pk)
