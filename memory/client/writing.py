from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from memory.client.base import Bound, arguments, call, twin
from memory.inputs.base import parse
from memory.inputs.reading import Forget
from memory.inputs.records import LinkTo, NewDoc, NewMemories, NewMessages, OneMemory
from memory.services import docs, forget, links, memories, records, values
from memory.services.messages import add_messages
from memory.types import UNSET, DocRecord, Id, Json, MemoryRecord, MemoryType, MessageRecord, StoredRecord, Unset

Ttl = timedelta | float | None | Unset


class Writing(Bound):
    """`ttl` is a timedelta or seconds. Left out, it is `DEFAULT_TTL`; `None` means never."""

    @call
    def remember(
        self,
        content: str,
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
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
        item = parse(OneMemory, arguments(locals()))
        return memories.remember(self._developer_id, [item], item.wait)[0]

    @call
    def remember_many(self, items: Iterable[Mapping[str, Any]], *, wait: bool = True) -> list[MemoryRecord]:
        """Store all of them or none. Each item takes the arguments of `remember`."""
        batch = parse(NewMemories, arguments(locals()))
        return memories.remember(self._developer_id, batch.items, batch.wait)

    @call
    def add_messages(
        self,
        messages: Iterable[Any],
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        ttl: Ttl = UNSET,
        wait: bool = True,
    ) -> list[MessageRecord]:
        """Append OpenAI-style messages to a session, which is the user's `default` one unless named."""
        return add_messages(self._developer_id, parse(NewMessages, arguments(locals())))

    @call
    def add_doc(
        self,
        title: str,
        content: str | Sequence[str],
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        metadata: Json | None = None,
        occurred_at: datetime | str | None = None,
        ttl: Ttl = UNSET,
        key: str | None = None,
        language: str | None = None,
        wait: bool = True,
    ) -> DocRecord:
        """Store a document, chunked for search. It replaces these owners' doc with the same `key`."""
        return values.record(docs.add(self._developer_id, parse(NewDoc, arguments(locals()))))

    @call
    def update(self, id: Id, **changes: Any) -> StoredRecord:
        """Change the given fields of a memory, a message or a doc."""
        kind = records.kind_of(self._developer_id, id)
        return values.record(records.update(self._developer_id, kind, id, parse(records.CHANGES[kind], changes)))

    @call
    def restore(self, id: Id, version: int) -> MemoryRecord:
        """Make an earlier version of a memory its next one."""
        return values.record(records.restore(self._developer_id, id, version))

    @call
    def link(self, id: Id, target: Id, relation: str = "related") -> None:
        links.link(self._developer_id, id, parse(LinkTo, {"target": target, "relation": relation}))

    @call
    def unlink(self, id: Id, target: Id, relation: str = "related") -> None:
        links.unlink(self._developer_id, id, parse(LinkTo, {"target": target, "relation": relation}))

    @call
    def delete(self, id: Id) -> None:
        """Delete a memory, a message or a doc."""
        records.delete(self._developer_id, records.kind_of(self._developer_id, id), id)

    @call
    def forget(
        self,
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        filter: Json | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Erase all that carries every owner named, and return the counts by kind."""
        return forget.forget(self._developer_id, parse(Forget, arguments(locals())))

    aremember = twin(remember)
    aremember_many = twin(remember_many)
    aadd_messages = twin(add_messages)
    aadd_doc = twin(add_doc)
    aupdate = twin(update)
    arestore = twin(restore)
    alink = twin(link)
    aunlink = twin(unlink)
    adelete = twin(delete)
    aforget = twin(forget)
