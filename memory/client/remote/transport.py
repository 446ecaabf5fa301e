"""Each call of `MemoryStore`, as requests to the REST API. The server validates them."""

from dataclasses import replace
from typing import Any, NoReturn

from memory.client.remote.base import RemoteCalls, unsupported
from memory.client.remote.collections import RemoteCollection
from memory.client.remote.encoding import segment, value
from memory.errors import NotFound
from memory.integration.principal import UNCONFINED, Principal
from memory.kinds import OWNED_KINDS, no_such_record, owned_kind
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

PATHS = {"memory": "memories", "message": "messages", "doc": "docs"}


class RemoteTransport(RemoteCalls):
    def narrowed_to(self, caller: Principal) -> "RemoteTransport":
        return replace(self, caller=(self.caller or UNCONFINED).narrowed_to(caller))

    def collection(self, name: str, parent_id: Id | None) -> RemoteCollection:
        return RemoteCollection(self.http, self.caller, name, parent_id)

    def search(self, **fields: Any) -> Hits[Hit]:
        reply = self.request("POST", "search", body=fields, writes=False)
        return Hits(value(list[Hit], reply["items"]), reply["degraded"])

    def context(self, **fields: Any) -> Context:
        return value(Context, self.request("POST", "context", body=fields, writes=False))

    def related(self, id: Id, **fields: Any) -> list[Related]:
        return value(list[Related], self.request("GET", f"memories/{segment(id)}/links", fields)["items"])

    def get(self, id: Id, kind: str | None, refresh_ttl: bool | None) -> AnyRecord:
        """An id does not show its kind, so each is tried."""
        for each in [owned_kind(kind)] if kind else PATHS:
            query = {"refresh_ttl": refresh_ttl, "include_embeddings": False if each == "doc" else None}
            try:
                if (each, id) != ("memory", "batch"):  # which is a route
                    return _record(self.request("GET", f"{PATHS[each]}/{segment(id)}", query))
            except NotFound:
                if kind:
                    raise
        raise no_such_record(id)

    def history(self, id: Id, **fields: Any) -> Page[Version]:
        return self._versions(Version, f"memories/{segment(id)}/history", fields)

    def list_records(self, kind: str, **fields: Any) -> Page[Any]:
        return self.page(OWNED_KINDS[owned_kind(kind)].value_type, PATHS[kind], fields, _as_in_python)

    def remember(self, **fields: Any) -> MemoryRecord:
        return _record(self.request("POST", "memories", body=fields))

    def remember_many(self, **fields: Any) -> list[MemoryRecord]:
        return list(map(_record, self.request("POST", "memories/batch", body=fields)["items"]))

    def add_messages(self, **fields: Any) -> list[MessageRecord]:
        return list(map(_record, self.request("POST", "messages", body=fields)["items"]))

    def add_chat_items(self, **fields: Any) -> list[MessageRecord]:
        return list(map(_record, self.request("POST", "chat/messages", body=fields)["items"]))

    def chat_items(self, **fields: Any) -> list[ChatItem]:
        reply = self.request("GET", "chat/messages", fields)
        return list(map(ChatItem, reply["items"], reply["classes"]))

    def pop_chat_item(self, **fields: Any) -> ChatItem | None:
        reply = self.request("POST", "chat/pop", body=fields)
        return reply and ChatItem(reply["item"], reply["python_class"])

    def clear_chat(self, **fields: Any) -> int:
        return self.request("DELETE", "chat/messages", fields)["deleted"]

    def list_chats(self, **fields: Any) -> Page[ChatInfo]:
        return self.page(ChatInfo, "chats", fields)

    def add_doc(self, **fields: Any) -> DocRecord:
        return _record(self.request("POST", "docs", body=fields))

    def run_file_command(self, command: str, **fields: Any) -> str:
        if command == "view":
            return self.request("GET", "memory-files", fields)["text"]
        return self.request("POST", "memory-files", body={"command": command, **fields})["text"]

    def update(self, id: Id, **fields: Any) -> AnyRecord:
        return _record(self.request("PATCH", self._path_of(id), body=fields))

    def restore(self, id: Id, **fields: Any) -> MemoryRecord:
        return _record(self.request("POST", f"memories/{segment(id)}/restore", body=fields))

    def link(self, id: Id, **fields: Any) -> None:
        self.request("POST", f"memories/{segment(id)}/links", body=fields)

    def unlink(self, id: Id, **fields: Any) -> None:
        self.request("DELETE", f"memories/{segment(id)}/links", fields)

    def delete(self, id: Id) -> None:
        self.request("DELETE", self._path_of(id))

    def forget(self, **fields: Any) -> dict[str, int]:
        return self.request("POST", "forget", body=fields)["deleted"]

    def merge(self, **fields: Any) -> dict[str, int]:
        return self.request("POST", "merge", body=fields)["moved"]

    def load_block(self, at: Json) -> BlockRecord | None:
        return value(BlockRecord | None, self.request("GET", "block", at))

    def save_block(self, at: Json, **fields: Any) -> BlockRecord:
        return value(BlockRecord, self.request("PUT", "block", at, fields))

    def edit_block(self, at: Json, **fields: Any) -> BlockRecord:
        return value(BlockRecord, self.request("PATCH", "block", at, fields))

    def delete_block(self, at: Json) -> None:
        self.request("DELETE", "block", at)

    def list_blocks(self, **fields: Any) -> list[BlockRecord]:
        return list(self.page(BlockRecord, "blocks", fields))

    def block_history(self, at: Json, **fields: Any) -> Page[BlockRevision]:
        return self._versions(BlockRevision, "block/history", at | fields)

    def forget_developer(self, dry_run: bool) -> NoReturn:
        raise unsupported("forget_developer")

    def items(self) -> NoReturn:
        raise unsupported("LangGraph's store")

    def memories(self) -> NoReturn:
        raise unsupported("PyAgenity's store")

    def _path_of(self, id: Id) -> str:
        return f"{PATHS[self.get(id, None, False).kind]}/{segment(id)}"

    def _versions(self, shape: Any, path: str, query: Json) -> Page[Any]:
        """With no limit, all of them."""
        found = self.page(shape, path, query)
        while query["limit"] is None and found.next:
            following = self.page(shape, path, query | {"cursor": found.next})
            found += following
            found.next = following.next
        return found


def _as_in_python(record: Json) -> Json:
    """A doc's reply is in Julep's shape."""
    if record["kind"] != "doc":
        return record
    return record | {"content": "\n\n".join(record["content"]), "language": record["own_language"]}


def _record(record: Json) -> Any:
    return value(OWNED_KINDS[record["kind"]].value_type, _as_in_python(record))
