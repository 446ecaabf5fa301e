"""Each call of `MemoryStore`: its arguments are validated, and a service does the work."""

from dataclasses import replace
from typing import Any

from memory.client.local.base import LocalCalls, unit_of_work
from memory.client.local.collections import LocalCollection
from memory.client.local.items import LocalItems
from memory.client.local.memories import LocalMemories
from memory.context import builder
from memory.inputs.base import HistoryPaging
from memory.inputs.blocks import BlockEdit, BlockHistory, BlockKey, BlockOwner, BlockSave
from memory.inputs.directory import Merge
from memory.inputs.memory_files import FileCommand, FileView
from memory.inputs.messages import ChatListing, ChatName, ChatWindow, NewChatItems, NewMessages
from memory.inputs.reading import ContextRequest, Forget, Listing, Search
from memory.inputs.records import LinkTo, NewDoc, NewMemories, OneMemory, Restore, Walk
from memory.integration.principal import UNCONFINED, Principal
from memory.kinds import OWNED_KINDS, owned_kind
from memory.services import blocks, chats, docs, forget, links, memories, memory_files, merge, messages, records, search
from memory.services.common import values
from memory.services.confinement import parse
from memory.types import (
    AnyRecord,
    BlockRecord,
    BlockRevision,
    ChatInfo,
    ChatItem,
    Context,
    DocRecord,
    Hit,
    Hits,
    Id,
    Json,
    MemoryRecord,
    MessageRecord,
    Page,
    Related,
    Version,
)


class LocalTransport(LocalCalls):
    def narrowed_to(self, caller: Principal) -> "LocalTransport":
        return replace(self, caller=(self.caller or UNCONFINED).narrowed_to(caller))

    def collection(self, name: str, parent_id: Id | None) -> LocalCollection:
        return LocalCollection(self.developer_id, self.using, self.via, name, parent_id, caller=self.caller)

    def items(self) -> LocalItems:
        return LocalItems(self.developer_id, self.using, self.via, caller=self.caller)

    def memories(self) -> LocalMemories:
        return LocalMemories(self.developer_id, self.using, self.via, caller=self.caller)

    @unit_of_work
    def search(self, **fields: Any) -> Hits[Hit]:
        return search.search(self.developer_id, parse(Search, fields))

    @unit_of_work
    def context(self, **fields: Any) -> Context:
        return builder.build(self.developer_id, parse(ContextRequest, fields))

    @unit_of_work
    def related(self, id: Id, **fields: Any) -> list[Related]:
        return links.related(self.developer_id, id, parse(Walk, fields))

    @unit_of_work
    def get(self, id: Id, kind: str | None, refresh_ttl: bool | None) -> AnyRecord:
        kind = owned_kind(kind) if kind else records.kind_of(self.developer_id, id)
        return values.record(records.get(self.developer_id, kind, id, refresh_ttl))

    @unit_of_work
    def history(self, id: Id, **fields: Any) -> Page[Version]:
        return records.history(self.developer_id, id, parse(HistoryPaging, fields))

    @unit_of_work
    def list_records(self, kind: str, **fields: Any) -> Page[Any]:
        return records.listing(self.developer_id, owned_kind(kind), parse(Listing, fields))

    @unit_of_work
    def remember(self, **fields: Any) -> MemoryRecord:
        item = parse(OneMemory, fields)
        return memories.remember(self.developer_id, [item], item.wait)[0]

    @unit_of_work
    def remember_many(self, **fields: Any) -> list[MemoryRecord]:
        batch = parse(NewMemories, fields)
        return memories.remember(self.developer_id, batch.items, batch.wait)

    @unit_of_work
    def add_messages(self, **fields: Any) -> list[MessageRecord]:
        return messages.add_messages(self.developer_id, parse(NewMessages, fields))

    @unit_of_work
    def add_chat_items(self, **fields: Any) -> list[MessageRecord]:
        return chats.add(self.developer_id, parse(NewChatItems, fields))

    @unit_of_work
    def chat_items(self, **fields: Any) -> list[ChatItem]:
        return chats.latest(self.developer_id, parse(ChatWindow, fields))

    @unit_of_work
    def pop_chat_item(self, **fields: Any) -> ChatItem | None:
        return chats.pop(self.developer_id, parse(ChatName, fields))

    @unit_of_work
    def clear_chat(self, **fields: Any) -> int:
        return chats.clear(self.developer_id, parse(ChatName, fields))

    @unit_of_work
    def list_chats(self, **fields: Any) -> Page[ChatInfo]:
        return chats.listing(self.developer_id, parse(ChatListing, fields))

    @unit_of_work
    def add_doc(self, **fields: Any) -> DocRecord:
        return values.record(docs.add(self.developer_id, parse(NewDoc, fields)))

    @unit_of_work
    def run_file_command(self, command: str, **fields: Any) -> str:
        if command == "view":
            return memory_files.view(self.developer_id, parse(FileView, fields)).text
        return memory_files.run(self.developer_id, parse(FileCommand, {"command": command, **fields})).text

    @unit_of_work
    def update(self, id: Id, **fields: Any) -> AnyRecord:
        kind = records.kind_of(self.developer_id, id)
        return values.record(records.update(self.developer_id, kind, id, parse(OWNED_KINDS[kind].change_type, fields)))

    @unit_of_work
    def restore(self, id: Id, **fields: Any) -> MemoryRecord:
        return values.record(records.restore(self.developer_id, id, parse(Restore, fields).version))

    @unit_of_work
    def link(self, id: Id, **fields: Any) -> None:
        links.link(self.developer_id, id, parse(LinkTo, fields))

    @unit_of_work
    def unlink(self, id: Id, **fields: Any) -> None:
        links.unlink(self.developer_id, id, parse(LinkTo, fields))

    @unit_of_work
    def delete(self, id: Id) -> None:
        records.delete(self.developer_id, records.kind_of(self.developer_id, id), id)

    @unit_of_work
    def forget(self, **fields: Any) -> dict[str, int]:
        return forget.forget(self.developer_id, parse(Forget, fields))

    @unit_of_work
    def forget_developer(self, dry_run: bool) -> dict[str, int]:
        return forget.forget_developer(self.developer_id, dry_run)

    @unit_of_work
    def merge(self, **fields: Any) -> dict[str, int]:
        return merge.merge(self.developer_id, parse(Merge, fields))

    @unit_of_work
    def load_block(self, at: Json) -> BlockRecord | None:
        return blocks.load(self.developer_id, parse(BlockKey, at))

    @unit_of_work
    def save_block(self, at: Json, **fields: Any) -> BlockRecord:
        return blocks.save(self.developer_id, parse(BlockKey, at), parse(BlockSave, fields))

    @unit_of_work
    def edit_block(self, at: Json, **fields: Any) -> BlockRecord:
        return blocks.edit(self.developer_id, parse(BlockKey, at), parse(BlockEdit, fields))

    @unit_of_work
    def delete_block(self, at: Json) -> None:
        blocks.delete(self.developer_id, parse(BlockKey, at))

    @unit_of_work
    def list_blocks(self, **fields: Any) -> list[BlockRecord]:
        return blocks.listing(self.developer_id, parse(BlockOwner, fields))

    @unit_of_work
    def block_history(self, at: Json, **fields: Any) -> Page[BlockRevision]:
        return blocks.history(self.developer_id, parse(BlockHistory, at | fields))
