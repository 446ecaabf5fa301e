"""mem0's routes, as its clients call them. tests/system/test_mem0_clients.py runs the clients themselves."""

import re

import pytest

from memory.api import urls
from memory.api.mem0.views import Mem0ViewSet

ALLERGY, CELLO = "I'm allergic to peanuts.", "I teach the cello."


class Client:
    def __init__(self, api):
        self.api = api
        api.headers["Authorization"] = f"Token {api.key}"

    def call(self, method, path, status=200, **options):
        reply = self.api.request(method, f"/mem0/{path}", **options)
        assert reply.status_code == status, reply.text
        return reply.json()

    def add(self, *texts, status=200, **fields):
        messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
        return self.call("POST", "v3/memories/add/", status, json={"messages": messages, **fields})

    def texts(self, filters):
        return sorted(
            each["memory"] for each in self.call("POST", "v3/memories/", json={"filters": filters})["results"]
        )

    def search(self, query, **filters):
        return self.call("POST", "v3/memories/search/", json={"query": query, "filters": filters})["results"]


@pytest.fixture
def mem0(api):
    return Client(api)


@pytest.fixture
def filled(mem0):
    mem0.add("a", user_id="ana", infer=False, metadata={"tags": ["x"], "n": 1}, timestamp=1_600_000_000)
    mem0.add("b", user_id="ana", agent_id="bot", run_id="r", app_id="shop", infer=False, expiration_date="2900-01-02")
    mem0.add("c", user_id="ben", agent_id="bot", infer=False, metadata={"note": "likes tea"})
    mem0.add("d", agent_id="bot", infer=False)
    mem0.add("e", filters={"run_id": "visit"}, infer=False)


def test_statements_are_the_memories_and_a_request_finds_what_it_needs(mem0, store, real_model):
    added = mem0.add(f"{ALLERGY} How do tides work?", "By the moon.", CELLO, user_id="ana")["results"]
    assert [each["memory"] for each in added] == [ALLERGY, CELLO]
    [hit, *_] = mem0.search("What should I cook tonight?", user_id="ana")
    assert (hit["id"], hit["run_id"], 0 < hit["score"] <= 1) == (added[0]["id"], None, True)
    assert mem0.texts({"user_id": "ana", "categories": {"in": hit["categories"]}}) == [ALLERGY]
    assert mem0.texts({"user_id": "ana", "memory_ids": {"in": [hit["id"]]}}) == [ALLERGY]
    assert mem0.search("peanuts", user_id="ben") == []

    mem0.add(f"{ALLERGY} How do tides work?", "By the moon.", CELLO, "Nice.", user_id="ana")
    assert len(store.list("message", user="ana")) == 4
    mem0.add(CELLO, user_id="ana", run_id="later")
    assert mem0.texts({"user_id": "ana"}) == [CELLO, ALLERGY]

    path = f"v1/memories/{hit['id']}/"
    assert mem0.call("PUT", path, json={"text": "Is allergic to sesame"})["id"] == hit["id"]
    history = mem0.call("GET", f"{path}history/")
    assert [(each["event"], each["old_memory"]) for each in history] == [("ADD", None), ("UPDATE", ALLERGY)]
    mem0.call("DELETE", f"v1/memories/{added[1]['id']}/")
    assert mem0.texts({"user_id": "ana"}) == ["Is allergic to sesame"]
    assert not {"peanuts.", "cello."} & set(
        store.context("peanuts or cello?", user="ana", min_relevance=0).text.split()
    )
    store.delete(hit["id"])
    mem0.call("GET", path, 404)


def test_filters(mem0, filled):
    ana = {"user_id": "ana"}
    for filters, expected in [
        (ana, "ab"),
        ({"agent_id": "bot"}, "d"),
        ({"agent_id": "bot", "user_id": "*"}, "bc"),
        ({"AND": [ana, {"agent_id": "bot"}]}, "b"),
        ({"OR": [ana, {"agent_id": "bot"}]}, "abd"),
        ({"OR": [ana, {"keywords": {"contains": "c"}}]}, "ab"),
        ({"user_id": {"in": ["ana", "ben"]}, "NOT": [{"run_id": "r"}]}, "ac"),
        (ana | {"agent_id": {"ne": "bot"}}, "a"),
        (ana | {"app_id": {"ne": "shop"}}, "a"),
        (ana | {"app_id": "shop", "run_id": "*"}, "b"),
        ({"run_id": "r"}, ""),
        ({"run_id": "visit"}, "e"),
        (ana | {"metadata": {"n": 1, "tags": {"contains": "x"}}}, "a"),
        (ana | {"metadata": {"n": {"ne": 1}}}, "b"),
        ({"user_id": "ben", "metadata": {"note": {"contains": "tea"}}}, "c"),
        (ana | {"timestamp": "2020-09-13", "created_at": {"gte": "2021-01-01"}}, "a"),
        (ana | {"expiration_date": "2900-01-02"}, "b"),
        (ana | {"expiration_date": {"ne": "2900-01-02"}}, "a"),
    ]:
        assert "".join(mem0.texts(filters)) == expected, filters
    for filters in ({}, {"app_id": "shop"}, {"NOT": [ana]}, {"user_id": None}, {"user_id": {}}, ana | {"colour": 1}):
        assert mem0.call("POST", "v3/memories/", 400, json={"filters": filters})["detail"]
    page = mem0.call("POST", "v3/memories/?page=2&page_size=1", json={"filters": ana, "fields": ["memory"]})
    assert (page["count"], page["next"], set(page["results"][0])) == (2, None, {"id", "memory"})


