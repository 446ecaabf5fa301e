"""Every adapter, for many turns, against providers that refuse what the real ones refuse."""

import asyncio
import json
from itertools import pairwise

import agents
import pytest
from agents.memory import OpenAIResponsesCompactionSession
from agents.models.openai_responses import OpenAIResponsesModel
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory

from harness.provider import refusal
from harness.replies import SHAPES, Call, think_and_call
from memory.adapters.langchain import MemoryMiddleware
from memory.adapters.openai_agents import MemorySession
from memory.adapters.pydantic_ai import MemoryCapability
from tests.support.helpers import contents

agents.set_tracing_disabled(True)
THREAD = {"configurable": {"thread_id": "now"}}


def look(at: str) -> str:
    """Looks."""
    return "refund paid"


@pytest.fixture(autouse=True)
def provider_keys(loopback, monkeypatch):
    for name, url in (("OPENAI", loopback.url), ("ANTHROPIC", loopback.url.removesuffix("/v1"))):
        monkeypatch.setenv(f"{name}_BASE_URL", url)
        monkeypatch.setenv(f"{name}_API_KEY", "unused")
    think_and_call(loopback, "look")


def langchain_agent(store, api="openai", more=(), tools=(look,)):
    model = (
        ChatAnthropic(model="any", max_tokens=99, max_retries=0) if api == "anthropic" else ChatOpenAI(max_retries=0)
    )
    middleware = [*more, MemoryMiddleware(store, user="ana")]
    return create_agent(model, tools, system_prompt="Be brief.", middleware=middleware, checkpointer=InMemorySaver())


def langchain(store, api):
    agent = langchain_agent(store, api)
    return lambda text: agent.invoke({"messages": text}, THREAD)


def pydantic_ai(store, api, **options):
    capabilities = [MemoryCapability(store, user="ana", session="now"), *options.pop("capabilities", ())]
    history = []

    async def run(text):
        options.setdefault("tools", [look])
        async with Agent(f"{api}:any", instructions="Be brief.", capabilities=capabilities, **options) as agent:
            history[:] = (await agent.run(text, message_history=history)).all_messages()

    return lambda text: asyncio.run(run(text))


def agents_sdk(store, api, wrap=lambda session, client: session):
    async def run(text):
        async with AsyncOpenAI(max_retries=0) as client:
            session = MemorySession(store, user="ana", session="now")
            model, tools = OpenAIResponsesModel("any", client), [agents.function_tool(look)]
            agent = agents.Agent(name="A", instructions="Be brief.", model=model, tools=tools)
            config = agents.RunConfig(call_model_input_filter=session.recall)
            await agents.Runner.run(agent, text, session=wrap(session, client), run_config=config)

    return lambda text: asyncio.run(run(text))


ADAPTERS = [
    (langchain, "openai"),
    (langchain, "anthropic"),
    (pydantic_ai, "openai-chat"),
    (pydantic_ai, "anthropic"),
    (agents_sdk, "responses"),
]


def sent(request):
    return request.get("messages") or request["input"]


def said(store):
    return contents(store.list("message", user="ana"))


def found(store, word):
    return contents(store.search(word, user="ana", mode="text"))


@pytest.mark.parametrize(("adapter", "api"), ADAPTERS)
def test_nothing_earlier_changes_until_a_source_goes(store, loopback, adapter, api):
    run, facts = adapter(store, api), []
    for n in range(4):
        facts.append(store.remember(f"Is allergic to berry{n}", user="ana"))
        run(f"What can I eat on day {n}?")
    assert all(sent(after)[: len(sent(before))] == sent(before) for before, after in pairwise(loopback.requests))
    last = json.dumps(loopback.requests[-1])
    assert [last.count(f"berry{n}") for n in range(4)] == [1] * 4
    assert last.count('"thinking":') == 7 * (api == "anthropic")
    assert "berry" not in str([loopback.requests[-1].get(key) for key in ("system", "instructions")])
    assert not any("berry" in str(each) for each in sent(loopback.requests[-1]) if each.get("role") != "user")

    store.delete(facts[2].id)
    run("And on day 4?")
    run("And on day 5?")
    last = json.dumps(loopback.requests[-1])
    assert ("berry2" in last, loopback.refused, len(loopback.requests)) == (False, [], 12)
    assert last.count('"thinking":') == (4 + 3) * (api == "anthropic")
    assert len(store.list("message", user="ana")) == 6 * (6 if api == "responses" else 4)


@pytest.mark.parametrize(("adapter", "api"), ADAPTERS)
@pytest.mark.parametrize("steps", [0, 1])
def test_a_failed_run_keeps_its_input_and_its_finished_steps(store, loopback, adapter, api, steps):
    answer = loopback.answer
    loopback.answer = lambda body: refusal(400) if len(loopback.requests) > steps else answer(body)
    run = adapter(store, api)
    with pytest.raises(Exception, match="refused"):
        run("Refund my order")
    assert (said(store).count("Refund my order"), said(store).count("refund paid")) == (1, steps)
    loopback.answer = answer
    run("Are you there?")
    assert loopback.refused == []


