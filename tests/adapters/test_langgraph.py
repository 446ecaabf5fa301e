import asyncio
import json
import random
from typing import TypedDict

import langgraph_sdk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp, get_text_at_path
from langgraph.store.memory import InMemoryStore

from harness.site import eventually
from memory.adapters.langgraph import DjangoStore
from memory.models import Item, Passage, SearchIndex
from memory.models.base import DEFAULT_DEVELOPER
from memory.namespaces import label_for
from memory.services.background import upkeep
from memory.services.indexing import reindex
from memory.testing import FakeEmbedder
from memory.text.json_paths import texts_at
from tests.support.helpers import database_url, expire, sql


def embed(texts):
    return [(vector * len(text)).tolist() for vector, text in zip(FakeEmbedder().embed(texts), texts, strict=True)]


INDEX = {"dims": 256, "embed": embed, "fields": ["text"]}


def keys(items):
    return [item.key for item in items]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_the_in_memory_store(seed):
    chance = random.Random(seed)
    ours, theirs = stores = DjangoStore(index=INDEX), InMemoryStore(index=INDEX)
    labels = ["a", "a_1", "ax1", "a_12", "%", "A", "a b\n", "é"]

    def namespace(shortest=1, extra=()):
        return tuple(
            chance.choices([*labels[: chance.choice([2, 8])], *extra], k=chance.randint(shortest, 3 if shortest else 2))
        )

    def words():
        return " ".join(chance.choices(["oak", "elm", "ash", "fir", "Склад"], k=3))

    def plain(item):
        return item and (item.namespace, item.key, json.dumps(item.value, sort_keys=True))

    for _ in range(250):
        at, key, action = namespace(), chance.choice("xyz"), chance.random()
        if action < 0.4:
            value = {"text": words(), "n": chance.randint(0, 12), "inner": {"flag": chance.random() < 0.5}}
            theirs.delete(at, key)  # it would keep the old vector
            index = chance.choice([None, None, False])
            for store in stores:
                store.put(at, key, value, index=index)
        elif action < 0.5:
            for store in stores:
                store.delete(at, key)
        elif action < 0.6:
            assert plain(ours.get(at, key)) == plain(theirs.get(at, key))
        elif action < 0.7:
            for at in [at for at, items in theirs._data.items() if not items]:
                del theirs._data[at]  # it would go on listing an emptied namespace
            options = {
                "prefix": namespace(0, "*"),
                "suffix": namespace(0, "*")[:1],
                "max_depth": chance.choice([None, 1, 2]),
                "limit": 7,
                "offset": chance.randint(0, 2),
            }
            assert ours.list_namespaces(**options) == theirs.list_namespaces(**options)
        else:
            filters = [None, {"n": {"$gte": 9}}, {"n": {"$ne": 3}, "inner": {"flag": True}}, {"missing": None}]
            prefix, options = (
                namespace(0),
                {"filter": chance.choice(filters), "query": chance.choice([None, words()]), "limit": 500},
            )
            found, expected = (
                {plain(item): item.score for item in store.search(prefix, **options)} for store in stores
            )
            assert found == pytest.approx(expected, abs=1e-4)


