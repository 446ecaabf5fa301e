import json
import re
import uuid

import pytest
from django.db.models.functions import Now

from memory.api.mem0.views import Mem0ViewSet
from memory.julep.api import urls
from memory.models import ApiKey, Developer, Entry
from memory.services import keys
from tests.support.helpers import contents, tables_holding, together
from tests.support.world import populate, recall_and_withdrawal

OPEN = {"healthz", "healthz/live", "schema", "reference", "reference/<name>"}
ANA = {"content": "Ana is allergic to peanuts", "user": "ana"}


def routes():
    return [
        (str(url.pattern), method.upper())
        for url in urls.urlpatterns
        for method in url.callback.actions
        if method != "head" and url.callback.cls is not Mem0ViewSet  # which `test_mem0.py` tries in the same ways
    ]


def error(reply, status):
    assert reply.status_code == status, reply.text
    assert set(reply.json()["error"]) == {"code", "message", "details"}
    return reply.json()["error"]["message"]


def test_the_main_job(api):
    created = api.post("/memories", json={**ANA, "ttl_seconds": 60})
    assert (created.status_code, created.json()["expires_at"][-1]) == (201, "Z")
    path = f"/memories/{created.json()['id']}"
    assert api.get(path).json() == created.json()
    assert len(api.post("/memories/batch", json={"items": [ANA, {**ANA, "content": "cycles"}]}).json()["items"]) == 2
    said = api.post(
        "/messages", json={"user": "ana", "session": "s", "messages": [{"content": "one"}, {"content": "two"}]}
    )
    assert said.json()["items"] == api.get("/messages?user=ana").json()["items"]
    assert api.post("/docs", json={"agent": "bot", "title": "Peanuts", "content": "A legume."}).json()["content"] == [
        "A legume."
    ]
    found = api.post("/search", json={"query": "peanuts", "user": "ana", "agent": "bot", "mode": "text"}).json()
    assert ({hit["kind"] for hit in found["items"]}, found["degraded"]) == ({"memory", "doc"}, False)
    assert api.patch(path, json={"content": "and sesame"}).json()["version"] == 2
    assert [(v["content"], v["via"]) for v in api.get(f"{path}/history").json()["items"]] == [
        (ANA["content"], "rest"),
        ("and sesame", "rest"),
    ]
    assert "and sesame" in api.post("/context", json={"query": "sesame", "user": "ana"}).json()["text"]
    assert api.delete(path).json()["id"] == created.json()["id"]
    error(api.get(path), 404)
    assert api.post("/forget", json={"user": "ana"}).json()["deleted"]["message"] == 2


def test_lists_link_to_the_next_page(api, store):
    store.remember_many([{"content": f"{n}", "user": "a&b", "metadata": {"odd": n % 2}} for n in range(10)])
    page = api.get("/memories", params={"user": "a&b", "limit": 2, "offset": 1, "filter": '{"odd": 1}'}).json()
    following = api.get(page["next"]).json()
    assert (contents(page["items"] + following["items"]), following["next"]) == (["7", "5", "3", "1"], None)


