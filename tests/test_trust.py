"""Guards, and what must stay as it was."""

import uuid
from datetime import timedelta
from io import StringIO

import psycopg
import pytest
from django.core import checks
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Sum

import memory
from memory.adapters.langgraph import DjangoStore
from memory.db import extension, grants, hnsw
from memory.metrics import metrics
from memory.models import Doc, Entry, Item, Memory, Passage, SearchIndex, Tally, User
from memory.search.store import cache
from memory.services import status
from tests.conftest import empty_the_database
from tests.support import contents, database_url, in_thread, sql, together
from tests.world import populate


def status_text():
    call_command("memory_status", stdout=(output := StringIO()))
    return output.getvalue()


def cache_hits():
    return metrics().registry.get_sample_value("memory_cache_lookups_total", {"result": "hit"}) or 0


@pytest.fixture
def role():
    name = f"web_{uuid.uuid4().hex}"
    sql(f"CREATE ROLE {name} LOGIN PASSWORD 'plain'")
    yield name
    sql(f"DROP OWNED BY {name}; DROP ROLE {name}")


@pytest.mark.parametrize(
    "grant",
    ["GRANT SELECT ON memory_entry TO {}", "ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {}"],
)
def test_another_role_that_can_read_is_named_with_a_cure_that_works(role, grant):
    sql(grant.format(role))
    [warning] = [found for found in checks.run_checks(databases=["default"]) if found.id == "memory.W003"]
    assert role in warning.msg
    assert role in status_text()
    sql(warning.hint.partition("run: ")[2])
    assert status.troubles() == []


def test_the_roles_of_a_web_api_lose_our_tables():
    with transaction.atomic():
        sql("CREATE ROLE anon; GRANT ALL ON memory_memory TO anon")
        grants.revoke_from_web_roles()
        assert sql("SELECT has_table_privilege('anon', 'memory_memory', 'SELECT')") == [(False,)]
        transaction.set_rollback(True)


@pytest.mark.parametrize(
    "filter",
    [
        {},
        {"$and": [{}]},
        {"$or": [{"a": 1}, {}]},
        {"a": {"$nin": []}},
        {"$not": {"a": {"$in": []}}},
        {"a": {"$contains": []}},
    ],
)
def test_forget_refuses_a_filter_that_would_match_everything(store, filter):
    store.remember("stays", user="ana", metadata={"a": ["b"]})
    with pytest.raises(memory.InvalidInput, match="filter"):
        store.forget(user="ana", filter=filter)
    assert contents(store.list(user="ana")) == ["stays"]


def test_a_read_only_key_keeps_nothing_alive(store, client_for, configure):
    configure(REFRESH_TTL_ON_READ=True)
    fact = store.remember("likes tea", user="ana", ttl=60)
    DjangoStore().put(("a",), "k", {"text": "tea"}, ttl=1)
    before = [model.objects.get().expires_at for model in (Memory, Item)]
    api = client_for(read_only=True)
    for reply in (
        api.get(f"/memories/{fact.id}?refresh_ttl=true"),
        api.post("/search", json={"query": "tea", "user": "ana", "refresh_ttl": True}),
        api.post("/context", json={"query": "tea", "user": "ana"}),
        api.get("/store/items?namespace=a&key=k&refresh_ttl=true"),
        api.post("/store/items/search", json={"namespace_prefix": ["a"]}),
    ):
        assert "tea" in reply.text
    assert [model.objects.get().expires_at for model in (Memory, Item)] == before


def test_forgetting_leaves_the_cache_of_others(store):
    for user in ("ana", "ben"):
        store.remember("likes tea", user=user)
    store.search("tea", user="ana")
    held = cache.size()
    store.search("tea", user="ben")
    memory.connect(developer="other").forget(user="ana")
    store.forget(user="ben")
    assert cache.size() == held > 0


def test_a_partial_update_keeps_the_rest(store):
    agent = store.agents.create(name="A", canonical_name="a", instructions=["be brief"], model="m", external_id="x")
    project = store.projects.create(name="P", canonical_name="p")
    made = [
        (store.agents, agent),
        (store.projects, project),
        (store.users, store.users.create(external_id="u", about="someone", project="p")),
        (store.sessions, store.sessions.create(external_id="s", user="u", agent="x", situation="at work")),
        (store.secrets, store.secrets.create(name="token", value="v", description="d")),
    ]
    for collection, before in made:
        after = collection.update(before.id, metadata={"n": 1})
        assert vars(after) == vars(before) | {"metadata": {"n": 1}, "updated_at": after.updated_at}


def test_bulk_create_gets_the_default_ttl(store, configure):
    [message] = store.add_messages([{"content": "first"}], user="ana")
    configure(DEFAULT_TTL=timedelta(hours=1))
    owners = {"user": User.objects.get(), "session": Entry.objects.get().session}
    for row in (Memory(content="a", **owners), Entry(content="a", **owners), Doc(title="a", content="a", **owners)):
        type(row).objects.bulk_create([row])
        assert store.get(str(row.pk)).expires_at - store.get(str(row.pk)).created_at == timedelta(hours=1)
    assert store.get(message.id).expires_at is None


