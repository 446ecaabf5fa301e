import builtins
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Unpack

from memory.client.reading import ReadCalls
from memory.contract import operations, statement_ids
from memory.contract.arguments import RecordChanges
from memory.contract.declarations import Group
from memory.contract.errors import NotFound
from memory.contract.replies import as_record
from memory.db.executor import async_twin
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
    Withdrawn,
)

Ttl = timedelta | float | None | Unset


class WriteCalls(ReadCalls):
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
        pinned: bool = False,
        shared: bool = False,
        id: Id | None = None,
        language: str | None = None,
        wait: bool = True,
    ) -> MemoryRecord:
        """Store a fact; a `pinned` one is in every context. An exact repeat returns the memory that is there."""
        return self._call(operations.REMEMBER, locals())

    def remember_many(self, items: Iterable[Mapping[str, Any]], *, wait: bool = True) -> builtins.list[MemoryRecord]:
        """Store all of them or none. Each item takes the arguments of `remember`."""
        return self._call(operations.REMEMBER_MANY, locals())

    def add_messages(
        self,
        messages: Iterable[Any],
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | None = None,
        ttl: Ttl = UNSET,
        wait: bool = True,
    ) -> builtins.list[MessageRecord]:
        """Append OpenAI-style messages to a session, which is the user's `default` one unless named."""
        return self._call(operations.ADD_MESSAGES, locals())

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
        return as_record(self._call(operations.ADD_DOC, locals()))

    def update(self, id: Id, **changes: Unpack[RecordChanges]) -> AnyRecord:
        """Change the given fields of a memory, a message or a doc. A statement gives way to a new fact."""
        if said := self._message_of_statement(id):
            hidden = self.withdraw(id, user=said.user, dry_run=True)  # which raises if there is no such statement
            words = " ".join(each.text for each in hidden if each.id == said.id)
            same = {} if "content" in changes else {"content": words, "occurred_at": said.occurred_at}
            fact = self._call(operations.REMEMBER, {"user": said.user, "agent": said.agent, **same, **changes})
            self.withdraw(id, user=said.user)
            return fact
        return as_record(self._call(self._group_of(id)["partial_update"], {"id": id, **changes}))

    def restore(self, id: Id, version: int) -> MemoryRecord:
        """Make an earlier version of a memory its next one."""
        return self._call(operations.RESTORE, locals())

    def link(self, id: Id, target: Id, relation: str = "related") -> None:
        self._call(operations.LINK, locals())

    def unlink(self, id: Id, target: Id, relation: str = "related") -> None:
        self._call(operations.UNLINK, locals())

    def delete(self, id: Id) -> None:
        """Delete a memory, a message or a doc. A statement is withdrawn."""
        if said := self._message_of_statement(id):
            self.withdraw(id, user=said.user)
        else:
            self._call(self._group_of(id)["destroy"], {"id": id})

    def withdraw(
        self,
        ids: Id | Sequence[Id] = (),
        *,
        about: str | None = None,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        dry_run: bool = False,
    ) -> builtins.list[Withdrawn]:
        """Take statements, messages or facts out of all recall, by their ids or by a subject. Returns what it hides."""
        ids = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        return self._call(operations.WITHDRAW, locals())

    def _message_of_statement(self, id: Id) -> Any:
        if not (message_id := statement_ids.message_of(id)):
            return None
        with suppress(NotFound):  # a fact may have taken over its id
            self.get(id, kind="memory", refresh_ttl=False)
            return None
        return self.get(message_id, kind="message", refresh_ttl=False)

    def _group_of(self, id: Id) -> Group:
        return operations.BY_KIND[self.get(id, refresh_ttl=False).kind]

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
        return self._call(operations.FORGET, locals())

    aremember = async_twin(remember)
    aremember_many = async_twin(remember_many)
    aadd_messages = async_twin(add_messages)
    aadd_doc = async_twin(add_doc)
    aupdate = async_twin(update)
    arestore = async_twin(restore)
    alink = async_twin(link)
    aunlink = async_twin(unlink)
    adelete = async_twin(delete)
    awithdraw = async_twin(withdraw)
    aforget = async_twin(forget)
