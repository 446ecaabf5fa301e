"""Both packages need Python 3.12 and clash with other pins, so test_environments.py runs this file apart."""

import asyncio
from importlib import import_module

import pytest

pytest.importorskip("tenxgraph")

from harness.provider import refusal
from memory.adapters.pyagenity import PACKAGES, AgenityStore
from tests.releases.compatibility import python_breaks
from tests.releases.signatures import describe
from tests.releases.snapshots import assert_kept
from tests.support.helpers import contents

ANA, BEN = {"user_id": 17, "thread_id": "t1"}, {"user_id": "ben"}
STATE = {"tenxgraph": "tenxgraph.core.state", "pyagenity": "pyagenity.state"}
GRAPH = {"tenxgraph": "tenxgraph.core.graph", "pyagenity": "pyagenity.graph"}


@pytest.fixture(params=PACKAGES)
def package(request):
    return request.param


@pytest.fixture
def schema(package):
    return import_module(f"{PACKAGES[package]}.store_schema")


@pytest.fixture
def agenity():
    return AgenityStore()


def test_every_method_inside_a_running_loop(agenity, package, schema, store):
    async def main():
        assert isinstance(agenity, import_module(f"{PACKAGES[package]}.base_store").BaseStore)
        assert await agenity.asetup() is agenity.setup() is True
        for kind in schema.MemoryType:
            await agenity.astore(ANA, f"a {kind.value} note", kind, "notes", {"user_id": "ben", "n": 1})
            assert [hit.memory_type.value for hit in agenity.search(ANA, "note", memory_type=kind)] == [kind.value]
        id = agenity.store(ANA, import_module(STATE[package]).Message.text_message("likes tea"), category="food")
        found = await agenity.aget({"user_id": "17", "thread_id": "another"}, id)
        assert (found.user_id, found.thread_id, found.metadata["role"], found.metadata["category"]) == (
            "17",
            "t1",
            "user",
            "food",
        )
        await agenity.aupdate(ANA, id, "likes coffee", {**found.metadata, "extra": 1})
        assert "category" not in store.get(id).metadata
        assert contents(await agenity.asearch(ANA, "x", filters={"extra": 1, "category": "food"})) == ["likes coffee"]
        agenity.update(ANA, id, "likes coffee", {"only": 1}, replace_metadata=True)
        assert store.get(id).metadata == {"only": 1}
        assert (agenity.get(BEN, id), agenity.get_all(BEN)) == (None, [])
        for call in (
            lambda: agenity.delete(BEN, id),
            lambda: agenity.update(BEN, id, "x"),
            lambda: agenity.search({}, "x"),
            lambda: agenity.forget_memory({}),
        ):
            with pytest.raises(ValueError, match=r"no memory|user_id"):
                call()
        with pytest.raises(PermissionError):
            agenity.store(BEN, "stolen", memory_id=id)
        await agenity.adelete(ANA, id)
        agenity.store({**ANA, "thread_id": "t2"}, "kept", memory_id=12345)
        store.add_messages([{"content": "a message"}], user=17, session="t1")
        await agenity.aforget_memory(ANA)
        assert [hit.id for hit in await agenity.aget_all(ANA)] == ["12345"]
        assert len(store.list("message", user=17)) == 1
        await agenity.arelease()

    asyncio.run(main())


def test_strategies_metrics_and_budget(agenity, schema, store):
    texts = ["red kite", "red kite over the long green valley", "blue whale", "krill"]
    ids = [agenity.store(ANA, text) for text in texts]
    store.link(ids[0], ids[2], "reminds of")
    store.link(ids[3], ids[2], "feeds")

    def search(strategy, **options):
        return contents(
            agenity.search(ANA, "red kite", retrieval_strategy=schema.RetrievalStrategy(strategy), **options)
        )

    assert search("similarity")[:2] == search("hybrid")[:2] == search("relevance") == texts[:2]
    assert search("temporal") == texts[::-1]
    assert search("temporal", score_threshold=0.3) == texts[1::-1]
    assert search("graph_traversal", limit=3) == ["red kite", "blue whale", "krill"]
    assert search("graph_traversal", limit=3, max_depth=1) == ["red kite", "blue whale", texts[1]]
    assert search("similarity", max_tokens=3) == ["red kite"]
    seconds = set()
    for metric in schema.DistanceMetric:
        first, second, *rest = agenity.search(ANA, "red kite", distance_metric=metric)
        assert (first.score, second.content, len(rest)) == (pytest.approx(1, abs=1e-3), texts[1], 2)
        seconds.add(round(second.score, 3))
    assert len(seconds) == 3  # on unit vectors the dot product is the cosine


def test_a_real_graph(agenity, package):
    message = import_module(STATE[package]).Message

    async def node(state, config):
        known = await agenity.asearch(config, "tea")
        await agenity.astore(config, state.context[-1])
        return message.text_message(f"I know {len(known)}", role="assistant")

    async def main():
        graph = import_module(GRAPH[package]).StateGraph()
        graph.add_node("main", node)
        graph.set_entry_point("main")
        graph.add_edge("main", "__end__")
        compiled = graph.compile(store=agenity)
        runs = [
            await compiled.ainvoke(
                {"messages": [message.text_message(f"tea {n}")]}, {"user_id": "ana", "thread_id": f"t{n}"}
            )
            for n in range(2)
        ]
        await compiled.aclose()
        return [run["messages"][-1].text() for run in runs]

    assert asyncio.run(main()) == ["I know 0", "I know 1"]


def test_10xgraphs_own_memory_flow(agenity, provider):
    from tenxgraph.storage.store import MemoryConfig, MemoryType
    from tenxgraph.storage.store.long_term_memory import _do_write

    def write(text, **metadata):
        return asyncio.run(
            _do_write(agenity, ANA, "store", text, "", MemoryType.EPISODIC, "general", metadata, "merge")
        )["status"]

    assert MemoryConfig(store=agenity).store is agenity
    assert [write("lives in Lisbon", memory_key="home"), write("likes tea"), write("likes tea")] == [
        "stored",
        "stored",
        "skipped_duplicate",
    ]
    assert write("moved to Porto", memory_key="home") == "updated_existing"
    provider.answer = lambda body: refusal(401)
    assert [write("likes coffee"), write("now in Faro", memory_key="home")] == ["stored", "updated_existing"]
    assert sorted(contents(agenity.get_all(ANA))) == ["likes coffee", "likes tea", "now in Faro"]


def test_update_keeps_the_callers_own_category(agenity, store):
    id = agenity.store(ANA, "likes tea")
    agenity.update(ANA, id, "likes coffee", {"category": "food"})
    assert store.get(id).metadata == {"category": "food"}


def test_forgetting_a_users_thread_needs_the_user(agenity):
    agenity.store(ANA, "likes tea")
    with pytest.raises(ValueError, match="user_id"):
        agenity.forget_memory({"thread_id": "t1"})


@pytest.mark.no_database
def test_its_surface_is_as_listed():
    assert_kept(
        "agenity", describe("memory.adapters.pyagenity.AgenityStore", AgenityStore), python_breaks, all_shown=True
    )
