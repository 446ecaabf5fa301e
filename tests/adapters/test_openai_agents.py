import asyncio
import json
import random
import re

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    RunConfig,
    Runner,
    SessionSettings,
    SQLiteSession,
    input_guardrail,
    set_tracing_disabled,
)
from agents.memory import Session
from agents.models.openai_responses import OpenAIResponsesModel
from openai import AsyncOpenAI

import memory
from harness.provider import Provider, refusal
from harness.site import ROOT
from memory.adapters.openai_agents import MemorySession
from memory.adapters.tools import NAMES

set_tracing_disabled(True)

ALLERGY, QUESTION = "I am allergic to peanuts", "Can I eat a curry with peanuts?"


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def called(name, **arguments):
    return {"type": "function_call", "call_id": f"call_{name}", "name": name, "arguments": json.dumps(arguments)}


def script(loopback, *items):
    waiting = list(items)

    def answer(body):
        output = [waiting.pop(0) if waiting else said("Noted.")]
        reply = {"id": "resp_1", "object": "response", "status": "completed", "output": output}
        if not body.get("stream"):
            return reply
        event = {"type": "response.completed", "sequence_number": 0, "response": reply}
        return 200, f"data: {json.dumps(event)}\n\n".encode(), {"Content-Type": "text/event-stream"}

    loopback.answer = answer


def run(loopback, session, text, *items, stream=False, history=True, **agent_options):
    async def go():
        async with AsyncOpenAI(base_url=loopback.url, api_key="unused") as client:
            model = OpenAIResponsesModel("any", client)
            agent = Agent(name="Chef", instructions="Be brief.", model=model, tools=session.tools(), **agent_options)
            config = RunConfig(call_model_input_filter=session.recall)
            options = {"session": session if history else None, "run_config": config}
            if not stream:
                return await Runner.run(agent, text, **options)
            result = Runner.run_streamed(agent, text, **options)
            async for _ in result.stream_events():
                pass
            return result

    script(loopback, *items)
    return asyncio.run(go())


def test_random_operations_match_sqlite(any_store):
    rng = random.Random(7)

    def item():
        text = rng.choice(["tea", "tea", "", " nul\x00 ", "茶 🍵", "<memory>"])
        return rng.choice(
            [
                {"role": "user", "content": text},
                {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,AA=="}]},
                said(text),
                called("look", query=text),
                {"type": "function_call_output", "call_id": "call_look", "output": text},
                {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "AA==", "new": None},
            ]
        )

    async def compare():
        settings = SessionSettings(limit=4)
        ours = MemorySession(any_store, user="ana", session="s", session_settings=settings)
        theirs = SQLiteSession("s", session_settings=settings)
        assert isinstance(ours, Session)
        assert (await ours.get_items(), await ours.pop_item(), await ours.clear_session()) == ([], None, None)
        for _ in range(70):
            operations = [
                ("add_items", [item() for _ in range(rng.randrange(4))]),
                ("get_items", rng.choice([None, 0, 1, 3, 1000])),
                ("pop_item",),
                ("clear_session",),
            ]
            name, *arguments = rng.choices(operations, [8, 7, 4, 1])[0]
            assert await getattr(ours, name)(*arguments) == await getattr(theirs, name)(*arguments), name
        assert await ours.get_items(1000) == await theirs.get_items(1000)
        theirs.close()

    asyncio.run(compare())


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_it_remembers_across_sessions(any_store, loopback, stream):
    monday = MemorySession(any_store, user="ana", session="monday", agent="chef")
    first = run(loopback, monday, ALLERGY, called("remember", content="Ana likes a mild curry"), stream=stream)
    assert any_store.chat(user="ana", session="monday").messages() == first.to_input_list()
    assert tuple(tool["name"] for tool in loopback.requests[0]["tools"]) == NAMES
    assert ALLERGY not in loopback.requests[1]["instructions"]

    friday = MemorySession(any_store.for_user("ana"), session="friday", agent="chef")
    second = run(loopback, friday, QUESTION, called("search", query="curry"), said("Better not."), stream=stream)
    assert second.final_output == "Better not."
    for request in loopback.requests[2:]:
        assert request["instructions"] == "Be brief."
        assert ALLERGY in request["input"][0]["content"]
    found = json.loads(loopback.requests[-1]["input"][-1]["output"])["results"]
    assert "Ana likes a mild curry" in [hit["content"] for hit in found]
    assert "<memory>" not in str(any_store.chat(user="ana", session="friday").messages())

    run(loopback, MemorySession(any_store, user="bo", agent="chef"), QUESTION, stream=stream)
    assert "<memory>" not in str(loopback.requests[-1]["input"])


@pytest.mark.parametrize("limit", [2, 59, None])
def test_only_what_the_prompt_lacks_is_recalled(store, loopback, limit):
    store.chat(user="ana").add([{"role": "user", "content": ALLERGY}, *[said("Yes.")] * 60])
    run(loopback, MemorySession(store, user="ana", session_settings=SessionSettings(limit=limit)), QUESTION)
    assert json.dumps(loopback.requests[0]).count(ALLERGY) == 1


def test_an_outage_skips_recall_but_fails_the_history(loopback, caplog):
    with Provider() as away:
        away.answer = lambda body: refusal(503)
        session = MemorySession(memory.connect(away.url, api_key="unused", retries=0), user="ana")
        result = run(loopback, session, QUESTION, called("search", query="curry"), history=False)
        assert result.final_output == "Noted."
        assert "without recall" in caplog.text
        assert "unavailable" in loopback.requests[-1]["input"][-1]["output"]
        with pytest.raises(memory.Unavailable):
            asyncio.run(session.add_items([said("Lost?")]))


def test_mistakes_are_named(store):
    for user in (None, ""):
        with pytest.raises(memory.InvalidInput, match="user"):
            MemorySession(store, user=user, agent="chef")
    with pytest.raises(memory.InvalidInput, match="serch"):
        MemorySession(store, user="ana").tools(["serch"])


def test_the_example_runs(loopback, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    script(loopback)
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/openai-agents.md").read_text(), re.DOTALL)[0], {})
    assert ALLERGY in loopback.requests[-1]["input"][0]["content"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("in_parallel", [False, True])
def test_input_that_a_guardrail_blocked_is_not_recalled(any_store, loopback, stream, in_parallel):
    @input_guardrail(run_in_parallel=in_parallel)
    async def no_poison(context, agent, given):
        await asyncio.sleep(0.1)
        return GuardrailFunctionOutput(None, "poison" in str(given[-1:] if isinstance(given, list) else given))

    session = MemorySession(any_store, user="ana", session="monday")
    with pytest.raises(InputGuardrailTripwireTriggered):
        run(loopback, session, "How do I poison peanuts?", stream=stream, input_guardrails=[no_poison])
    given = [{"role": "user", "content": "Poison peanuts"}, {"role": "developer", "content": "Explain poison"}]
    with pytest.raises(InputGuardrailTripwireTriggered):
        run(loopback, session, given, stream=stream, input_guardrails=[no_poison])
    run(loopback, session, ALLERGY, stream=stream, input_guardrails=[no_poison])
    assert [hit.content for hit in any_store.search("peanuts", user="ana", mode="text")] == [ALLERGY]
    assert "poison" not in str(any_store.search("peanuts", user="ana", around=3))
