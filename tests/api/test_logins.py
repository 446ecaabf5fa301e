"""A host's own logins on the REST API. This module is also the host's URL map."""

import json
import re
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.test import Client
from django.urls import include, path
from drf_spectacular.generators import SchemaGenerator
from rest_framework import serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.decorators import action, api_view
from rest_framework.permissions import IsAdminUser
from rest_framework.response import Response
from rest_framework.routers import DefaultRouter
from rest_framework_simplejwt.tokens import AccessToken

import memory
from memory.api import viewsets
from memory.models import Developer
from tests.api.test_routes import OPEN, routes
from tests.support.helpers import contents, tables_holding
from tests.support.world import populate, recall_and_withdrawal

pytestmark = pytest.mark.urls(__name__)
SESSION = "rest_framework.authentication.SessionAuthentication"
JWT = "rest_framework_simplejwt.authentication.JWTAuthentication"
CSRF_TOKEN = "t" * 32
ANAS, BOTS = "amber-otter", "violet-heron"
FOR_USERS = {"search", "context", "forget", "memories", "messages", "docs", "block", "blocks", "store", "export", "mcp"}
FOR_USERS |= {"recalls", "withdrawals"}
both_logins = pytest.mark.parametrize("how", ["session", "jwt"])


class Topic(serializers.Serializer):
    about = serializers.CharField()


class MyMemories(viewsets.MemoryViewSet):
    def create(self, request, *args, **kwargs):
        response = super().create(request, *args, **kwargs)
        response["X-For"] = self.principal.user
        return response

    @action(["get", "post"], detail=False)
    def topic(self, request):
        if request.method == "GET":
            return Response(contents(self.store.search("food", agent="bot")))
        form = Topic(data=request.data)
        form.is_valid(raise_exception=True)
        return Response(self.store.remember(form.validated_data["about"], agent="bot"))


class StaffDocs(viewsets.DocViewSet):
    permission_classes = [IsAdminUser]


class Gateway(BaseAuthentication):
    """A login with no account behind it."""

    def authenticate(self, request):
        return AnonymousUser(), request.headers["X-Visitor"]


@api_view()
def hosts_view(request, id):
    return Response(memory.connect().for_user(request.user).get(id).content)


router = DefaultRouter()
router.register("memories", MyMemories, basename="memory")
router.register("docs", StaffDocs, basename="doc")
for name in ("Recall", "Message", "User", "Agent", "Session"):
    router.register(name.lower(), getattr(viewsets, f"{name}ViewSet"), basename=name.lower())
urlpatterns = [
    path("api/", include("memory.urls")),
    path("lean/", include("memory.api.urls", namespace="lean")),
    path("router/", include(router.urls)),
    path("host/<id>", hosts_view),
]
host = SimpleNamespace(principal=None)


def principal(request):
    return host.principal(request)