@pytest.mark.parametrize(
    ("method", "path", "body", "message"),
    [
        (
            "POST",
            "/search",
            {"query": "x", "user": "ana", "agent_id": "b"},
            "agent_id: unknown field (did you mean 'agent'?)",
        ),
        ("POST", "/forget", {"user": "ana", "agent_id": "b"}, "agent_id: unknown field"),
        ("POST", "/forget", {}, "name the user"),
        ("POST", "/memories", {**ANA, "developer": "other"}, "developer: unknown field"),
        ("POST", "/memories", [1], "body: must be an object"),
        ("POST", "/memories", b"{nope", "body: is not valid JSON"),
        ("POST", "/memories", b"\xff\xfe\xfd", "body: is not valid JSON"),
        ("POST", "/memories", b"[" * 100_000, "MAX_JSON_DEPTH"),
        ("POST", "/memories", b'{"content": "x", "user": "a", "metadata": {"a": NaN}}', "not a JSON number"),
        ("POST", "/memories", b'{"content": "x", "user": "a", "\\ud83d": 1}', "body: holds a lone surrogate"),
        ("GET", "/memories?usr=ana", None, "usr: unknown field"),
        ("GET", "/memories?user=%00", None, "user: must not contain NUL"),
        ("GET", "/memories?user=%FF", None, "not UTF-8"),
        ("GET", "/memories?user=a&user=b", None, "more than once"),
        ("GET", "/memories?user=a&cursor=x", None, "cursor"),
        ("GET", "/memories/%00", None, "id: must not contain NUL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_requests(api, method, path, body, message):
    content = body if isinstance(body, bytes | None) else json.dumps(body)
    assert message in error(api.request(method, path, content=content), 400)


def test_other_errors_have_the_same_shape(api, configure):
    error(api.get("/memories/"), 404)
    error(api.put("/search"), 405)
    configure(MAX_REQUEST_BYTES=10)
    assert "MAX_REQUEST_BYTES" in error(api.post("/memories", json=ANA), 413)


def test_every_route_needs_a_key(api):
    del api.headers["Authorization"]
    for pattern, method in routes():
        reply = api.request(method, re.sub(r"<\w+>", "swagger-ui.css", pattern))
        assert reply.status_code == (200 if pattern in OPEN else 401), pattern
    assert api.get("/users", headers={"X-API-Key": api.key}).status_code == 200


@pytest.mark.parametrize(
    "end",
    [
        lambda: keys.revoke(ApiKey.objects.all()),
        lambda: ApiKey.objects.update(expires_at=Now()),
        lambda: Developer.objects.update(active=False),
    ],
)
def test_a_key_is_hashed_and_can_end(api, end):
    assert api.get("/developers/me").json()["name"] == "default"
    assert ApiKey.objects.get().last_used_at
    assert tables_holding(api.key) == []
    end()
    error(api.get("/users"), 401)


def test_another_developer_gets_a_404_for_every_object(store, client_for):
    ids = populate(store) | recall_and_withdrawal(store) | {"keys": store.keys.create().id}
    api, rival = client_for(manage_keys=True), client_for("rival", manage_keys=True)
    bodies = {
        "docs": {"title": "t", "content": "c"},
        "search": {"text": "x"},
        "tools": {"name": "t", "type": "function"},
        "tasks": {"name": "t", "main": [{"log": "x"}]},
        "executions": {"input": {}},
        "transitions": {"type": "error", "current": {"workflow": "main", "step": 0}},
        "relations": {"head": "a", "relation": "b", "tail": "c"},
        "links": {"target": ids["memories"]},
        "restore": {"version": 1},
        "secrets": {"name": "a", "value": "b"},
    }
    checked = 0
    for pattern, method in routes():
        parts = pattern.split("/")
        is_upsert = (method, len(parts)) == ("POST", 2)
        if "<" not in pattern or pattern in OPEN or is_upsert or parts[-1] in ("chat", "render", "transitions.stream"):
            continue
        path = "/".join(ids[parts[n - 1]] if part.startswith("<") else part for n, part in enumerate(parts))
        subject = next(part for part in reversed(parts) if not part.startswith("<"))
        body = {"status": "cancelled"} if (method, subject) == ("PUT", "executions") else bodies.get(subject, {})
        options = (
            {"params": body}
            if (method, subject) == ("DELETE", "links")
            else {"json": body if method in ("POST", "PUT") else {}}
        )
        assert rival.request(method, path, **options).status_code == 404, (method, pattern)
        if method == "GET" and "stream" not in pattern:
            assert api.get(path).status_code == 200, pattern
        checked += 1
    assert checked > 60
    assert rival.post(f"/users/{ids['users']}", json={}).status_code == 201
    assert api.get(f"/users/{ids['users']}").json()["external_id"] == "ana"
    for listing in (
        "agents",
        "sessions",
        "usage",
        "jobs",
        "keys?user=ana",
        "memories?all_users=1",
        "messages?user=ana",
        "docs?user=ana",
    ):
        assert rival.get(listing).json()["items"] == []
    assert rival.get("files").json() == rival.get("secrets").json() == []
    error(rival.get("metrics"), 403)


def test_a_read_only_key_changes_nothing(store, client_for):
    store.remember(**ANA)
    reader = client_for(read_only=True, manage_keys=True)
    reads = {"search", "context", "chat/prompt", "embed", "store/items/search", "store/namespaces", "mcp"}
    for pattern, method in routes():
        if method != "GET" and pattern not in reads and not pattern.endswith(("/search", "/chat", "/render")):
            assert reader.request(method, re.sub(r"<\w+>", "x", pattern), json={}).status_code == 403, pattern
    assert len(reader.post("/search", json={"query": "x", "user": "ana"}).json()["items"]) == 1


def test_a_bound_key_reaches_one_user_only(store, client_for, configure):
    configure(NAMESPACE_USERS=[("memories", "{user}")])
    ids = populate(store)
    store.remember("ben's own", user="ben")
    ben = client_for(user_id=store.users.list(external_id="ben")[0].id)
    assert ben.post("/memories/batch", json={"items": [{"content": "mine"}]}).json()["items"][0]["user"] == "ben"
    assert {hit["user"] for hit in ben.post("/search", json={"query": "x"}).json()["items"]} == {"ben"}
    assert ben.put("/block?scope=user&owner=ben&key=k", json={"content": "x"}).status_code == 200
    assert ben.put("/store/items", json={"namespace": ["memories", "ben"], "key": "k", "value": {}}).status_code == 204
    for method, path, body in [
        ("POST", "/search", {"query": "x", "user": "ana"}),
        ("POST", "/search", {"query": "x", "user": "ana", "all_users": True}),
        ("POST", "/memories/batch", {"items": [ANA]}),
        ("POST", "/forget", {"user": "ana"}),
        ("POST", "/store/items/search", {"namespace_prefix": ["memories"]}),
        ("POST", "/store/namespaces", {"prefix": ["memories", "*"]}),
        ("POST", "/mcp?user=ana", {}),
        ("GET", "/export?user=ana", None),
        ("GET", "/block?scope=agent&owner=ben&key=k", None),
        ("GET", "/users", None),
        ("GET", "/secrets", None),
    ]:
        error(ben.request(method, path, json=body), 403)
    for path, body in [
        ("/search", {"query": "x", "all_users": True}),
        ("/memories", {"content": "x", "user": None, "agent": "bot"}),
        ("/memories/batch", {"items": [{"content": "x", "user": None, "agent": "bot"}]}),
        ("/forget", {"agent": "bot", "all_users": True}),
    ]:
        error(ben.post(path, json=body), 400)
    for kind in ("memories", "messages", "docs"):
        error(ben.get(f"/{kind}/{ids[kind]}"), 404)
        error(ben.delete(f"/{kind}/{ids[kind]}"), 404)
    assert ben.post("/forget", json={}).json()["deleted"]["user"] == 1
    error(ben.get("/memories"), 401)


def test_a_rate_limit_is_per_key(api, client_for):
    limited = client_for(rate_limit=3)
    replies = together(lambda n: limited.get("/users"), 6)
    assert sorted(reply.status_code for reply in replies) == [200] * 3 + [429] * 3
    assert 0 < int(limited.get("/users").headers["Retry-After"]) <= 60
    assert api.get("/users").status_code == 200


def test_an_idempotency_key_makes_a_retry_safe(api, store):
    body, headers = {"user": "ana", "messages": [{"content": "amber-otter"}]}, {"Idempotency-Key": str(uuid.uuid4())}
    replies = together(lambda n: api.post("/messages", json=body, headers=headers), 5)
    assert len({(reply.status_code, reply.text) for reply in replies}) == Entry.objects.count() == 1
    assert store.search("amber-otter", user="ana")[0].similarity == pytest.approx(1)
    assert "different request" in error(api.post("/memories", json=ANA, headers=headers), 409)
    store.forget(user="ana")
    assert api.post("/messages", json=body, headers=headers).status_code == 410
    assert tables_holding("amber-otter") == []


def test_the_reference_needs_no_other_host(api):
    page = api.get("/reference")
    for asset in re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.text):
        assert api.get(asset).status_code == 200
    schema = api.get("/schema").json()
    assert schema["servers"] == [{"url": "/api/v1"}]
    assert "ttl_seconds" in schema["components"]["schemas"]["OneMemory"]["properties"]


def test_the_references_prefilled_requests_succeed(client_for, store):
    api, ids = client_for(manage_keys=True), populate(store, user="ben")
    store.remember("likes tea", user="visitor-17")
    paths = api.get("/schema").json()["paths"]
    requests = [(method, path, operation) for path, methods in paths.items() for method, operation in methods.items()]
    ids |= {"sessions": store.sessions.create(situation="").id}
    failed = []
    for method, path, operation in sorted(
        requests, key=lambda each: ["put", "post", "patch", "get", "delete"].index(each[0])
    ):
        body = operation.get("requestBody", {}).get("content", {}).get("application/json")
        needs_more = (body is None and ("{" in path or method == "post")) or "THE-ID" in str(body) or path == "/mcp"
        if (
            needs_more
            or (method, path.count("{")) in (("put", 1), ("post", 2))
            or (path.endswith("{id}") and method == "post")
        ):
            assert body is None or "example" in body or path == "/mcp", path
            continue
        url = re.sub(r"(\w+)/{\w+}", lambda found: f"{found[1]}/{ids[found[1]]}", path)
        if path.endswith("/transitions"):
            url = f"/executions/{store.executions(ids['tasks']).create(input={}).id}/transitions"
        query = {
            each["name"]: each["examples"]["Example"]["value"]
            for each in operation.get("parameters", [])
            if "examples" in each
        }
        reply = api.request(method, url, params=query, json=body and body["example"])
        failed += [(method, path, reply.text)] if reply.status_code >= 300 else []
    assert failed == []


def test_metrics(api, store):
    store.remember("waiting", user="ana", wait=False)
    api.post("/search", json={"query": "x", "user": "ana"})
    text = api.get("/metrics").text
    assert "memory_backlog_passages 1.0" in text
    for name in (
        'request_seconds_count{method="POST",route="api/v1/search"',
        "backlog_age",
        "degraded_searches",
        "cache_lookups",
    ):
        assert f"memory_{name}" in text


@pytest.mark.parametrize("id", ["notes/1", "batch", ".."])
def test_an_id_that_no_url_reaches_is_refused(api, id):
    assert "no URL could reach" in error(api.post("/memories/batch", json={"items": [{**ANA, "id": id}]}), 400)


def test_a_user_is_reached_by_id_and_else_by_name(api, store, client_for):
    store.add_doc("Diet", "No peanuts", user="ana")
    ana = api.get("/users/ana").json()
    assert [doc["kind"] for doc in api.get("/users/ana/docs").json()["items"]] == ["doc"]
    store.remember("named like her id", user=ana["id"])
    assert api.get(f"/users/{ana['id']}").json() == ana
    assert client_for("other").get("/users/ana").status_code == 404
