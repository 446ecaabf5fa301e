import asyncio
import json
import re

import pytest
from pydantic_ai import Agent, ModelMessagesTypeAdapter

import memory
from harness.provider import Provider, refusal
from harness.site import ROOT
from memory.adapters.pydantic_ai import MemoryCapability
from memory.adapters.tools import NAMES
from memory.models import Recall

ALLERGY, QUESTION = "I am allergic to peanuts", "Can I eat a curry with peanuts?"


@pytest.fixture
def model(loopback, monkeypatch):
    """Makes the tool calls in its `script`, and then says "Noted."."""

    def answer(body):
        message = {"role": "assistant", **(loopback.script.pop(0) if loopback.script else {"content": "Noted."})}
        reply = {"id": "1", "created": 1, "model": "any", "object": "chat.completion"}
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        if not body.get("stream"):
            return reply | {"choices": [choice | {"message": message}]}
        chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return 200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(), {"Content-Type": "text/event-stream"}

    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    loopback.script, loopback.answer = [], answer
    return loopback


def called(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": f"call_{name}", "type": "function", "function": function}]}


def agent_on(store, **options):
    capability = MemoryCapability(store, agent="chef", **options)
    return Agent("openai-chat:any", instructions="Be brief.", capabilities=[capability])


def run(agent, text, stream=False, **options):
    async def go():
        async with agent:
            if not stream:
                return await agent.run(text, **options)
            async with agent.run_stream(text, **options) as result:
                await result.get_output()
            return result

    return asyncio.run(go())


def through_json(result):
    """Its own serialisation turns a time in `provider_details` into text."""
    return ModelMessagesTypeAdapter.validate_json(result.all_messages_json())


def instructions(request):
    return "\n".join(message["content"] for message in request["messages"] if message["role"] == "system")


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_it_remembers_across_sessions(any_store, model, stream):
    agent = agent_on(any_store, tools=True)
    model.script = [called("remember", content="Ana likes a mild curry")]
    first = run(agent, ALLERGY, stream, user_id="ana", conversation_id="monday")
    assert any_store.chat(user="ana", session="monday").messages() == through_json(first)
    assert sorted(tool["function"]["name"] for tool in model.requests[0]["tools"]) == sorted(NAMES)

    model.script = [called("search", query="curry")]
    second = run(agent_on(any_store.for_user("ana"), session="friday", tools=["search"]), QUESTION, stream)
    for request in model.requests[2:]:
        assert instructions(request) == "Be brief."
        assert request["messages"][1]["content"].count(ALLERGY) == 1
    assert "mild curry" in model.requests[-1]["messages"][-1]["content"]
    stored = any_store.chat(user="ana", session="friday").messages()
    assert stored == through_json(second)
    assert [message.instructions for message in stored[::2]] == ["Be brief."] * 2
    assert "<memory>" not in str(stored)

    run(agent, QUESTION, stream, user_id="bo")
    assert "allergic" not in str(model.requests[-1]["messages"])


def test_a_history_is_neither_stored_again_nor_recalled(any_store, model):
    agent, chat = agent_on(any_store, user="ana", session="s"), any_store.chat(user="ana", session="s")
    run(agent, ALLERGY)
    result = run(agent, QUESTION, message_history=chat.messages())
    assert chat.messages() == through_json(result)
    assert json.dumps(model.requests[-1]).count(ALLERGY) == 1
    assert "tools" not in model.requests[-1]


def test_runs_at_the_same_time_each_recall_once_for_their_own_user(store, model):
    agent = agent_on(store, user=lambda ctx: ctx.deps, tools=True)
    for user in ("ana", "bo"):
        store.remember(f"{user} is allergic to peanuts", user=user)
    model.script = [called("view_blocks")]

    async def both():
        async with agent:
            await asyncio.gather(*(agent.run(f"{QUESTION} -{user}", deps=user) for user in ("ana", "bo")))

    asyncio.run(both())
    assert (Recall.objects.count(), len(model.requests)) == (2, 3)
    for request in model.requests:
        assert re.findall(r"(\w+) is allergic", str(request["messages"])) == re.findall(r"\? -(\w+)", str(request))


@pytest.mark.parametrize("user", [None, "", lambda ctx: None])
def test_an_unknown_user_is_an_error(store, model, user):
    with pytest.raises(memory.InvalidInput, match="user"):
        run(agent_on(store, user=user, tools=True), ALLERGY)
    assert model.requests == []


def test_a_users_store_serves_no_other_users_run(any_store, model):
    with pytest.raises(memory.Forbidden):
        run(agent_on(any_store.for_user("ana")), QUESTION, user_id="bo")
    assert model.requests == []


def test_an_unknown_tool_is_named(store):
    with pytest.raises(memory.InvalidInput, match="serch"):
        MemoryCapability(store, tools=["serch"])


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_an_outage_skips_recall_but_fails_the_save(model, caplog, stream):
    model.script = [called("search", query="curry")]
    with Provider() as away:
        away.answer = lambda body: refusal(503)
        agent = agent_on(memory.connect(away.url, api_key="unused", retries=0), user="ana", tools=True)
        with pytest.raises(memory.Unavailable):
            run(agent, QUESTION, stream)
    assert "without recall" in caplog.text
    assert "unavailable" in model.requests[1]["messages"][-1]["content"]


def test_the_example_runs(model):
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/pydantic-ai.md").read_text(), re.DOTALL)[0], {})
    assert ALLERGY in json.dumps(model.requests[1])
