"""One contract for the local store and the one over HTTP, and what only the second has to get right."""

import asyncio
import re
import threading
from datetime import UTC, date, datetime, timedelta, timezone
from types import SimpleNamespace
from uuid import UUID
from zoneinfo import ZoneInfo

import httpx
import pytest

import memory
from harness.provider import refusal
from harness.site import free_port
from memory.adapters.langgraph import DjangoStore
from tests.conftest import empty_the_database
from tests.support.helpers import contents
from tests.support.world import AT

WHEN = datetime(2024, 5, 1, 23, 30, tzinfo=timezone(timedelta(hours=-3)))


def memories(store):
    old = store.remember("Lives in Lisbon", user=7, key="city", occurred_at=date(2020, 1, 1), id="a b?#%é")
    new = store.remember("Lives in Porto", user=7, key="city", occurred_at=WHEN, metadata={"on": WHEN, 1: UUID(int=1)})
    yield old, new
    yield store.remember_many({"content": f"fact {n}", "user": 7, "ttl": timedelta(days=1)} for n in range(3))
    yield store.get(old.id), store.update(new.id, content="Lives in Braga", ttl=None), store.restore(new.id, 1)
    yield [store.update(old.id, category=str(n)).version for n in range(25)], len(store.history(old.id))
    yield store.history(new.id, limit=1, cursor=store.history(new.id, limit=1).next)
    yield store.link(old.id, new.id, "then"), store.related(old.id), store.unlink(old.id, new.id, "then")
    yield store.list(user=7, limit=2, cursor=store.list(user=7, limit=2).next), store.list(user=7, as_of="2021-01-01")
    yield store.list(user=7, filter={"on": {"$gt": date(2024, 1, 1)}})
    for zone in (ZoneInfo("Asia/Tokyo"), WHEN.tzinfo, UTC):
        yield store.search("Porto", user=7, timezone=zone, kinds={"memory"}, explain=True, limit=1)
    yield store.context([{"role": "user", "content": "Who lives in Porto?"}], user=7, max_tokens=40)
    yield store.delete(new.id), store.users.merge(7, into="ana"), store.forget(user="ana")


def messages_docs_and_blocks(store):
    said = store.add_messages([{"content": text, "occurred_at": WHEN} for text in ("tea?", "yes")], user="ana", ttl=60)
    doc = store.add_doc("Menu", ["green tea", "coffee"], agent="bot", occurred_at=WHEN)
    yield said, doc, store.get(doc.id), store.update(doc.id, language="de"), store.update(said[1].id, name="Ana")
    yield (
        store.list("doc", agent="bot"),
        store.search("tea", user="ana", agent="bot", around=1),
        store.chats(user="ana"),
    )
    yield store.load_block("user", "a/b", ".."), store.save_block("user", "a/b", "..", " x ")
    yield store.edit_block("user", "a/b", "..", "append", content="y"), store.block_history("user", "a/b", "..")
    yield store.list_blocks("user", "a/b"), store.delete_block("user", "a/b", ".."), store.delete(doc.id)


def collections(store):
    bot, ana = store.agents.create(external_id="bot"), store.users.create(external_id="ana")
    yield bot, store.users.update(ana.id, name="Ana"), store.users.list(), store.sessions.create(user="ana")
    task = store.tasks("bot").create(name="T", canonical_name="t", main=[{"log": "x"}], other=[{"log": "y"}])
    run = store.executions(task.id).create(input={})
    yield task, store.tasks("bot").get(task.id), store.transitions(run.id).create(type="init", current=AT, next=AT)
    yield store.executions(task.id).change_status(run.id, status="cancelled"), store.executions(task.id).list()
    yield (
        store.files.read(store.files.create(name="f", content=b"\xff").id),
        store.jobs.list(),
        store.users.delete("ana"),
    )
    yield store.usage.create(model="m", cost=0.5), store.usage.monthly(), store.secrets.create(name="s", value="v")
    yield store.keys.revoke(store.keys.create(name="k", ttl=60).id).name


def mistakes(store):
    fact = store.remember("likes tea", user="ana")
    for call in (
        lambda: store.remember(" ", user="ana"),
        lambda: store.remember("x" * 200_001, user="ana"),
        lambda: store.remember("x", user="ana", metadata={"a": float("nan")}),
        lambda: store.remember("x", user="ana", metadata={"a": object()}),
        lambda: store.remember("x", user="ana", ttl=-1),
        lambda: store.remember_many([{"contnet": "x", "user": "ana"}]),
        lambda: store.search("x"),
        lambda: store.search("x", user="ana", timezone="Mars"),
        lambda: store.list(user=True),
        lambda: store.list("note", user="ana"),
        lambda: store.get("nothing"),
        lambda: store.get(fact.id, kind="doc"),
        lambda: store.update(fact.id, content="x", version=9),
        lambda: store.update(fact.id, title="x"),
        lambda: store.users.create(nmae="x"),
        lambda: store.for_user("ben").delete(fact.id),
        lambda: store.for_user("ben").search("x", user="ana"),
        lambda: store.for_user("ben").users.list(),
        lambda: store.for_user("ana", read_only=True).delete(fact.id),
    ):
        with pytest.raises(memory.MemoryStoreError) as caught:
            call()
        yield type(caught.value), str(caught.value), caught.value.field, caught.value.details


