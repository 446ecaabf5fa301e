"""What one person teaches an agent for everyone."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import memory
from tests.support.helpers import contents

FACT = "Deploys are frozen on Fridays"


@pytest.fixture
def shared(store):
    return store.for_user("ana", share=True).remember(FACT, agent="bot", shared=True)


def test_it_reaches_the_others_and_shows_who_added_it(any_store, shared):
    ana, ben = any_store.for_user("ana", share=True), any_store.for_user("ben", share=True)
    ana.remember("Deploys scare me", agent="bot")
    assert [(hit.content, hit.added_by) for hit in ben.search("deploys", agent="bot")] == [(FACT, "ana")]
    assert (shared.user, ben.list(agent="bot")[0].added_by) == (None, "ana")
    for change in (ben.delete, ben.withdraw, lambda id: ben.update(id, content="No")):
        with pytest.raises(memory.NotFound):
            change(shared.id)
    [hidden] = ana.withdraw(about="frozen on Fridays")
    assert ben.list(agent="bot") == []
    ana.withdrawals.undo(hidden.withdrawal)
    ana.update(shared.id, content="Deploys are frozen")
    any_store.for_user("ana").delete(shared.id)
    assert ben.list(agent="bot") == []


def test_it_takes_the_right_and_only_adds(any_store, shared):
    for refused in (
        lambda: any_store.for_user("ana").remember("x", agent="bot", shared=True),
        lambda: any_store.for_user("ana", agents=["other"], share=True).remember("x", agent="bot", shared=True),
        lambda: any_store.for_user("ana").for_user("ana", share=True).remember("x", agent="bot", shared=True),
        lambda: any_store.for_user("ana").update(shared.id, content="x"),
        lambda: any_store.for_user("ana", share=True).update(shared.id, pinned=True),
    ):
        with pytest.raises(memory.Forbidden):
            refused()
    for more in ({"key": "k"}, {"id": shared.id}, {"supersedes": shared.id}, {"pinned": True}, {"session": "s"}):
        with pytest.raises(memory.InvalidInput):
            any_store.for_user("ana", share=True).remember("x", agent="bot", shared=True, **more)


def test_it_follows_them_through_a_merge_and_an_export_and_is_forgotten_with_them(store, shared, tmp_path):
    store.users.merge("ana", into="anna")
    memory.export_data(store, tmp_path / "anna.jsonl", user="anna")
    assert store.forget(user="anna")["memory"] == 1
    assert store.search("deploys", user="ben", agent="bot") == []
    memory.import_data(store, tmp_path / "anna.jsonl")
    assert [fact.added_by for fact in store.list(agent="bot")] == ["anna"]


@pytest.mark.parametrize("share", [True, False])
def test_the_tool_offers_to_share_only_if_the_key_may(store, api, share):
    key = store.keys.create(user="ana", agents=["bot"], share=share).secret

    async def main():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http,
            Client(streamable_http_client(f"{api.base_url}mcp?agent=bot", http_client=http)) as client,
        ):
            [tool] = (each for each in (await client.list_tools()).tools if each.name == "remember")
            assert ("share" in tool.input_schema["properties"]) is share
            await client.call_tool("remember", {"content": "Likes tea"})
            await client.call_tool("remember", {"content": FACT, "share": True})

    asyncio.run(main())
    assert contents(store.list(user="ben", agent="bot")) == [FACT] * share
