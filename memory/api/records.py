"""Memories and messages."""

from collections.abc import Sequence
from typing import Any, ClassVar

from memory.api import access
from memory.api.base import Deleted, Endpoints, Items, Paged, endpoint, page_of
from memory.errors import InvalidInput
from memory.inputs.reading import Fetch, Listing
from memory.inputs.records import LinkTo, NewMemories, NewMemory, NewMessages, OneMemory, Restore, Walk
from memory.services import links, memories, messages, records, values
from memory.types import MemoryRecord, MessageRecord, Related, Version


class RecordViewSet(Endpoints):
    kind: ClassVar[str]
    reply: ClassVar[Any]

    def confine(self, inputs: dict[str, Any], path: dict[str, str]) -> None:
        if "id" not in path:
            return access.own_records(self.key, inputs)
        for id in (path["id"], *(request.target for request in inputs.values() if isinstance(request, LinkTo))):
            access.own_record(self.key, self.kind, id)

    def shown(self, row: Any) -> Any:
        return values.record(row)

    @endpoint(query=Listing, reply=lambda view: page_of(view.reply))
    def list(self, query: Listing) -> Any:
        return records.listing(self.developer_id, self.kind, query, self.shown)

    @endpoint(query=Fetch, reply=lambda view: view.reply)
    def retrieve(self, id: str, query: Fetch) -> Any:
        return self.shown(records.get(self.developer_id, self.kind, id, query.refresh_ttl))

    @endpoint(body=lambda view: records.CHANGES[view.kind], reply=lambda view: view.reply)
    def partial_update(self, id: str, body: Any) -> Any:
        return self.shown(records.update(self.developer_id, self.kind, id, body))

    @endpoint(reply=Deleted)
    def destroy(self, id: str) -> Deleted:
        records.delete(self.developer_id, self.kind, id)
        return Deleted.now(id)


class MemoryViewSet(RecordViewSet):
    tag, kind, reply = "memories", "memory", MemoryRecord

    @endpoint(body=OneMemory, reply=MemoryRecord, status=201)
    def create(self, body: OneMemory) -> MemoryRecord:
        """An exact repeat returns the memory that is already there."""
        return self._remember([body], body.wait)[0]

    @endpoint(body=NewMemories, reply=Items[MemoryRecord], status=201)
    def batch(self, body: NewMemories) -> Items[MemoryRecord]:
        """Stored whole or not at all."""
        return Items([*self._remember(body.items, body.wait)])

    def _remember(self, items: Sequence[NewMemory], wait: bool) -> Sequence[MemoryRecord]:
        for item in items:
            if item.id and ("/" in item.id or item.id in ("batch", ".", "..")):
                raise InvalidInput(f"no URL could reach {item.id!r}; leave out slashes, and reserved words", field="id")
        return memories.remember(self.developer_id, items, wait)

    @endpoint(reply=Paged[Version])
    def history(self, id: str) -> Paged[Version]:
        """Every version, oldest first."""
        return Paged(records.history(self.developer_id, id), None)

    @endpoint(body=Restore, reply=MemoryRecord)
    def restore(self, id: str, body: Restore) -> MemoryRecord:
        """Make an earlier version the next one."""
        return self.shown(records.restore(self.developer_id, id, body.version))

    @endpoint(query=Walk, reply=Items[Related])
    def related(self, id: str, query: Walk) -> Items[Related]:
        """The memories that links lead to, in either direction, nearest first."""
        return Items(links.related(self.developer_id, id, query))

    @endpoint(body=LinkTo, status=204)
    def link(self, id: str, body: LinkTo) -> None:
        links.link(self.developer_id, id, body)

    @endpoint(query=LinkTo, status=204)
    def unlink(self, id: str, query: LinkTo) -> None:
        links.unlink(self.developer_id, id, query)


class MessageViewSet(RecordViewSet):
    tag, kind, reply = "messages", "message", MessageRecord

    @endpoint(body=NewMessages, reply=Items[MessageRecord], status=201)
    def create(self, body: NewMessages) -> Items[MessageRecord]:
        return Items(messages.add_messages(self.developer_id, body))
