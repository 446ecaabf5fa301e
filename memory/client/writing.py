from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Unpack

from memory.arguments import RecordChanges
from memory.client.base import Client, async_twin
from memory.types import (
    UNSET,
    AnyRecord,
    DocRecord,
    Id,
    Json,
    MemoryRecord,
    MemoryType,
    MessageRecord,
    Unset,
    UserId,
)

Ttl = timedelta | float | None | Unset


class WriteCalls(Client):
    """`ttl` is a timedelta or seconds. Left out, it is `DEFAULT_TTL`; `None` means never."""

    def remember(
        self,
        content: str,
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | Unset | None = UNSET,
        memory_type: MemoryType = "episodic",
        category: str = "general",
        metadata: Json | None = None,
        occurred_at: datetime | str | None = None,
        ttl: Ttl = UNSET,
        key: str | None = None,
        supersedes: Id | None = None,
        id: Id | None = None,
        language: str | None = None,
        wait: bool = True,
    ) -> MemoryRecord:
        """Store a fact. An exact repeat returns the memory that is already there."""
        return self._transport.remember(
            content=content,
            user=user,
            agent=agent,
            session=session,
            memory_type=memory_type,
            category=category,
            metadata=metadata,
            occurred_at=occurred_at,
            ttl=ttl,
            key=key,
            supersedes=supersedes,
            id=id,
            language=language,
            wait=wait,
        )

    def remember_many(self, items: Iterable[Mapping[str, Any]], *, wait: bool = True) -> list[MemoryRecord]:
        """Store all of them or none. Each item takes the arguments of `remember`."""
        return self._transport.remember_many(items=items, wait=wait)

    def add_messages(
        self,
        messages: Iterable[Any],
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | None = None,
        ttl: Ttl = UNSET,
        wait: bool = True,
    ) -> list[MessageRecord]:
        """Append OpenAI-style messages to a session, which is the user's `default` one unless named."""
        return self._transport.add_messages(
            messages=messages, user=user, agent=agent, session=session, ttl=ttl, wait=wait
        )

    def add_doc(
        self,
        title: str,
        content: str | Sequence[str],
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | Unset | None = UNSET,
        metadata: Json | None = None,
        occurred_at: datetime | str | None = None,
        ttl: Ttl = UNSET,
        key: str | None = None,
        language: str | None = None,
        wait: bool = True,
    ) -> DocRecord:
        """Store a document, chunked for search. It replaces these owners' doc with the same `key`."""
        return self._transport.add_doc(
            title=title,
            content=content,
            user=user,
            agent=agent,
            session=session,
            metadata=metadata,
            occurred_at=occurred_at,
            ttl=ttl,
            key=key,
            language=language,
            wait=wait,
        )

    def update(self, id: Id, **changes: Unpack[RecordChanges]) -> AnyRecord:
        """Change the given fields of a memory, a message or a doc."""
        return self._transport.update(id, **changes)

    def restore(self, id: Id, version: int) -> MemoryRecord:
        """Make an earlier version of a memory its next one."""
        return self._transport.restore(id, version=version)

    def link(self, id: Id, target: Id, relation: str = "related") -> None:
        self._transport.link(id, target=target, relation=relation)

    def unlink(self, id: Id, target: Id, relation: str = "related") -> None:
        self._transport.unlink(id, target=target, relation=relation)

    def delete(self, id: Id) -> None:
        """Delete a memory, a message or a doc."""
        self._transport.delete(id)

    def forget(
        self,
        *,
        user: UserId | Unset = UNSET,
        agent: Id | Unset = UNSET,
        session: Id | Unset = UNSET,
        all_users: bool = False,
        filter: Json | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Erase all that carries every owner named, and return the counts by kind.

        An agent alone is refused while people have records with it, unless you pass `all_users=True`.
        """
        return self._transport.forget(
            user=user, agent=agent, session=session, all_users=all_users, filter=filter, dry_run=dry_run
        )

    aremember = async_twin(remember)
    aremember_many = async_twin(remember_many)
    aadd_messages = async_twin(add_messages)
    aadd_doc = async_twin(add_doc)
    aupdate = async_twin(update)
    arestore = async_twin(restore)
    alink = async_twin(link)
    aunlink = async_twin(unlink)
    adelete = async_twin(delete)
    aforget = async_twin(forget)
