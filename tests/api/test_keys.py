import asyncio
from datetime import UTC, datetime, timedelta
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

import memory
from memory.adapters.langgraph import DjangoStore
from memory.contract.errors import Forbidden, InvalidInput, NotFound
from memory.models import ApiKey, Developer, Item, Memory
from memory.services import keys
from tests.api.test_routes import error
from tests.support.helpers import tables_holding, together


def command(line):
    call_command("memory_key", *line.split(), stdout=(output := StringIO()))
    return output.getvalue().strip()


@pytest.fixture
def using(api):
    """Calls `/keys` and what follows it, with a secret."""

    def call(secret, method="POST", path="", headers=(), **body):
        headers = {"Authorization": f"Bearer {secret}", **dict(headers)}
        return api.request(method, f"/keys{path}", headers=headers, json=body)

    ApiKey.objects.all().delete()
    return call


def test_keys_from_python(store):
    key = store.keys.create(name="phone", user="ana", read_only=True, ttl=timedelta(days=1), rate_limit=5)
    assert (key.name, key.user, key.read_only, key.manage_keys, key.rate_limit) == ("phone", "ana", True, False, 5)
    assert timedelta(hours=23) < key.expires_at - datetime.now(UTC) <= timedelta(days=1)
    assert (tables_holding(key.secret), key.secret in repr(key)) == ([], False)
    plain = asyncio.run(store.keys.acreate())
    assert (plain.user, plain.expires_at, len(store.keys.list())) == (None, None, 2)
    [listed] = store.keys.list(user="ana")
    assert (listed.id, listed.created_at, hasattr(listed, "secret")) == (key.id, key.created_at, False)
    with pytest.raises(NotFound):
        memory.connect(developer="rival").keys.revoke(key.id)
    assert keys.authenticate(key.secret)
    assert store.keys.revoke(key.id).revoked_at == store.keys.revoke(key.id).revoked_at is not None
    assert (keys.authenticate(key.secret), bool(keys.authenticate(plain.secret))) == (None, True)


@pytest.mark.parametrize("fields", [{"ttl": 0}, {"ttl": 1e18}, {"rate_limit": 0}, {"rate_limit": 2**40}, {"user": ""}])
def test_bad_fields(store, fields):
    with pytest.raises(InvalidInput, match=next(iter(fields))):
        store.keys.create(**fields)


def test_a_users_store_has_no_keys(store):
    key, confined = store.keys.create(user="ana"), store.for_user("ana").keys
    for call in (confined.create, confined.list, lambda: confined.revoke(key.id)):
        with pytest.raises(Forbidden):
            call()


def test_the_command(store):
    secret = command("create --developer acme --name ci --user ana --read-only --manage-keys --days 0.5")
    key = keys.authenticate(secret)
    assert timedelta(hours=11) < key.expires_at - datetime.now(UTC) <= timedelta(hours=12)
    listed = f"{key.pk}  {secret[:10]}…  ci, user ana, read-only, manages keys"
    assert (command("list --developer acme"), command("list")) == (listed, "")
    for arguments in (
        f"revoke {key.pk}",
        "revoke",
        "revoke nonsense",
        "create extra",
        "create --days 0",
        "create --days nan",
        "create --developer typo --rate-limit 0",
        "list --developer typo",
    ):
        with pytest.raises(CommandError):
            command(arguments)
    assert not Developer.objects.filter(name="typo").exists()
    command("create --developer acme")
    assert command("list --developer acme --user ana") == listed
    command(f"revoke {key.pk} --developer acme")
    assert keys.authenticate(secret) is None
    assert f"{listed}, revoked\n" in command("list --developer acme")


def test_only_a_manager_uses_the_routes(store, using):
    manager, reader = store.keys.create(manage_keys=True), store.keys.create(manage_keys=True, read_only=True)
    made = using(manager.secret, name="app", user="ana").json()
    for method, path in [("GET", ""), ("GET", f"/{made['id']}"), ("POST", ""), ("POST", f"/{made['id']}/revoke")]:
        error(using(made["secret"], method, path), 403)
        reply = using(reader.secret, method, path)
        assert (reply.status_code, "secret" in reply.text) == (200 if method == "GET" else 403, False)
    error(using(manager.secret, developer="other"), 400)
    assert using(manager.secret, path=f"/{made['id']}/revoke").json()["revoked_at"]
    error(using(made["secret"]), 401)


def test_a_new_key_has_no_more_than_its_maker(store, using):
    maker = store.keys.create(manage_keys=True, user="ana", ttl=3600, rate_limit=50)
    for left_out in ({}, {"ttl_seconds": None, "rate_limit": None}):
        made = store.keys.get(using(maker.secret, **left_out).json()["id"])
        assert (made.user, made.expires_at, made.rate_limit, made.manage_keys) == ("ana", maker.expires_at, 50, False)
    for more in ({"user": "ben"}, {"ttl_seconds": 3601}, {"rate_limit": 51}):
        error(using(maker.secret, **more), 403)
    less = using(maker.secret, ttl_seconds=60, rate_limit=5, manage_keys=True).json()
    error(using(less["secret"], ttl_seconds=120), 403)
    assert [user.external_id for user in store.users.list()] == ["ana"]


def test_a_new_key_cannot_escape_the_sites_rate_limit(store, using, configure):
    configure(RATE_LIMIT=10)
    error(using(store.keys.create(manage_keys=True).secret, rate_limit=11), 403)


def test_a_bound_manager_sees_only_its_users_keys(store, using):
    maker = store.keys.create(manage_keys=True, user="ana")
    for other in (store.keys.create(), store.keys.create(user="ben")):
        error(using(maker.secret, "GET", f"/{other.id}"), 404)
        error(using(maker.secret, path=f"/{other.id}/revoke"), 404)
    assert [key["id"] for key in using(maker.secret, "GET").json()["items"]] == [maker.id]
    error(using(maker.secret, "GET", "?user=ben"), 403)


@pytest.mark.parametrize("end", [lambda store, id: store.keys.revoke(id), lambda store, id: store.forget(user="ana")])
def test_keys_end_with_their_maker(store, using, end):
    maker = store.keys.create(manage_keys=True, user="ana")
    child = using(maker.secret, manage_keys=True).json()["secret"]
    using(child).raise_for_status()
    together(lambda n: using(child) if n else end(store, maker.id), 5)
    assert not ApiKey.objects.filter(revoked_at=None).exists()


def test_a_retry_gives_a_secret_again_only_to_its_maker(store, using):
    strong, weak = store.keys.create(manage_keys=True), store.keys.create(manage_keys=True, ttl=60)
    once = {"Idempotency-Key": str(uuid4())}
    first, again, other = (using(key.secret, headers=once).json() for key in (strong, strong, weak))
    assert first == again
    assert other["expires_at"]
    assert tables_holding(first["secret"]) == []


def test_a_visitors_key_does_not_reach_the_account_that_they_are_merged_into(store):
    key = store.keys.create(user="visitor")
    store.remember("private", user="ana")
    store.users.merge("visitor", into="ana")
    assert keys.authenticate(key.secret) is None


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