def test_a_delete_reaches_no_more_than_it_names(mem0, filled):
    for query in ("", "filters={'user_id': 'ana'}", "user_id=*", "user_id=", "agent_id=bot", "run_id=r", "app_id=shop"):
        assert mem0.call("DELETE", f"v1/memories/?{query}", 400)["detail"]
    for entity in ("agent/bot", "run/r", "app/shop"):
        mem0.call("DELETE", f"v2/entities/{entity}/", 400)
    ids = [
        {"memory_id": each["id"]}
        for each in mem0.call("POST", "v3/memories/", json={"filters": {"user_id": "ana"}})["results"]
    ]
    mem0.call("DELETE", "v1/batch/", 404, json={"memories": [*ids, {"memory_id": "none"}]})
    assert mem0.texts({"user_id": "*"}) == ["a", "b", "c"]
    mem0.call("DELETE", "v1/memories/?user_id=ana&app_id=shop")
    assert mem0.texts({"user_id": "*"}) == ["a", "c"]
    for entity in mem0.call("GET", "v1/entities/")["results"]:
        mem0.call("DELETE", f"v2/entities/{entity['type']}/{entity['name']}/")
    assert mem0.call("GET", "v1/entities/")["count"] == 0


def test_a_bound_key_reaches_only_its_user(mem0, filled, store, client_for):
    [bens], bound = store.list(user="ben"), Client(client_for(user_id=store.users.list(external_id="ana")[0].id))
    assert bound.texts({"OR": [{"user_id": "*"}, {"agent_id": "bot"}, {"run_id": "visit"}]}) == ["a", "b"]
    bound.call("POST", "v3/memories/", 403, json={"filters": {"user_id": "ben"}})
    for method, path in (("GET", ""), ("GET", "history/"), ("DELETE", "")):
        bound.call(method, f"v1/memories/{bens.id}/{path}", 404)
    for path in ("v1/memories/?user_id=ben", "v2/entities/user/ben/", "v2/entities/agent/bot/"):
        bound.call("DELETE", path, 403)
    bound.add("x", user_id="ben", status=403)
    assert [each["name"] for each in bound.call("GET", "v1/entities/")["results"]] == ["ana"]


def test_what_is_not_supported_says_so(mem0):
    assert "custom_instructions" in mem0.add("x", user_id="ana", custom_instructions="Only food", status=400)["detail"]
    assert "user_id" in mem0.add(ALLERGY, agent_id="bot", status=400)["detail"]
    assert "does not support" in mem0.call("POST", "v1/feedback/", 400, json={})["detail"]


def test_every_route_needs_a_key_and_keeps_to_its_rights(store, client_for):
    fact = store.remember("likes tea", user="ana")
    nobody, reader, rival = client_for(), client_for(read_only=True), client_for("rival")
    del nobody.headers["Authorization"]
    own = [url for url in urls.urlpatterns if url.callback.cls is Mem0ViewSet and "rest>" not in str(url.pattern)]
    for url in own:
        path = re.sub("<.*>", "2/entities/user/ana", str(url.pattern).replace("<id>", fact.id))
        for method in url.callback.actions.keys() - {"head"}:
            assert nobody.request(method, path).status_code == 401, path
            if method != "get" and not path.endswith(("v3/memories/", "search/")):
                assert reader.request(method, path, json={}).status_code == 403, path
            if fact.id in path:
                assert rival.request(method, path, json={"text": "x"}).status_code == 404, path
    assert (len(own) > 5, store.get(fact.id)) == (True, fact)


def test_the_reranker_orders_a_search(mem0, configure):
    for text in ("green tea, green tea", "a green tea", "tea"):
        mem0.add(text, user_id="ana", infer=False)
    configure(RERANKER="tests.search.test_ranking.shortest_first")
    assert mem0.search("green tea", user_id="ana")[0]["memory"] == "tea"
