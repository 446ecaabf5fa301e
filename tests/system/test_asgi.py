"""A host project under uvicorn."""

import asyncio
import json
import signal

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from harness.site import answers, eventually, free_port
from tests.support.helpers import contents, together
from tests.support.host import Host

pytestmark = pytest.mark.system

VIEW = """
import memory
from django.http import JsonResponse

async def recall(request, user):
    store = await memory.aconnect()
    await store.aremember("likes async views", user=user)
    return JsonResponse({"items": [{"content": hit.content} for hit in await store.asearch("likes", user=user)]})

urlpatterns += [path("recall/<user>", recall)]
"""


@pytest.fixture
def serve(site, api):
    """Points `api` at it."""

    def start(pool=True):
        host, port = Host(site), free_port()
        host.append("shop/settings.py", f'POSTGRES["OPTIONS"] = {{"pool": {pool}}}')
        host.append("shop/urls.py", VIEW)
        server = site.start(site.bin / "uvicorn", "shop.asgi:application", "--port", str(port), "--no-access-log")
        server.url = f"http://127.0.0.1:{port}"
        api.base_url = f"{server.url}/memory"
        eventually(lambda: server.poll() is not None or answers(f"{api.base_url}healthz"))
        assert server.poll() is None, server.log.read_text()
        return server

    return start


def complaints(server):
    server.send_signal(signal.SIGINT)
    server.wait(60)
    return [line for line in server.log.read_text().splitlines() if not line.startswith("INFO:")]


@pytest.mark.parametrize("pool", [True, False])
def test_our_routes_and_the_hosts_async_views_run_side_by_side(serve, api, pool):
    server = serve(pool)

    def visit(n):
        api.post("/memories", json={"content": f"likes {n}", "user": f"u{n}"}).raise_for_status()
        recalled = api.get(f"{server.url}/recall/u{n}").json()["items"]
        found = api.post("/search", json={"query": "likes", "user": f"u{n}"}).json()["items"]
        return sorted(contents(recalled)), sorted(contents(found))

    # More than the pool holds, so a connection that is not given back shows.
    assert together(visit, 10) == [([f"likes {n}", "likes async views"],) * 2 for n in range(10)]
    assert complaints(server) == []


def test_streams_transfers_and_mcp(serve, api, store):
    server = serve()
    task = store.tasks(store.agents.create(name="bot").id).create(name="Task", main=[{"log": "x"}])
    path = f"/executions/{store.executions(task.id).create(input={}).id}"
    with api.stream("GET", f"{path}/status.stream") as stream:
        statuses = (json.loads(line[5:])["status"] for line in stream.iter_lines() if line.startswith("data:"))
        assert next(statuses) == "queued"  # before the stream has ended
        api.put(path, json={"status": "cancelled"}).raise_for_status()
        assert list(statuses) == ["cancelled"]

    async def remember():
        async with (
            httpx2.AsyncClient(headers={"X-API-Key": api.key}) as http,
            Client(streamable_http_client(f"{api.base_url}mcp?user=ana", http_client=http)) as client,
        ):
            return await client.call_tool("remember", {"content": "likes tea"})

    assert not asyncio.run(remember()).is_error
    exported = api.get("/export?user=ana").content
    store.forget(user="ana")
    api.post("/import", files={"file": ("ana.jsonl", exported)}).raise_for_status()
    assert contents(store.list(user="ana")) == ["likes tea"]
    assert complaints(server) == []