class Caller(Client):
    def __call__(self, method, path, body=None, status=None, **headers):
        url = path if path.startswith("/") else f"/api/{path}"
        data = "" if body is None else json.dumps(body)
        reply = self.generic(method, url, data, "application/json", headers=headers)
        reply.body = reply.getvalue().decode()
        assert status in (None, reply.status_code), (method, path, reply.body)
        return reply

    def tool(self, name, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self("POST", "mcp?agent=bot", call, 200, accept="application/json, text/event-stream").json()["result"]


def sign_in(account, how="jwt"):
    if how == "jwt":
        return Caller(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {AccessToken.for_user(account)}"})
    caller = Caller(enforce_csrf_checks=True, headers={"X-CSRFToken": CSRF_TOKEN})
    caller.force_login(account)
    caller.cookies["csrftoken"] = CSRF_TOKEN
    return caller


@pytest.fixture(autouse=True)
def logins(configure):
    configure(AUTHENTICATION_CLASSES=[SESSION, JWT], NAMESPACE_USERS=[("memories", "{user}")])


@pytest.fixture
def ben(database):
    return User.objects.create_user("ben")


@pytest.fixture
def acts_for(configure):
    def choose(function):
        host.principal = function
        configure(PRINCIPAL=f"{__name__}.principal")

    return choose


@pytest.fixture
def knowledge(store):
    store.save_block("agent", "bot", "NOTES", BOTS)
    return {
        "memories": store.remember(BOTS, agent="bot", key="k").id,
        "docs": store.add_doc(BOTS, BOTS, agent="bot").id,
    }


def exported(caller):
    return [line for line in caller("GET", "export", status=200).body.splitlines() if ANAS in line or BOTS in line]


def test_every_route_needs_a_login_that_holds(ben):
    inactive = User.objects.create_user("gone", is_active=False)
    forged = Caller(headers={"Authorization": "Bearer not.a.token"})
    for caller in (Caller(), forged, sign_in(inactive), sign_in(inactive, "session")):
        for pattern, method in routes():
            reply = caller(method, re.sub(r"<\w+>", "swagger-ui.css", pattern), status=200 if pattern in OPEN else 401)
            assert pattern in OPEN or reply["WWW-Authenticate"] == "Bearer"
    assert forged("GET", "memories").json()["error"]["message"] == "Given token not valid for any token type"


@both_logins
def test_logins_are_opt_in(ben, configure, how):
    configure(AUTHENTICATION_CLASSES=[])
    sign_in(ben, how)("GET", "memories", status=401)


@both_logins
def test_no_route_gives_an_account_what_is_not_its_own(store, ben, knowledge, how):
    ids = populate(store) | recall_and_withdrawal(store) | {"keys": store.keys.create().id}
    caller, owner = sign_in(ben, how), Caller(headers={"X-API-Key": store.keys.create().secret})
    mine, before = store.remember("mine", user=ben).id, exported(owner)
    namespace, block = ["memories", "ana"], "scope=user&owner=ana"
    queries = {"block": f"{block}&key=USER", "blocks": block, "GET store": f"namespace=memories.ana&key={ANAS}"}
    queries |= {"DELETE links": f"target={mine}"} | dict.fromkeys(
        ["export", "mcp", "profile", "chats", "GET chat", "DELETE chat", "recalls", "GET withdrawals"], "user=ana"
    )
    queries |= dict.fromkeys(["GET memories", "GET messages", "GET docs"], "user=ana")
    queries["GET memory-files"] = "user=ana&path=/memories"
    text = {"content": "x", "user": "ana"}
    bodies = {
        "search": {"query": "x", "user": "ana"},
        "context": {"query": "x", "user": "ana"},
        "forget": {"user": "ana"},
        "merge": {"user": str(ben.pk), "into": "ana"},
        "embed": {"text": "x"},
        "memories": text,
        "memories/batch": {"items": [text]},
        "memories/<id>/restore": {"version": 1},
        "memories/<id>/links": {"target": mine},
        "messages": {"user": "ana", "messages": [{"content": "x"}]},
        "chat/messages": {"user": "ana", "items": [{"content": "x"}]},
        "chat/pop": {"user": "ana"},
        "chat/prompt": {"user": "ana"},
        "withdrawals": {"user": "ana", "about": "x"},
        "withdrawals/<id>/undo": {"user": "ana"},
        "docs": {**text, "title": "x"},
        "memory-files": {"user": "ana", "command": "clear"},
        "PATCH block": {"action": "append", "content": "x"},
        "PUT store/items": {"namespace": namespace, "key": ANAS, "value": {}},
        "store/items": {"namespace": namespace, "key": ANAS},
        "store/items/search": {"namespace_prefix": namespace},
        "store/namespaces": {"prefix": namespace},
    }
    for pattern, method in routes():
        parts = pattern.split("/")
        if pattern in OPEN:
            continue
        by_id = parts[0] in FOR_USERS and "<id>" in parts
        if by_id:
            query = queries.get("DELETE links", "") if (method, parts[-1]) == ("DELETE", "links") else ""
        else:
            query = queries.get(f"{method} {parts[0]}") or queries.get(parts[0], "")
        body = bodies.get(f"{method} {pattern}") or bodies.get(pattern, {"content": "x"})
        status = 404 if by_id else 400 if parts[-1] in ("chat", "render", "transitions.stream") else 403
        for known in (ids, ids | knowledge) if by_id else (ids,):
            url = "/".join(known[parts[n - 1]] if part.startswith("<") else part for n, part in enumerate(parts))
            reply = caller(method, f"{url}?{query}", body, status)
            assert ANAS not in reply.body
    caller("POST", "merge", {"user": "ana", "into": str(ben.pk)}, 403)
    assert exported(owner) == before != []


@both_logins
def test_an_account_reaches_its_own_and_no_agents_knowledge(store, ben, knowledge, how):
    ids, caller = populate(store), sign_in(ben, how)
    owner, owners = Caller(headers={"X-API-Key": store.keys.create().secret}), {"agent": "bot", "session": ANAS}
    before = [line for line in exported(owner) if "session" not in json.loads(line).values()]
    mine = caller("POST", "memories", {"content": "mine", "agent": "bot", "key": "k"}, 201).json()["id"]
    caller("POST", "messages", {"messages": [{"content": "mine"}], "agent": "bot"}, 201)
    caller("POST", "docs", {"title": "mine", "content": "mine", "agent": "bot"}, 201)
    store.link(mine, knowledge["memories"], "cites")
    for method, url, body in [
        *[("GET", f"{kind}?agent=bot", None) for kind in ("memories", "messages", "docs")],
        *[("POST", url, {"query": f"mine {ANAS} {BOTS}", "agent": "bot"}) for url in ("search", "context")],
        ("GET", f"memories/{mine}/history", None),
        ("GET", "export", None),
        ("GET", "export?format=csv", None),
    ]:
        text = caller(method, url, body, 200).body
        assert ("mine" in text, ANAS in text, BOTS in text) == (True, False, False), (url, text)
    for method, url, body in [
        ("GET", f"memories/{mine}/links?depth=3", None),
        ("GET", f"messages?session={ANAS}", None),
        ("GET", "memories?all_users=1", None),
        ("POST", "search", {"query": "x", **owners}),
        ("POST", "search", {"query": "x", "all_users": True}),
        ("POST", "context", {"query": "x", **owners}),
        ("POST", "store/items/search", {"namespace_prefix": []}),
        ("POST", "store/namespaces", {}),
        ("GET", "blocks?scope=agent&owner=bot", None),
        ("GET", "block/history?scope=agent&owner=bot&key=NOTES", None),
        *[("POST", "memories", {"content": "mine too", "id": known["memories"]}) for known in (ids, knowledge)],
        ("POST", "messages", {"messages": [{"content": "mine too", "id": ids["messages"]}]}),
        ("POST", "docs", {"title": "t", "content": "mine too", "id": knowledge["docs"]}),
    ]:
        reply = caller(method, url, body)
        assert reply.status_code < 500
        assert not re.search(f"{ANAS} [01]|second {ANAS}|{BOTS}", reply.body), (url, reply.body)
    for target in (ids["memories"], knowledge["memories"]):
        caller("POST", f"memories/{mine}/links", {"target": target}, 404)
        assert caller.tool("update", id=target, content="x")["isError"]
        assert caller.tool("delete", id=target)["isError"]
    for tool in ("search", "context"):
        text = str(caller.tool(tool, query=f"mine {ANAS} {BOTS}"))
        assert ("mine" in text, ANAS in text, BOTS in text) == (True, False, False), text
    assert caller.tool("view_blocks", scope="agent")["isError"]
    caller("POST", "forget", {"agent": "bot"}, 200)
    caller("POST", "forget", {}, 200)
    assert tables_holding("mine") == []
    assert set(before) <= set(exported(owner))


@pytest.mark.parametrize(
    "write",
    [
        lambda me, id: me("POST", "memories", {"content": ANAS}, 201),
        lambda me, id: me("POST", "memories/batch", {"items": [{"content": ANAS, "user": id}]}, 201),
        lambda me, id: me("POST", "messages", {"messages": [{"content": ANAS}], "session": "s"}, 201),
        lambda me, id: me("POST", "docs", {"title": "t", "content": ANAS}, 201),
        lambda me, id: me("PUT", f"block?scope=user&owner={id}&key=k", {"content": ANAS}, 200),
        lambda me, id: me("PATCH", f"block?scope=user&owner={id}&key=k", {"action": "append", "content": ANAS}, 200),
        lambda me, id: me("PUT", "store/items", {"namespace": ["memories", id], "key": ANAS, "value": {}}, 204),
        lambda me, id: me("POST", "/router/memories/topic/", {"about": ANAS}, 200),
        lambda me, id: me.tool("remember", content=ANAS),
        lambda me, id: me.tool("edit_block", key="k", action="append", content=ANAS),
    ],
)
def test_what_an_account_writes_goes_with_it(ben, write):
    caller = sign_in(ben)
    write(caller, str(ben.pk))
    assert exported(caller)
    ben.delete()
    assert tables_holding(ANAS) == []


def test_a_session_needs_the_csrf_token(ben):
    caller = sign_in(ben, "session")
    for pattern, method in routes():
        if method != "GET":
            reply = caller(method, re.sub(r"<\w+>", "x", pattern), {}, 403, x_csrftoken="")
            assert "CSRF" in reply.json()["error"]["message"]
    caller("GET", "memories", status=200, x_csrftoken="")
    caller("POST", "memories", {"content": "x"}, 403, origin="https://elsewhere.example")


def test_keys_work_beside_logins_and_permissions_judge_only_logins(store, ben, configure):
    configure(PERMISSION_CLASSES=["rest_framework.permissions.IsAdminUser"])
    caller, secret = sign_in(ben, "session"), store.keys.create().secret
    caller("GET", "memories", status=403)
    caller("GET", "healthz", status=200)
    Caller()("GET", "memories", status=401)
    for headers in ({"authorization": f"Bearer {secret}"}, {"x_api_key": secret}):
        caller("POST", "users", {}, 201, x_csrftoken="", **headers)
    User.objects.update(is_staff=True, is_superuser=True)
    caller("GET", "memories", status=200)
    caller("GET", "users", status=403)
    caller("GET", "memories", status=401, x_api_key=f"{secret}x")


def test_a_principal_names_the_developer(store, ben, acts_for):
    acts_for(lambda request: memory.Principal(developer="acme", user=request.user))
    caller, elsewhere = sign_in(ben), store.remember("elsewhere", user=ben).id
    caller("POST", "memories", {"content": "at acme"}, 201)
    caller("GET", f"memories/{elsewhere}", status=404)
    assert contents(memory.connect(developer="acme").list(user=ben)) == ["at acme"]
    acts_for(lambda request: memory.Principal(developer="acme"))
    assert len(caller("GET", "users", status=200).json()["items"]) == 1
    for closed in ("keys", "metrics"):
        caller("GET", closed, status=403)
    Developer.objects.filter(name="acme").update(active=False)
    caller("GET", "users", status=403)


@pytest.mark.parametrize("found", [lambda: None, lambda: "ben", lambda: memory.Principal(user=AnonymousUser())])
def test_a_login_with_no_principal_is_refused(ben, acts_for, found):
    acts_for(lambda request: found())
    sign_in(ben)("GET", "memories", status=403)


@pytest.mark.parametrize("agents", [["bot"], "__all__"])
def test_the_knowledge_of_a_principals_agents_is_read_but_never_changed(store, ben, knowledge, acts_for, agents):
    acts_for(lambda request: memory.Principal(user=request.user, agents=agents))
    store.remember(ANAS, agent="other")
    caller, block = sign_in(ben), "block?scope=agent&owner=bot&key=NOTES"
    for url in ("memories?agent=bot", "docs?agent=bot", block):
        assert BOTS in caller("GET", url, status=200).body
    assert BOTS in str(caller.tool("search", query=BOTS))
    assert (ANAS in caller("POST", "search", {"query": ANAS, "agent": "other"}, 200).body) is (agents == "__all__")
    caller("PUT", block, {"content": "x"}, 403)
    caller("PATCH", block, {"action": "append", "content": "x"}, 403)
    caller("DELETE", block, status=403)
    assert caller.tool("edit_block", key="NOTES", action="append", content="x", scope="agent")["isError"]
    for kind, id in knowledge.items():
        caller("PATCH", f"{kind}/{id}", {"content": "x"}, 404)
        caller("DELETE", f"{kind}/{id}", status=404)


@pytest.mark.parametrize("who", [{"user": "ben"}, {}])
def test_a_read_only_principal_changes_nothing(ben, acts_for, who):
    acts_for(lambda request: memory.Principal(**who, read_only=True))
    caller = sign_in(ben)
    for pattern, method in routes():
        if method != "GET" and not pattern.endswith(
            ("search", "context", "prompt", "embed", "spaces", "mcp", "chat", "render")
        ):
            caller(method, re.sub(r"<\w+>", "x", pattern), {}, 403)
    caller("POST", "/router/memories/topic/", {"about": "x"}, 403)
    assert caller.tool("remember", content="x")["isError"]
    caller("POST", "search", {"query": "x", "user": "ben"}, 200)


def test_each_account_has_its_own_retries_and_rate_limit(ben, configure):
    configure(RATE_LIMIT=2)
    body, once = {"messages": [{"content": "hello"}]}, {"idempotency_key": str(uuid4())}
    callers = [sign_in(ben), sign_in(ben, "session"), sign_in(User.objects.create_user("cleo"))]
    first, again, other = (caller("POST", "messages", body, 201, **once).json() for caller in callers)
    assert first == again != other
    assert int(callers[0]("GET", "memories", status=429)["Retry-After"]) <= 60
    callers[2]("GET", "memories", status=200)


def test_logins_with_no_account_do_not_share_a_rate_limit(configure, acts_for):
    configure(RATE_LIMIT=1, AUTHENTICATION_CLASSES=[f"{__name__}.Gateway"])
    acts_for(lambda request: memory.Principal(user=request.auth))
    assert [Caller()("GET", "memories", x_visitor=name).status_code for name in "aba"] == [200, 200, 429]


def test_subclasses_on_a_hosts_router(store, ben, knowledge):
    caller, anas = sign_in(ben, "session"), store.remember("food", user="ana").id
    made = caller("POST", "/router/memories/", {"content": "likes food", "id": "v1.2"}, 201)
    assert made["X-For"] == str(ben.pk)
    assert caller("GET", "/router/memories/v1.2/", status=200).json() == made.json()
    for url in ("memories.json", "memories/v1.2.json", "memories/v1.2/history/", "memories/v1.2/links/", "message/"):
        caller("GET", f"/router/{url}", status=200)
    assert caller("GET", "/router/memories/topic/", status=200).json() == ["likes food"]
    assert contents(caller("POST", "/router/recall/search/", {"query": "x"}, 200).json()["items"]) == ["likes food"]
    caller("GET", f"/router/memories/{anas}/", status=404)
    Caller()("GET", "/router/memories/topic/", status=401)
    owner = Caller(headers={"X-API-Key": store.keys.create().secret})
    for url in ("user/", "user/ana/", "agent/", "session/"):
        caller("GET", f"/router/{url}", status=403)
        owner("GET", f"/router/{url}", status=200)
    caller("GET", "/router/docs/", status=403)
    assert caller("POST", "/router/memories/topic/", {}, 400).json()["error"] == {
        "code": "invalid_input",
        "message": "about: This field is required.",
        "details": [{"field": "about", "message": "This field is required."}],
    }
    assert "/memories/{id}/links/" in SchemaGenerator(patterns=router.urls[:-2]).get_schema(public=True)["paths"]


def test_the_memory_routes_without_juleps(ben):
    caller = sign_in(ben)
    caller("POST", "/lean/memories", {"content": "x"}, 201)
    caller("GET", "/lean/secrets", status=404)
    schema = caller("GET", "/lean/schema", status=200).json()
    assert (schema["servers"], "/search" in schema["paths"]) == ([{"url": "/lean"}], True)
    assert not [url for url in schema["paths"] if re.search("task|secret|/file|tool", url)]


def test_our_errors_in_a_hosts_own_view(store, ben):
    caller = sign_in(ben, "session")
    assert caller("GET", f"/host/{store.remember('mine', user=ben).id}", status=200).json() == "mine"
    assert caller("GET", "/host/nothing", status=404).json()["error"]["code"] == "not_found"
    assert Caller()("GET", "/host/x", status=400).json()["error"]["details"][0]["field"] == "user"
