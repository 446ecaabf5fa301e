import io
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

import memory
from memory.models import Execution, File, Step, Task, Tool, Transition, User
from memory.services.background import upkeep
from tests.support.helpers import sql, together
from tests.support.world import AT

TYPES = ["init", "init_branch", "step", "wait", "resume", "finish_branch", "finish", "error", "cancelled"]
# A way to reach each type, and which of TYPES may follow it.
TABLE = {
    "": "yy-----yy",
    "init": "-yyy--yyy",
    "init_branch": "-yyy-yyyy",
    "init step": "-yyy-yyyy",
    "init wait": "--y-yyy-y",
    "init wait resume": "-yyy-yyyy",
    "init_branch finish_branch": "-yyy-yyyy",
    "init finish": "---------",
    "error": "---------",
    "cancelled": "---------",
}
INSERT = """
    INSERT INTO memory_transition (transition_id, developer_id, execution_id, type, current, metadata, created_at)
    SELECT memory_uuid7(), developer_id, execution_id, %s, '{}', '{}', coalesce(%s, now())
    FROM memory_execution WHERE execution_id = %s
"""


@pytest.fixture
def task(store):
    return store.tasks(store.agents.create(external_id="bot").id).create(name="Task", main=[{"log": "x"}])


@pytest.fixture
def run(store, task):
    return store.executions(task.id).create(input={}).id


@pytest.mark.parametrize(("path", "allowed"), TABLE.items())
def test_the_database_holds_every_cell_of_the_state_table(run, path, allowed):
    for type in path.split():
        sql(INSERT, [type, None, run])
    found = ""
    for type in TYPES:
        try:
            with transaction.atomic():
                sql(INSERT, [type, None, run])
                transaction.set_rollback(True)
            found += "y"
        except IntegrityError as error:
            found += "-" if f"{type} cannot follow" in str(error) else "?"
    assert found == allowed


def test_racing_writers_leave_a_valid_history(store, run):
    transitions = store.transitions(run)
    transitions.create(type="init", current=AT, next=AT)

    def write(n):
        for fields in [{"type": "step", "next": {**AT, "step": 1}}] * 5 + [{"type": "finish"}]:
            try:
                transitions.create(current=AT, **fields)
            except memory.Conflict:
                return

    together(write, 6)
    history = transitions.list(direction="asc")
    assert [each.sequence for each in history] == list(range(1, Execution.objects.get().transition_count + 1))
    assert [each.type for each in history] == ["init", *["step"] * (len(history) - 2), "finish"]


def test_history_and_derived_state_cannot_be_rewritten(store, task, run):
    store.transitions(run).create(type="error", current=AT, output="boom")
    sql("UPDATE memory_execution SET last_type = 'step'")
    found = store.executions(task.id).get(run)
    assert (found.status, found.error) == ("failed", "boom")
    for statement in (
        "UPDATE memory_transition SET type = 'init'",
        "DELETE FROM memory_transition",
        "DELETE FROM memory_step",
    ):
        with pytest.raises(IntegrityError, match="append-only"):
            sql(statement)
    assert store.forget(agent="bot")["task"] == 1
    assert Transition.objects.count() == Step.objects.count() == 0


def test_a_write_needs_no_partition_and_upkeep_moves_it(run):
    sql(INSERT, ["init", datetime(2001, 2, 3, tzinfo=UTC), run])
    sql(INSERT, ["step", None, run])
    where = "SELECT tableoid::regclass::text FROM memory_transition ORDER BY sequence"
    assert sql(where)[0] == ("memory_transition_default",)
    upkeep.sweep()
    assert [name[:-2] for (name,) in sql(where)] == [
        "memory_transition_2001_02",
        f"memory_transition_{datetime.now(UTC):%Y_%m}",
    ]
    assert Execution.objects.get().transition_count == 2
    with pytest.raises(IntegrityError, match="cannot follow"):
        sql(INSERT, ["init", datetime(2001, 2, 4, tzinfo=UTC), run])


def test_large_outputs_are_compressed(store, run):
    store.transitions(run).create(type="init", current=AT, next=AT, output="word " * 10_000)
    assert sql("SELECT pg_column_compression(output) FROM memory_transition") == [("lz4",)]


