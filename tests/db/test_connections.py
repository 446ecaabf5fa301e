import asyncio
import threading

import pytest
from django.db import connection, transaction

import memory
from memory.db import executor
from memory.models import Memory
from tests.support.helpers import admin_url, contents, database_url, sql


def open_connections():
    ours = "datname = current_database() AND backend_type = 'client backend'"  # and not autovacuum's
    return sql(f"SELECT count(*) FROM pg_stat_activity WHERE {ours}")[0][0]


def test_async_calls_run_side_by_side():
    barrier = threading.Barrier(8)

    async def main():
        return await asyncio.gather(*(executor.run_async(lambda: barrier.wait(10)) for _ in range(8)))

    assert sorted(asyncio.run(main())) == list(range(8))


def test_many_async_calls_use_few_connections():
    async def main():
        store = await memory.aconnect()
        await asyncio.gather(*(store.aremember(f"fact {n}", user=f"user {n % 7}") for n in range(140)))
        return await asyncio.gather(*(store.asearch("fact", user=f"user {n % 7}", limit=50) for n in range(140)))

    # An earlier test's `connect(url)` keeps a pool of its own.
    others = open_connections() - connection.pool.get_stats()["pool_size"]
    assert {len(hits) for hits in asyncio.run(main())} == {20}
    assert open_connections() - others <= 17


def test_sync_calls_work_inside_a_running_loop():
    async def notebook():
        store = memory.connect()
        store.remember("from a notebook", user="ana")
        with pytest.raises(memory.NotFound):
            store.get("nothing")
        return store.search("notebook", user="ana")

    assert contents(asyncio.run(notebook())) == ["from a notebook"]


def test_short_lived_threads_leak_no_connection(store):
    for n in range(40):
        thread = threading.Thread(target=store.remember, args=(f"{n}",), kwargs={"user": "ana"})
        thread.start()
        thread.join()
    assert Memory.objects.count() == 40


def test_a_sync_call_joins_the_callers_transaction(store):
    with transaction.atomic():
        raw = connection.connection
        store.remember("never committed", user="ana")
        with pytest.raises(memory.NotFound):
            store.remember("refused", user="ana", supersedes="nothing")
        assert contents(store.search("committed", user="ana", mode="text")) == ["never committed"]
        transaction.set_rollback(True)
    assert connection.connection is raw
    assert store.search("committed", user="ana") == []


def test_the_next_call_reconnects(store):
    store.remember("still here", user="ana")
    pid = sql("SELECT pg_backend_pid()")[0][0]
    with connection.Database.connect(admin_url()) as admin:
        admin.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])
    assert contents(store.search("here", user="ana")) == ["still here"]


@pytest.mark.system
def test_a_url_is_a_second_database(store, new_database):
    other = memory.connect(new_database())
    other.remember("over there", user="ana")
    other.users.create(external_id="ben")
    assert contents(asyncio.run(other.asearch("there", user="ana"))) == ["over there"]
    assert (store.search("there", user="ana"), store.users.list()) == ([], [])
    assert other.forget(user="ana")["memory"] == 1


def test_a_wrong_url_says_why():
    with pytest.raises(memory.Unavailable, match='database "no_such_one" does not exist'):
        memory.connect(database_url("no_such_one"))
