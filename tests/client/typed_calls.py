"""Never run. `test_types` gives it to mypy, which must refuse exactly the lines that are marked."""

from typing import assert_type

import memory
from memory.infos import UserInfo
from memory.models import Memory
from memory.types import DocRecord, Hit, MemoryRecord, MessageRecord, Page


def right(store: memory.MemoryStore) -> None:
    assert_type(store.list(user="ana"), Page[MemoryRecord])
    assert_type(store.list("message", user=7, direction="asc"), Page[MessageRecord])
    assert_type(store.list(kind="doc", agent="support")[0], DocRecord)
    assert_type(store.get("id", kind="memory").category, str)
    assert_type(store.search("tea", user="ana")[0], Hit)
    record = store.update("id", content="Likes tea", ttl=60)
    if record.kind == "message":
        assert_type(record.role, str)
    store.edit_block("user", "ana", "notes", "append", content="Likes tea")
    assert_type(store.users.create(external_id="ana", name="Ana"), UserInfo)
    store.sessions.list(user="ana", limit=5)
    memory.import_data(store, "notes.csv", user="ana", dry_run=True)
    Memory.objects.filter(category="food").hybrid_search("tea", limit=3)


async def right_async() -> None:
    store = await memory.aconnect(developer="acme")
    assert_type(await store.alist("message", user="ana"), Page[MessageRecord])
    assert_type(await store.aget("id", kind="doc"), DocRecord)
    assert_type(await store.aremember("Likes tea", user="ana"), MemoryRecord)
    assert_type(await store.users.aupdate("ana", name="Ana"), UserInfo)


def wrong(store: memory.MemoryStore) -> None:
    print(memory.conect)  # wrong
    store.update("id", contnet="Likes tea")  # wrong
    store.list("messages", user="ana")  # wrong
    store.list(usr="ana")  # wrong
    print(store.list("message", user="ana")[0].category)  # wrong
    print(store.get("id").categroy)  # wrong
    store.search("tea", user="ana", mode="keyword")  # wrong
    store.edit_block("user", "ana", "notes", "apend", content="x")  # wrong
    store.users.create(nmae="Ana")  # wrong
    store.executions("task").change_status("id", status="canceled")  # wrong
    memory.import_data(store, "notes.csv", dryrun=True)  # wrong
    Memory.objects.filter(category="food").hybrid_search("tea", limt=3)  # wrong


async def wrong_async(store: memory.MemoryStore) -> None:
    await store.aupdate("id", contnet="Likes tea")  # wrong
    await store.alist("message", usr="ana")  # wrong
    await store.agents.acreate(modle="any")  # wrong