def test_a_task_and_its_tools_are_stored_together_or_not_at_all(store, task):
    with pytest.raises(memory.Conflict, match="canonical_name"):
        store.tasks(task.agent_id).create(
            name="x", canonical_name=task.canonical_name, main=[{"log": "x"}], tools=[{"name": "t", "type": "function"}]
        )
    assert (Task.objects.count(), Tool.objects.count()) == (1, 0)
    versions = together(lambda n: store.tasks(task.agent_id).upsert(task.id, name="x", main=[{"log": "x"}]).version, 4)
    assert sorted(versions) == [2, 3, 4, 5]


def test_a_remote_schema_is_never_fetched(store, task, loopback):
    store.tasks(task.agent_id).upsert(task.id, name="x", main=[{"log": "x"}], input_schema={"$ref": loopback.url})
    with pytest.raises(memory.InvalidInput, match="never fetched"):
        store.executions(task.id).create(input={})


class TestFiles:
    @pytest.fixture
    def stored(self, settings):
        return lambda: [path.read_bytes() for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]

    def test_a_rollback_leaves_no_bytes_and_takes_none(self, store, stored):
        kept = store.files.create(name="kept", content=b"kept")
        with transaction.atomic():
            assert store.files.read(store.files.create(name="new", content=b"new").id) == b"new"
            store.files.delete(kept.id)
            transaction.set_rollback(True)
        upkeep.sweep()
        assert (stored(), File.objects.get().staged) == ([b"kept"], None)

    @pytest.mark.parametrize(
        "delete",
        [
            lambda store: store.forget(user="ana"),
            lambda store: User.objects.all().delete(),
            lambda store: (sql("DELETE FROM memory_user"), upkeep.sweep()),
        ],
    )
    def test_the_bytes_go_with_their_owner(self, store, stored, delete):
        store.files.create(name="a", content=b"bytes", user="ana")
        delete(store)
        assert stored() == []

    def test_a_download_is_never_rendered(self, store, api):
        file = store.files.create(name='../a"\r\n.html', content=b"<script>", mime_type="text/html")
        reply = api.get(f"/files/{file.id}/content")
        assert (reply.content, reply.headers["Content-Type"]) == (b"<script>", "application/octet-stream")
        assert reply.headers["Content-Disposition"] == 'attachment; filename=".._a\\"__.html"'


def test_secrets_survive_a_rotation(store, configure):
    configure(SECRET_KEYS=["old"])
    store.secrets.create(name="token", value="hunter2")
    configure(SECRET_KEYS=["new"])
    with pytest.raises(memory.Conflict, match="SECRET_KEYS"):
        store.secrets.reveal("token")
    configure(SECRET_KEYS=["new", "old"])
    call_command("memory_secrets", "rotate", stdout=io.StringIO())
    configure(SECRET_KEYS=["new"])
    assert store.secrets.reveal("token") == "hunter2"


def test_monthly_usage(store, api):
    for own_key in (False, False, True):
        store.usage.create(model="m", prompt_tokens=10, completion_tokens=1, cost=0.1, custom_api_used=own_key)
    month = {
        "month": f"{datetime.now(UTC):%Y-%m}",
        "records": 3,
        "prompt_tokens": 30,
        "completion_tokens": 3,
        "cost": 0.2,
    }
    assert api.get("/usage/monthly").json() == {"items": [month]}


def test_links_stay_within_one_user(store, api):
    ana, ben, shared = (
        store.remember("x", **owner).id for owner in ({"user": "ana"}, {"user": "ben"}, {"agent": "bot"})
    )
    with pytest.raises(memory.InvalidInput, match="another user"):
        store.link(ana, ben)
    store.link(ben, shared)
    assert api.post(f"/memories/{ana}/links", json={"target": shared, "relation": "cites"}).status_code == 204
    [step] = api.get(f"/memories/{ana}/links?depth=3").json()["items"]
    assert (step["memory"]["id"], step["relation"], step["depth"]) == (shared, "cites", 1)
    store.unlink(ana, shared, "cites")
    assert store.related(ana) == []