VALUES = st.recursive(
    st.none() | st.integers() | st.text("aé", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
)


@given(
    st.dictionaries(st.sampled_from("ab"), VALUES),
    st.sampled_from(["$", "a", "a.b", "a[0]", "a[-1].b", "a[*]", "a.*", "{a,b.a}", "a[*].{a,b}", "a[", "a[x]", "{a"]),
)
def test_field_paths_give_langgraphs_texts(value, path):
    assert sorted(texts_at(value, path)) == sorted(get_text_at_path(value, path))


def test_a_batch_reads_first_and_keeps_the_last_write():
    store = DjangoStore()
    ops = [PutOp(("langgraph",), "k", {"v": 1}), PutOp(["langgraph"], "k", {"v": 2}), GetOp(("langgraph",), "k")]
    assert store.batch(iter(ops)) == [None] * 3
    first = store.get(("langgraph",), "k")
    store.batch(ops[:2])
    again = store.get(("langgraph",), "k")
    assert (again.value, again.created_at) == ({"v": 2}, first.created_at)
    assert again.updated_at > first.updated_at
    with pytest.raises(InvalidNamespaceError):
        store.batch([PutOp(("a.b",), "k", {})])
    assert store.list_namespaces(max_depth=0) == [()]


def test_ranked_pages_are_whole_and_no_vector_goes_stale():
    store = DjangoStore(index={**INDEX, "fields": ["parts[*]"]})
    store.batch(
        [
            PutOp(("n",), f"{n}", {"parts": [f"oak {n} {k}" for k in range(5)]} if n < 25 else {"nul": "\x00"})
            for n in range(30)
        ]
    )
    pages = [store.search(("n",), query="oak", offset=offset) for offset in (0, 10, 20, 27, 30)]
    assert [len(page) for page in pages] == [10, 10, 10, 3, 0]
    assert len({key for page in pages for key in keys(page)}) == 30
    store.put(("n",), "3", {"parts": ["oak 3 0"]}, index=False)
    assert {item.key: item.score for item in store.search(("n",), query="oak 3 0", limit=30)}["3"] is None


@pytest.mark.parametrize(("distance", "expected"), [("l2", -3), ("inner_product", 18), ("cosine", 1)])
def test_scores_are_the_raw_metric(distance, expected):
    store = DjangoStore(index={**INDEX, "distance_type": distance})
    store.put(("n",), "k", {"text": "oak..."})
    assert store.search(("n",), query="oak")[0].score == pytest.approx(expected, rel=1e-3)


def test_the_callers_embedder_is_inline_raises_and_is_left_alone(store):
    def failing(texts):
        raise RuntimeError("quota")

    with pytest.raises(RuntimeError, match="quota"):
        DjangoStore(index={**INDEX, "embed": failing}).put(("n",), "k", {"text": "oak"})
    assert not Item.objects.exists()
    own = DjangoStore(index=INDEX)
    own.put(("n",), "k", {"text": "oak"})
    store.remember("x", user="ana")
    Item.objects.update(value={"text": "elm"})
    assert upkeep.embed_backlog() == {"indexed": 0, "embedded": 0}
    reindex.reindex(DEFAULT_DEVELOPER, force=True)
    assert own.search(("n",), query="elm")[0].score == pytest.approx(1)
    assert Passage.objects.get(kind="item").search_index.state == SearchIndex.State.PRIVATE


def test_our_embedder_hybrid_ranking_and_a_later_own_one(provider):
    store = DjangoStore(hybrid=True)
    for key, note in {"ru": "Склад закрыт в пятницу", "en": "The runners were tired"}.items():
        store.put(("n",), key, {"note": note, "text": note})
    assert "Склад закрыт" in provider.texts[0]
    assert [store.search(("n",), query=query)[0].key for query in ("пятница", "runner")] == ["ru", "en"]
    own = DjangoStore(index=INDEX)
    own.setup()
    assert all(item.score is not None for item in own.search(("n",), query="tired"))


def test_ttl():
    store = DjangoStore(ttl={"default_ttl": 0.4, "sweep_interval_minutes": 0.001})
    store.put(("n",), "brief", {})
    store.put(("kept",), "lasting", {}, ttl=None)
    brief = Item.objects.filter(key="brief")
    first = brief.get()
    assert first.ttl.total_seconds() == 24
    store.get(("n",), "brief", refresh_ttl=False)
    assert brief.get().expires_at == first.expires_at
    assert store.search(("n",))[0].updated_at == first.updated_at == brief.get().updated_at
    assert brief.get().expires_at > first.expires_at
    expire(brief)
    assert (store.get(("n",), "brief"), keys(store.search(())), store.list_namespaces()) == (
        None,
        ["lasting"],
        [("kept",)],
    )
    assert store.sweep_ttl() == 1
    sweeper = store.start_ttl_sweeper()
    expire(Item.objects)
    eventually(lambda: not Item.objects.exists())
    assert store.stop_ttl_sweeper(5) is sweeper.done() is True


def test_it_stands_in_for_the_async_class():
    async def aembed(texts):
        assert asyncio.get_running_loop() is loop
        return embed(texts)

    async def main():
        async with DjangoStore.from_conn_string(database_url(), index={**INDEX, "embed": aembed}) as store:
            await store.setup()
            task = await store.start_ttl_sweeper()
            good, bad = await asyncio.gather(
                store.aput(("n",), "k", {"text": "oak"}),
                store.aput(tuple(f"{n}{random.random()}" * 9 for n in range(99)), "k", {}),
                return_exceptions=True,
            )
            assert (good, await store.sweep_ttl(), await store.stop_ttl_sweeper(), await task) == (None, 0, True, None)
            assert bad is None or isinstance(bad, ValueError)
            return await store.asearch(("n",), query="oak")

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        assert runner.run(main())[0].score == pytest.approx(1)


def test_namespaces_map_to_users(store, configure):
    graph_store, who = DjangoStore(), "ana@example.com"
    graph_store.put(("memories", label_for(who)), "before the setting", {})
    configure(NAMESPACE_USERS=[("memories", "{user}")])
    for user in (who, "ana@example%2Ecom"):
        graph_store.put(("memories", label_for(user), "food"), "k", {})
    assert store.forget(user=who)["item"] == 2
    assert Item.objects.get().user.external_id == "ana@example%2Ecom"


class State(TypedDict):
    n: int


@pytest.mark.system
def test_a_graph_with_parallel_nodes_remembers_across_runs_and_restarts(site):
    builder = StateGraph(State)
    for name in "abc":
        builder.add_node(
            name, lambda state, *, store, name=name: store.put(("runs", name), str(state["n"]), {"text": name})
        )
        builder.add_edge(START, name)
    graph = builder.compile(store=DjangoStore(index=True))
    for n in range(0, 200, 2):
        graph.invoke({"n": n})
        asyncio.run(graph.ainvoke({"n": n + 1}))
    assert sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")[0][0] <= 20
    script = f"""
from memory.adapters.langgraph import DjangoStore
with DjangoStore.from_conn_string({database_url()!r}, index=True) as store:
    store.setup()
    print(len(store.search(("runs",), limit=5000)), store.search(("runs",), query='text b')[0].value["text"])
"""
    assert site.python(script, DATABASE_URL="").split() == ["600", "b"]


@pytest.mark.system
def test_sixty_thousand_concurrent_calls():
    store = DjangoStore()

    def call(n):
        at = ("load", f"{n % 100}")
        if n % 20 == 0:
            return store.asearch(at, limit=1) if n % 40 else store.alist_namespaces(prefix=at)
        return store.aput(at, f"{n % 5000}", {"n": n}) if n % 2 else store.aget(at, f"{n % 5000}")

    async def main():
        return await asyncio.gather(*map(call, range(60_000)))

    assert len(asyncio.run(main())) == 60_000
    assert Item.objects.count() == 2500
    assert sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")[0][0] <= 20


def test_the_real_sdk(api):
    with langgraph_sdk.get_sync_client(url=str(api.base_url), api_key=api.key) as client:
        store = client.store
        store.put_item(["a", "b"], key="k", value={"text": "oak"}, ttl=5)
        store.put_item(["a", "c"], key="k", value={"text": "elm"}, index=False)
        assert (
            store.get_item(["a", "b"], key="k", refresh_ttl=True)["value"] == DjangoStore().get(("a", "b"), "k").value
        )
        assert [item["score"] is None for item in store.search_items(["a"], query="oak")["items"]] == [False, True]
        assert store.search_items(["a"], filter={"text": "elm"})["items"][0]["namespace"] == ["a", "c"]
        assert store.list_namespaces(suffix=["c"]) == {"namespaces": [["a", "c"]]}
        store.delete_item(["a", "b"], key="k")
        assert store.get_item(["a", "b"], key="k") is None


def test_langgraphs_long_query_is_clipped():
    store = DjangoStore(index=True)
    store.put(("a",), "k", {"text": "tea"})
    assert [item.key for item in store.search(("a",), query="tea " * 10_000)] == ["k"]
