"""No tenant, row, listener or provider stalls the others."""

import threading
from contextlib import ExitStack
from io import StringIO

from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.test import Client

import memory
from harness.provider import completion, embeddings
from memory import tasks
from memory.models import Job, Memory
from memory.services.background import jobs, upkeep
from tests.support.helpers import contents, expire, sql, together


def test_four_troubles_at_once(store, api, client_for, provider, configure):
    other, ended = client_for("other"), threading.Event()
    configure(EMBEDDING_TIMEOUT=1, LLM_MODEL="scripted", LLM_BASE_URL=provider.url)
    other.post("/memories", json={"content": "the first note", "user": "ben"})
    bad = store.remember("a row that SQL will spoil", user="ana")
    sql("UPDATE memory_memory SET language = 'klingon' WHERE public_id = %s", [bad.id])
    for n in range(25):
        store.add_messages([{"content": f"I own {n} hats"}], user="ana", wait=False)
    task = store.tasks(store.agents.create(name="A").id).create(name="T", main=[{"log": "x"}])
    stream = f"/executions/{store.executions(task.id).create(input={}).id}/status.stream"
    provider.answer = lambda body: ended.wait(60) and embeddings(body)

    def use(n):
        assert other.post("/memories", json={"content": f"note{n}", "user": "ben"}).status_code == 201
        found = other.post("/search", json={"query": f"note{n}", "user": "ben"}).json()
        assert (contents(found["items"])[0], found["degraded"]) == (f"note{n}", True)
        assert other.get("/healthz/live").status_code == 200

    with ExitStack() as stack:
        stack.callback(ended.set)
        statuses = []
        for _ in range(100):
            statuses.append((reply := stack.enter_context(api.stream("GET", stream))).status_code)
            if reply.is_error:
                reply.read()
        assert (set(statuses), reply.json()["error"]["code"]) == ({200, 429}, "throttled")
        together(use, 8)
        sql("INSERT INTO memory_memory (memory_id, developer_id, user_id, content, metadata) SELECT memory_uuid7(), "
            "developer_id, user_id, 'from SQL', '{}' FROM memory_user WHERE external_id = 'ben'")  # fmt: skip
        upkeep.embed_backlog()
        assert contents(memory.connect(developer="other").search("SQL", user="ben", mode="text")) == ["from SQL"]

    call_command("memory_status", stdout=(output := StringIO()))
    (staff := Client()).force_login(get_user_model().objects.create_superuser("boss"))
    for shown in (output.getvalue(), staff.get("/admin/memory/").content.decode()):
        for trouble in ("without the embedding model", "Listeners", "25 extraction jobs", bad.id):
            assert trouble in shown
    store.update(bad.id, language="english")
    assert not Memory.objects.exclude(index_error="").exists()


def test_a_celery_task_leaves_a_long_queue_to_its_next_run(store, loopback, configure, monkeypatch):
    configure(LLM_MODEL="scripted", LLM_BASE_URL=loopback.url)
    for n in range(3):
        store.add_messages([{"content": f"I own {n} hats"}], user="ana")
    monkeypatch.setattr(upkeep.Deadline, "has_passed", lambda self: bool(loopback.requests))
    loopback.answer = lambda body: completion('{"facts": []}')
    assert (tasks.extract(), Job.objects.filter(state="queued").count()) == (1, 2)


def test_extraction_leaves_a_slot_to_the_other_tasks(store, configure):
    configure(LLM_MODEL="scripted")
    for n in range(2):
        store.add_messages([{"content": f"I own {n} hats"}], user="ana")
    assert jobs.claim()
    store.remember("brief", user="ana")
    expire(Memory.objects.all())
    assert (tasks.extract(), tasks.sweep()["memory"]) == (0, 1)