def test_a_tool_that_crashes_leaves_a_thread_that_goes_on(store, loopback):
    def look(at: str) -> str:
        """Looks."""
        raise OSError("power cut")

    agent = langchain_agent(store, "anthropic", tools=[look])
    with pytest.raises(OSError, match="power cut"):
        agent.invoke({"messages": "One"}, THREAD)
    think_and_call(loopback)
    agent.invoke({"messages": "Two"}, THREAD)
    assert loopback.refused == []


def test_what_langchain_summarises_is_kept(store, loopback):
    think_and_call(loopback)
    agent = langchain_agent(
        store, more=[SummarizationMiddleware(ChatOpenAI(), trigger=("messages", 2), keep=("messages", 1))]
    )
    for texts in (["Oboe", "Tuba"], ["Harp"], ["Lute"]):
        agent.invoke({"messages": texts}, THREAD)
    assert all(found(store, word) == [word] for word in ("Oboe", "Tuba", "Harp", "Lute"))


def test_what_pydantic_ai_drops_from_its_history_is_kept(store):
    pydantic_ai(store, "openai-chat", capabilities=[ProcessHistory(lambda messages: messages[-2:])])("Oboe")
    assert said(store) == ["Oboe", "", "refund paid", "Noted."]


def test_what_the_agents_sdk_compacts_is_kept(store, loopback):
    answer, compacted = loopback.answer, {"type": "compaction", "id": "cmp_1", "encrypted_content": "AA=="}
    reply = {"id": "r", "object": "response.compaction", "output": [compacted]}
    loopback.answer = lambda body: reply if loopback.paths[-1].endswith("compact") else answer(body)

    def compacting(session, client):
        return OpenAIResponsesCompactionSession("now", session, client=client, should_trigger_compaction=lambda _: True)

    agents_sdk(store, "responses", compacting)("Oboe")
    assert asyncio.run(MemorySession(store, user="ana", session="now").get_items()) == [compacted]
    assert found(store, "Oboe") == ["Oboe"]


@pytest.mark.parametrize("same_id", [False, True])
@pytest.mark.parametrize("earlier", [[], ["Hello"]])
def test_only_the_branch_that_was_kept_is_recalled(store, loopback, same_id, earlier):
    think_and_call(loopback)
    agent = langchain_agent(store)
    for text in earlier:
        agent.invoke({"messages": text}, THREAD)
    agent.invoke({"messages": [HumanMessage("I take 50 mg", id="dose")]}, THREAD)
    states = list(agent.get_state_history(THREAD))
    before = next(state for state in states if "50 mg" not in str(state.values))
    agent.invoke({"messages": [HumanMessage("I take 5 mg", id="dose" if same_id else None)]}, before.config)
    assert found(store, "mg") == ["I take 5 mg"]
    assert found(store, "Hello") == earlier


def test_a_thread_whose_checkpoints_are_gone_keeps_its_memory(store, loopback):
    think_and_call(loopback)
    for text in ("Oboe", "Tuba"):
        langchain_agent(store).invoke({"messages": text}, THREAD)
    assert found(store, "Oboe") == ["Oboe"]


def test_a_sub_agents_prompt_is_not_the_users(store, loopback):
    answer, shape = loopback.answer, SHAPES["completions"]
    loopback.answer = lambda body: answer(body) if body.get("tools") else shape.response(shape.reply(body, "Done.", []))
    inner = Agent("openai-chat:any", capabilities=[MemoryCapability(store, user="ana")])

    async def look(at: str) -> str:
        async with inner:
            return (await inner.run("I am a planner")).output

    pydantic_ai(store, "openai-chat", tools=[look])("One")
    sub_agent = create_agent(ChatOpenAI(), middleware=[MemoryMiddleware(store, user="ana")])

    def look(at: str) -> str:
        """Looks."""
        return sub_agent.invoke({"messages": "I am a planner"})["messages"][-1].text

    langchain_agent(store, tools=[look]).invoke({"messages": "Two"}, THREAD)
    assert (said(store).count("Done."), found(store, "planner")) == (2, [])


def test_state_is_not_the_users_and_a_structured_answer_is_found(store, loopback):
    class Dish(BaseModel):
        name: str

    shape, call = SHAPES["completions"], Call("c", "final_result", '{"name": "moussaka"}')
    loopback.answer = lambda body: shape.response(shape.reply(body, None, [call]))
    agent = Agent("openai-chat:any", output_type=Dish, capabilities=[MemoryCapability(store, user="ana")])

    @agent.state(authority="user")
    def stock() -> str:
        return "I hold 3 aubergines"

    async def run():
        async with agent:
            await agent.run("Dinner?")

    asyncio.run(run())
    assert contents(store.list("message", user="ana"))[0] == "Dinner?"
    assert (len(found(store, "moussaka")), found(store, "aubergines")) == (1, [])