def test_dumpdata_and_loaddata(store, tmp_path):
    populate(store)
    before = store.search("amber-otter", user="ana", limit=50)
    call_command("dumpdata", "memory", output=tmp_path / "dump.json", verbosity=0)
    empty_the_database()
    call_command("loaddata", tmp_path / "dump.json", verbosity=0)
    assert Tally.objects.aggregate(n=Sum("passages"))["n"] == Passage.objects.count()
    assert contents(store.search("amber-otter", user="ana", limit=50)) == contents(before)
    hits = cache_hits()
    store.search("amber-otter", user="ana", kinds=["memory"])
    assert cache_hits() == hits + 1


WAITERS = """
import time, memory
from concurrent.futures import ThreadPoolExecutor
from django.db import connection, transaction
store = memory.connect()
connection.close()
def call(n):
    try:
        with transaction.atomic():
            time.sleep(1.2)
            return store.remember(str(n), user=str(n)).content
    finally:
        connection.close()
print(len(list(ThreadPoolExecutor(12).map(call, range(12)))))
"""


@pytest.mark.system
def test_callers_wait_for_the_pool_of_a_role_with_few_connections(site, role):
    sql(f"ALTER ROLE {role} CONNECTION LIMIT 5; GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
    url = database_url(user=role) + "?password=plain"
    assert site.python(WAITERS, DATABASE_URL=url, MEMORY_POOL_SIZE="4").strip() == "12"


def test_stems_of_another_release_ask_for_a_reindex(store):
    store.remember("Das System", user="ana", language="german")
    assert "reindex" not in status_text()
    SearchIndex.objects.update(stemmer="PostgreSQL 12")
    assert "stem some words differently; run `memoryctl reindex`" in status_text()


def test_pgvector_off_the_search_path_is_named(new_database, site):
    with psycopg.connect(url := new_database(), autocommit=True) as database:
        database.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    assert 'SET search_path = "$user", public, extensions' in site.ctl("status", ok=False, DATABASE_URL=url)


def test_hnsw_is_built_under_a_short_statement_timeout(store):
    store.remember_many([{"content": f"fact {n}", "user": "ana"} for n in range(300)])
    index = SearchIndex.objects.get()
    sql("SET statement_timeout = '40ms'")
    try:
        hnsw.create(index.id, index.width)
        assert sql("SHOW statement_timeout") == [("40ms",)]
    finally:
        sql("RESET statement_timeout")
        hnsw.drop(index.id)


def test_hnsw_on_a_faulty_pgvector_is_warned_of(store, monkeypatch):
    store.remember("fact", user="ana")
    SearchIndex.objects.update(has_hnsw=True)
    monkeypatch.setattr(extension, "version", lambda: (0, 8, 2))
    assert "before 0.8.3" in status_text()


def test_probes_need_neither_the_hosts_name_nor_https(api, settings):
    settings.ALLOWED_HOSTS, settings.SECURE_SSL_REDIRECT = ["memory.example.org"], True
    assert [api.get(path).status_code for path in ("/healthz", "/healthz/live", "/metrics")] == [200, 200, 200]
    assert api.get("/users").status_code == 400


def test_langgraphs_long_query_is_clipped():
    store = DjangoStore(index=True)
    store.put(("a",), "k", {"text": "tea"})
    assert [item.key for item in store.search(("a",), query="tea " * 10_000)] == ["k"]


def test_a_keyed_write_reads_only_the_end_of_its_chain(store):
    store.remember_many(
        [{"content": f"value {n}", "user": "ana", "key": "k", "occurred_at": f"{1950 + n}-01-01"} for n in range(40)]
    )
    rows_read = []

    def count(execute, *statement):
        execute(*statement)
        rows_read.append(statement[-1]["cursor"].rowcount)

    with connection.execute_wrapper(count):
        store.remember("latest", user="ana", key="k")
    assert max(rows_read) <= 3
    assert contents(store.list(user="ana")) == ["latest"]


def test_histories_come_in_pages(store, api):
    for n in range(25):
        store.edit_block("user", "ana", "log", "append", content=str(n))
    first = api.get("/block/history?scope=user&owner=ana&key=log").json()
    second = api.get(first["next"]).json()
    assert [each["version"] for each in first["items"] + second["items"]] == list(range(1, 26))
    assert (len(first["items"]), second["next"], len(store.block_history("user", "ana", "log"))) == (20, None, 25)


def test_an_export_with_a_bad_row_is_refused_whole(store, api, tmp_path):
    store.remember("likes tea", user="ana", language="french")
    memory.export_data(store, path := tmp_path / "export.jsonl")
    store.forget(user="ana")
    reply = api.post("/import", files={"file": ("export.jsonl", path.read_text().replace('"french"', '"klingon"'))})
    assert (reply.status_code, reply.json()["error"]["code"], store.users.list()) == (400, "invalid_input", [])
    assert "language" in reply.json()["error"]["message"]


def test_an_import_succeeds_while_its_user_is_being_forgotten(store, tmp_path):
    store.remember_many([{"content": f"fact {n}", "user": "ana", "session": f"s{n % 3}"} for n in range(30)])
    memory.export_data(store, path := tmp_path / "export.jsonl")
    for _ in range(6):
        together(lambda n: store.forget(user="ana") if n else memory.import_data(store, path), 2)
        assert Memory.objects.count() in (0, 30)
        in_thread(lambda: memory.import_data(store, path)).result()
