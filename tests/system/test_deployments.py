"""A host project under the servers that people deploy, with concurrent users who each check every reply."""

import shutil

import httpx
import pytest
from celery import Celery

from harness.site import answers, eventually, free_port
from memory.models import ApiKey
from memory.services import keys
from tests.support.helpers import together
from tests.support.host import Host

pytestmark = pytest.mark.system
SETTINGS = """
POOLED = {"OPTIONS": {"pool": {"min_size": 2, "max_size": 4}}}
POSTGRES.update(POOLED if os.environ.get("POOL") else {"CONN_MAX_AGE": 600})
"""
# As people write it: connected, and used, while the module is imported, which is before the fork.
TURN = """
import memory
store = memory.connect(developer="shop")
store.search("warm", user="nobody")

def turn(user, n):
    store.remember(f"note {n} of {user}", user=user)
    return [row.content for row in (*store.search("note", user=user, limit=99), *store.list(user=user))]
"""
VIEWS = """
from django.http import JsonResponse
from shop.turns import store, turn

async def recall(request, user):
    return JsonResponse([hit.content for hit in await store.asearch("note", user=user, limit=99)], safe=False)

urlpatterns += [
    path("turn/<user>/<n>", lambda request, user, n: JsonResponse(turn(user, n), safe=False)),
    path("recall/<user>", recall),
]
"""
WORKER = """
import os, django, celery
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
django.setup()
from shop.turns import turn
app = celery.Celery(broker=os.environ["REDIS"], backend=os.environ["REDIS"])
app.task(name="turn")(turn)
"""
GUNICORN = ["gunicorn", "shop.wsgi", "--workers", "3", "--bind", "127.0.0.1:{port}"]
SERVERS = {
    "gunicorn": GUNICORN,
    "gunicorn --preload": [*GUNICORN, "--preload"],
    "gunicorn --preload --threads": [*GUNICORN, "--preload", "--threads", "3"],
    "uvicorn": ["uvicorn", "shop.asgi:application", "--workers", "2", "--port", "{port}"],
}
USERS, TURNS = 6, 12


@pytest.fixture
def host(site):
    made = Host(site)
    made.append("shop/settings.py", SETTINGS)
    made.append("shop/turns.py", TURN)
    made.append("shop/urls.py", VIEWS)
    made.append("shop/wsgi.py", "import shop.urls")
    made.append("shop/worker.py", WORKER)
    return made


def check(texts, user, turn):
    assert set(texts) == {f"note {n} of {user}" for n in range(turn + 1)}


@pytest.mark.parametrize("pool", ["", "pool"])
@pytest.mark.parametrize("server", SERVERS)
def test_web_servers(host, site, server, pool):
    port, (program, *arguments) = free_port(), SERVERS[server]
    if server == "uvicorn" and not pool:  # Django asks for no persistent connections under ASGI
        host.append("shop/settings.py", 'POSTGRES["CONN_MAX_AGE"] = 0')
    if server == "uvicorn":  # it imports the URLs inside its event loop
        host.append("shop/asgi.py", "import shop.urls")
    process = site.start(site.bin / program, *(each.format(port=port) for each in arguments), POOL=pool)
    eventually(lambda: process.poll() is not None or answers(f"http://127.0.0.1:{port}/memory/healthz"), 120)
    assert process.poll() is None, process.log.read_text()
    key = keys.issue(ApiKey(developer_id=keys.developer_id("shop")))

    def visit(number):
        user = f"user{number}"
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"X-API-Key": key}, timeout=120) as client:
            for turn in range(TURNS):
                check(client.get(f"/turn/{user}/{turn}").json(), user, turn)
                check(client.get(f"/recall/{user}").json(), user, turn)
                listed = client.get("/memory/memories", params={"user": user}).json()["items"]
                check([row["content"] for row in listed], user, turn)

    together(visit, USERS)
    assert "Traceback" not in process.log.read_text()


@pytest.mark.parametrize("pool", ["", "pool"])
def test_celerys_prefork(host, site, pool):
    port = free_port()
    site.start(shutil.which("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", "")
    redis = f"redis://127.0.0.1:{port}/0"
    arguments = ["-A", "shop.worker", "worker", "--concurrency", "3", "--max-tasks-per-child", "10", "--without-mingle"]
    worker = site.start(site.bin / "celery", *arguments, REDIS=redis, POOL=pool, C_FORCE_ROOT="1")
    eventually(lambda: "[queues]" in worker.log.read_text())
    with Celery(broker=redis, backend=redis, set_as_current=False) as app:
        for turn in range(TURNS):
            results = {f"user{n}": app.send_task("turn", [f"user{n}", turn]) for n in range(USERS)}
            for user, result in results.items():
                check(result.get(120), user, turn)
