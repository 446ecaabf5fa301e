"""Memories and messages."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rest_framework.decorators import action

from memory.api.base import Deleted, Endpoints, Items, Paged, endpoint, page_of
from memory.errors import InvalidInput
from memory.inputs.base import HistoryPaging
from memory.inputs.messages import NewMessages
from memory.inputs.reading import Fetch, Listing
from memory.inputs.records import LinkTo, NewMemories, NewMemory, OneMemory, Restore, Walk
from memory.kinds import OWNED_KINDS
from memory.services import links, memories, messages, records
from memory.services.common import values
from memory.types import MemoryRecord, MessageRecord, Page, Related, Version


class RecordViewSet(Endpoints):
    kind: ClassVar[str]
    reply: ClassVar[Any]
    open_to_users = True

    def shown(self, row: Any) -> Any:
        return values.record(row)

    @endpoint(query=Listing, reply=lambda view: page_of(view.reply))
    def list(self, query: Listing) -> Any:
        return records.listing(self.developer_id, self.kind, query, self.shown)

    @endpoint(query=Fetch, reply=lambda view: view.reply)
    def retrieve(self, id: str, query: Fetch) -> Any:
        return self.shown(records.get(self.developer_id, self.kind, id, query.refresh_ttl))

    @endpoint(body=lambda view: OWNED_KINDS[view.kind].change_type, reply=lambda view: view.reply)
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

    @action(["post"], detail=False)
    @endpoint(body=NewMemories, reply=Items[MemoryRecord], status=201)
    def batch(self, body: NewMemories) -> Items[MemoryRecord]:
        """Stored whole or not at all."""
        return Items([*self._remember(body.items, body.wait)])

    def _remember(self, items: Sequence[NewMemory], wait: bool) -> Sequence[MemoryRecord]:
        for item in items:
            if item.id and ("/" in item.id or item.id in ("batch", ".", "..")):
                raise InvalidInput(f"no URL could reach {item.id!r}; leave out slashes, and reserved words", field="id")
        return memories.remember(self.developer_id, items, wait)

    @action(["get"], detail=True)
    @endpoint(query=HistoryPaging, reply=Paged[Version])
    def history(self, id: str, query: HistoryPaging) -> Page[Version]:
        """The versions, oldest first."""
        return records.history(self.developer_id, id, query)

    @action(["post"], detail=True)
    @endpoint(body=Restore, reply=MemoryRecord)
    def restore(self, id: str, body: Restore) -> MemoryRecord:
        """Make an earlier version the next one."""
        return self.shown(records.restore(self.developer_id, id, body.version))

    @action(["get"], detail=True, url_path="links")
    @endpoint(query=Walk, reply=Items[Related])
    def related(self, id: str, query: Walk) -> Items[Related]:
        """The memories that links lead to, in either direction, nearest first."""
        return Items(links.related(self.developer_id, id, query))

    @related.mapping.post
    @endpoint(body=LinkTo, status=204)
    def link(self, id: str, body: LinkTo) -> None:
        links.link(self.developer_id, id, body)

    @related.mapping.delete
    @endpoint(query=LinkTo, status=204)
    def unlink(self, id: str, query: LinkTo) -> None:
        links.unlink(self.developer_id, id, query)


class MessageViewSet(RecordViewSet):
    tag, kind, reply = "messages", "message", MessageRecord

    @endpoint(body=NewMessages, reply=Items[MessageRecord], status=201)
    def create(self, body: NewMessages) -> Items[MessageRecord]:
        return Items(messages.add_messages(self.developer_id, body))