@pytest.mark.parametrize("calls", [memories, messages_docs_and_blocks, collections, mistakes])
def test_both_give_the_same(calls, request):
    def run(store):
        """Without what differs between two runs: our ids, the present time, and the way in."""
        text = "\n".join(map(repr, calls(store)))
        return re.sub(r"[0-9a-f-]{32,36}|datetime\((?!202[04])[\d, ]+|via='\w+'", "", text).splitlines()

    local = run(request.getfixturevalue("store"))
    empty_the_database()
    assert run(request.getfixturevalue("remote_store")) == local


def test_import_and_export(any_store, tmp_path):
    (rows := tmp_path / "rows.csv").write_text('note,date\n"two\n""lines""",2024-01-01\nbad,someday\n')
    assert memory.import_data(any_store, rows, user="ana").refused == 1
    assert memory.import_data(any_store, rows, user="ana", skip_bad=True, columns={"content": "note"}).added == 1
    assert [memory.export_data(any_store, tmp_path / name, user="ana") for name in ("a.csv", "a.jsonl")] == [1, 3]


def test_what_cannot_work_says_so(remote_store, account, tmp_path, site_url):
    for call in (
        lambda: remote_store.remember("x", user=account),
        lambda: remote_store.list(user=account),
        lambda: remote_store.for_user(account).list(),
        lambda: remote_store.get("a/b"),
        lambda: remote_store.secrets.reveal("s"),
        lambda: memory.import_data(remote_store, tmp_path),
        lambda: DjangoStore(url=site_url),
        remote_store.forget_developer,
    ):
        with pytest.raises(memory.NotSupported):
            call()
    with pytest.raises(memory.Forbidden, match="key is wrong"):
        memory.connect(f"{site_url}/api/v1", api_key="mem_wrong").list(user="ana")
    with pytest.raises(memory.MemoryStoreError, match="where its routes are mounted"):
        memory.connect(site_url, api_key="mem_any").list(user="ana")


def test_it_loads_neither_django_nor_numpy(site, api):
    script = f"""
import asyncio, memory, sys
store = memory.connect({str(api.base_url)!r}).for_user("ana")
store.chat().add({{"role": "user", "content": "likes tea"}})
try:
    store.get("nothing")
except memory.NotFound:
    memory.connect({str(api.base_url)!r}).usage.list()
[hit] = asyncio.run(store.asearch("tea"))
print(hit.content, {{"django", "numpy", "psycopg", "rest_framework"}} & set(sys.modules))
"""
    assert site.python(script, MEMORY_API_KEY=api.key, DATABASE_URL="nonsense") == "likes tea set()\n"


def test_a_lost_reply_is_retried_and_stored_once(store, api, loopback, monkeypatch):
    pauses, failures = [], [refusal(429, headers={"Retry-After": "7"}), (502, b"Bad gateway", {})]
    monkeypatch.setattr("httpx_retries.retry.time", SimpleNamespace(sleep=pauses.append))

    def proxy(body):
        key = {"Idempotency-Key": loopback.headers[-1]["Idempotency-Key"]}
        reply = api.post("/messages", json=body, headers=key)
        return failures.pop(0) if failures else (reply.status_code, reply.content, {})

    loopback.answer, remote = proxy, memory.connect(loopback.url, api_key="any")
    said = asyncio.run(remote.aadd_messages([{"role": "user", "content": "once"}], user="ana"))
    assert contents(store.list("message", user="ana")) == contents(said) == ["once"]
    assert (len(pauses), pauses[0]) == (2, 7)


@pytest.mark.no_database
def test_a_server_that_is_away_or_hangs(loopback):
    release = threading.Event()
    loopback.answer = lambda body: release.wait(30)
    for url in (f"http://127.0.0.1:{free_port()}", loopback.url):
        with pytest.raises(memory.Unavailable, match="did not answer"):
            memory.connect(url, api_key="any", timeout=0.1, retries=0).search("x", user="ana")
    release.set()


@pytest.mark.no_database
def test_a_failure_without_a_message_is_named(loopback, monkeypatch):
    def fail(*args, **kwargs):
        raise httpx.ReadError("")

    monkeypatch.setattr(httpx.Client, "send", fail)
    with pytest.raises(memory.Unavailable, match="did not answer: ReadError"):
        memory.connect(loopback.url, api_key="any", retries=0).search("x", user="ana")
