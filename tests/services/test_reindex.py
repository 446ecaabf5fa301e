import io

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from harness.provider import embeddings, refusal
from memory.db import hnsw
from memory.db import sql as raw
from memory.models import Memory, Passage, SearchIndex
from memory.models.base import DEFAULT_DEVELOPER
from memory.search.index import indexes
from memory.search.index import queries as index_queries
from memory.services.background import upkeep
from memory.services.common.deadlines import Deadline
from memory.services.indexing import reindex, upgrade
from memory.testing import FakeEmbedder
from tests.support.helpers import contents, in_thread, sql


def command(name, *arguments):
    out = io.StringIO()
    call_command(name, *arguments, stdout=out, stderr=out, verbosity=0)
    return out.getvalue()


def fill(store, count, user="ana"):
    for start in range(0, count, 1000):
        numbers = range(start, min(start + 1000, count))
        store.remember_many(
            [{"content": f"note w{n % 50} v{n % 37} #{n}", "user": user, "metadata": {"n": n}} for n in numbers]
        )


def test_a_new_model_is_named_and_never_mixed_with_the_old(store, configure, loopback):
    fill(store, 5)
    configure(
        EMBEDDER="openai", EMBEDDING_BASE_URL=loopback.url, EMBEDDING_DIMENSIONS=1024, EMBEDDING_QUERY_PREFIX="q: "
    )
    assert "memory.W002" in command("check", "--database", "default")
    assert "run `memoryctl reindex`" in command("memory_status")
    store.remember("still the old model", user="ana")
    assert store.search("still the old model", user="ana")[0].similarity == pytest.approx(1)
    assert loopback.requests == []
    command("memory_reindex")
    assert SearchIndex.objects.values_list("state", "width").get() == ("live", 1024)
    hits = store.search("still the old model", user="ana")
    assert (len(hits), hits.degraded, "q: still the old model" in loopback.texts) == (6, False, True)
    assert "W002" not in command("check", "--database", "default")
    configure(EMBEDDER="local", EMBEDDING_DIMENSIONS=None)
    sent = len(loopback.requests)
    assert store.search("old", user="ana").degraded
    assert len(loopback.requests) == sent


def test_an_interrupted_rebuild_resumes_and_keeps_what_was_written_meanwhile(store, configure, loopback):
    fill(store, 600)
    configure(EMBEDDER="openai", EMBEDDING_BASE_URL=loopback.url)
    loopback.answer = lambda body: refusal(401) if len(loopback.requests) > 2 else embeddings(body)
    with pytest.raises(CommandError, match="run reindex again"):
        command("memory_reindex")
    assert not store.search("note", user="ana").degraded
    store.remember("written meanwhile", user="ana")
    store.update(store.list(user="ana")[1].id, content="edited meanwhile")
    store.delete(store.list(user="ana")[2].id)
    loopback.answer, loopback.requests = embeddings, []
    command("memory_reindex")
    assert len(loopback.texts) < 400
    assert Passage.objects.filter(embedding__isnull=False).count() == Passage.objects.count() == Memory.objects.count()
    assert sorted(contents(store.search("meanwhile", user="ana", mode="text"))) == [
        "edited meanwhile",
        "written meanwhile",
    ]


def test_a_write_in_flight_reaches_the_new_index(store, configure):
    fill(store, 3)
    configure(CHUNK_TOKENS=100)
    with transaction.atomic():
        store.remember("in flight", user="ana")
        rebuild = in_thread(lambda: reindex.reindex(DEFAULT_DEVELOPER))
        with pytest.raises(TimeoutError):
            rebuild.result(0.3)
    assert rebuild.result(30).chunk_tokens == 100
    assert contents(store.search("flight", user="ana", mode="text")) == ["in flight"]


@pytest.mark.parametrize(("width", "indexed"), [(3072, True), (4096, False)])
def test_wide_vectors(store, provider, configure, width, indexed):
    configure(EMBEDDING_DIMENSIONS=width, EXACT_SEARCH_ROWS=2)
    fill(store, 5)
    assert ("at most 4,000" in command("memory_reindex")) is not indexed
    assert SearchIndex.objects.get().has_hnsw is indexed
    assert len(store.search("note", user="ana")) == 5


def test_large_scopes(store, configure):
    fill(store, 2600)
    fill(store, 20, user="small")
    queries = [f"w{n} v{n}" for n in range(10)]
    exact = {
        mode: [set(contents(store.search(query, user="ana", mode=mode))) for query in queries]
        for mode in ("hybrid", "vector")
    }
    configure(EXACT_SEARCH_ROWS=100)
    assert "adds an HNSW index" in command("memory_status")
    command("memory_reindex")
    index = SearchIndex.objects.get()
    indexes.live_index(DEFAULT_DEVELOPER, fresh=True)
    nearest = index_queries.nearest_sql(
        raw.compiled(Passage.objects.filter(search_index=index)), FakeEmbedder().embed_query("w1"), 64, True
    )
    assert hnsw.name(index.pk) in str(raw.rows_with(index_queries.scan_settings(64), f"EXPLAIN {nearest}"))
    for budget in (10**9, 10**6):  # with its words in the process, and with nothing there
        configure(CACHE_BYTES=budget)
        for mode, expected in exact.items():
            found = [set(contents(store.search(query, user="ana", mode=mode))) for query in queries]
            assert sum(len(a & b) for a, b in zip(found, expected, strict=True)) >= 80
        assert len(store.search("note", user="ana", mode="vector", limit=1000, offset=100)) == 1000
        assert len(store.search("note", user="ana", filter={"n": {"$lt": 7}})) == 7
        assert store.search("note #1234", user="ana")[0].metadata == {"n": 1234}
        assert {len(store.search(f"w{n}", user="small")) for n in range(50)} == {10}
    with transaction.atomic():
        store.search("w1", user="ana")
        assert sql("SHOW enable_sort") == [("on",)]
    hnsw.drop(index.pk)


@pytest.mark.parametrize("budget", [10**9, 10**6])
def test_a_long_doc_does_not_crowd_out_the_other_nearest(store, configure, budget):
    store.add_doc("Policy", [f"refund policy p{n}" for n in range(300)], user="ana")
    store.remember_many([{"content": f"refund policy of shop s{n}", "user": "ana"} for n in range(16)])
    fill(store, 2000)
    configure(EXACT_SEARCH_ROWS=100, CACHE_BYTES=budget)
    command("memory_reindex")
    index = indexes.live_index(DEFAULT_DEVELOPER, fresh=True)
    found = store.search("refund policy", user="ana", mode="vector", min_similarity=0.4)
    hnsw.drop(index.pk)
    assert len(found) == 10


def test_an_interrupted_upgrade_goes_on_in_upkeep_and_keeps_its_vectors(store, provider):
    store.add_messages([{"content": "Hello"}, {"content": "DB_PASSWORD=swordfish"}], user="ana")
    Passage.objects.exclude(text="Hello").update(text="DB_PASSWORD=swordfish")
    SearchIndex.objects.update(analyser=2)
    upgrade.bring_forward(deadline=Deadline(0))
    provider.requests.clear()
    upkeep.embed_backlog()
    assert [request["input"] for request in provider.requests] == [["DB_PASSWORD=[secret]"]]
    assert (upgrade.outdated().count(), Passage.objects.filter(embedding=None).count()) == (0, 0)
