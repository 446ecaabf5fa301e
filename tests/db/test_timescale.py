"""The conversion runs only where TEST_DATABASE_URL's server has TimescaleDB."""

import psycopg
import pytest

from tests.support.helpers import admin_url

BEFORE = """
import memory
store = memory.connect()
at = {"workflow": "main", "step": 0}
for name in ("bot", "other"):
    task = store.tasks(store.agents.create(external_id=name).id).create(name="Task", main=[{"log": "x"}])
    execution = store.executions(task.id).create(input={})
    store.transitions(execution.id).create(type="init", current=at, next=at, output=name)
"""
AFTER = """
import memory, pytest
store = memory.connect()
from django.db import IntegrityError
from memory.db import partitions, sql
from memory.models import Execution, Transition
assert sql.rows("SELECT count(compress_chunk(chunk)) FROM show_chunks('memory_transition') chunk") == [(1,)]
assert partitions.prepare(Transition) == 0
at, log = {"workflow": "main", "step": 0}, store.transitions(Execution.objects.get(output="bot").pk)
with pytest.raises(memory.MemoryStoreError, match="cannot follow"):
    log.create(type="init", current=at, next=at)
log.create(type="finish", current=at, output="done")
assert sorted(each.output for each in log.list()) == ["bot", "done"]
for change in ("UPDATE memory_transition SET step_label = 'x'", "DELETE FROM memory_transition"):
    with pytest.raises(IntegrityError, match="append-only"):
        sql.rows(change)
memory.export_data(store, "all.jsonl")
store.forget(agent="bot")
assert [each.output for each in Transition.objects.all()] == ["other"]
assert memory.import_data(store, "all.jsonl").problems == []
assert Transition.objects.count() == 3
"""


def test_without_the_extension_it_says_so(site):
    assert "CREATE EXTENSION timescaledb" in site.ctl("timescale", ok=False)


def test_the_rows_the_guards_and_the_cascades_stay(site, new_database):
    with psycopg.connect(admin_url()) as admin:
        if not admin.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'timescaledb'").fetchone():
            pytest.skip("the server has no TimescaleDB")
    site.env["DATABASE_URL"] = url = new_database(migrated=True)
    with psycopg.connect(url) as connection:
        connection.execute("CREATE EXTENSION timescaledb")
    site.python(BEFORE)
    assert [site.ctl("timescale").split()[:2] for _ in range(2)] == [["Moved", "2"], ["They", "are"]]
    site.python(AFTER)
