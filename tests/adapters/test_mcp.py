import asyncio
import json

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from memory.adapters.tools import NAMES
from tests.support.helpers import contents


async def use(client, foreign):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else json.loads(result.content[0].text)

    tools = (await client.list_tools()).tools
    assert len(tools) == len(NAMES)
    assert not {"user", "agent", "owner"} & {name for tool in tools for name in tool.input_schema["properties"]}
    kept, dropped = [(await call("remember", content=text, user="ben"))["id"] for text in ("likes tea", "likes rain")]
    await call("update", id=kept, content="likes green tea")
    await call("delete", id=dropped)
    assert sorted(contents((await call("search", query="likes"))["results"])) == [
        "everyone likes the bot",
        "likes green tea",
    ]
    assert "likes green tea" in (await client.call_tool("context", {"query": "tea"})).content[0].text
    assert "likes green tea" in (await client.call_tool("profile", {})).content[0].text
    for id in foreign:
        assert "there is no memory" in await call("delete", id=id)
        assert "there is no memory" in await call("update", id=id, content="x")
    await call("edit_block", key="USER", action="append", content="brief answers")
    assert "room for 9,987 more" in await call("edit_block", key="USER", action="append", content="x" * 10_000)
    assert contents((await call("view_blocks"))["blocks"]) == ["brief answers"]


@pytest.fixture
def foreign(store):
    yield [store.remember("ben likes jazz", user="ben").id, store.remember("everyone likes the bot", agent="bot").id]
    assert contents(store.list(user="ben")) == ["ben likes jazz"]
    assert store.history(store.list(user="ana")[0].id)[-1].via == "mcp"


def test_over_stdio(site, foreign):
    arguments = ["mcp", "--user", "ana", "--agent", "bot"]

    async def main():
        async with Client(
            stdio_client(StdioServerParameters(command=str(site.bin / "memoryctl"), args=arguments, env=site.env))
        ) as client:
            await use(client, foreign)

    asyncio.run(main())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http(api, foreign, mode):
    async def main():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {api.key}"}) as http,
            Client(
                streamable_http_client(f"{api.base_url}mcp?user=ana&agent=bot", http_client=http), mode=mode
            ) as client,
        ):
            await use(client, foreign)

    asyncio.run(main())
    assert api.post("/mcp", json={}).status_code == 400


@pytest.mark.parametrize(("module", "extra"), [("mcp", "mcp"), ("langgraph", "langgraph"), ("tenxgraph", "pyagenity")])
def test_a_missing_extra_names_the_install_command(site, module, extra):
    script = f"import sys, memory; memory.connect(); sys.modules[{module!r}] = None; import memory.adapters.{extra}"
    assert f'pip install "django-agent-memory[{extra}]"' in site.python(script, ok=False)
