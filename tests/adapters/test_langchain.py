import asyncio
import json
import re
from dataclasses import dataclass
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_core.messages import SystemMessage
from langchain_core.tools import create_retriever_tool, tool
from langchain_openai import ChatOpenAI
from langchain_tests.integration_tests import RetrieversIntegrationTests
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from harness.provider import refusal
from harness.site import ROOT
from memory.adapters.langchain import MemoryMiddleware, MemoryRetriever
from memory.contract import operations
from memory.contract.errors import Forbidden, InvalidInput, Unavailable

THREAD = {"configurable": {"thread_id": "t1"}}
ANA = {"user_id": "ana"}


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": f"call_{uuid4().hex}", "type": "function", "function": function}]}


@pytest.fixture
def script(loopback):
    """The model's next replies. After them it says "Noted."."""
    replies = []

    def answer(body):
        reply = replies.pop(0) if replies else {"content": "Noted."}
        if isinstance(reply, tuple):
            return reply
        message, head = {"role": "assistant", **reply}, {"id": uuid4().hex, "model": "scripted"}
        if not body.get("stream"):
            return {**head, "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        chunk = json.dumps({**head, "choices": [{"index": 0, "delta": message, "finish_reason": "stop"}]})
        return 200, f"data: {chunk}\n\ndata: [DONE]\n\n".encode(), {"Content-Type": "text/event-stream"}

    loopback.answer = answer
    return replies


@pytest.fixture
def model(loopback, script):
    return ChatOpenAI(model="scripted", base_url=loopback.url, api_key="unused", max_retries=0)


def run(agent, how, text, config=None, context=ANA):
    given = ({"messages": text}, config)

    async def streamed():
        return [each async for each in agent.astream(*given, context=context, stream_mode="messages")]

    if how == "stream":
        return list(agent.stream(*given, context=context, stream_mode="messages"))
    if how == "invoke":
        return agent.invoke(*given, context=context)
    return asyncio.run(streamed() if how == "astream" else agent.ainvoke(*given, context=context))


def said(store, session="t1"):
    return [message.text for message in store.chat(user="ana", session=session).messages()]


def prompt(loopback):
    return json.dumps(loopback.requests[-1]["messages"])


@pytest.mark.parametrize("how", ["invoke", "ainvoke", "stream", "astream"])
def test_it_remembers_across_sessions(any_store, model, script, loopback, how):
    saver = InMemorySaver()
    middleware = [MemoryMiddleware(any_store, tools=True, agent="cook")]
    agent = create_agent(model, system_prompt="Be brief.", middleware=middleware, checkpointer=saver)
    script.append(call("remember", content="Ana is allergic to peanuts"))
    run(agent, how, "Peanuts gave me a rash in Lisbon.", THREAD)
    stored = any_store.chat(user="ana", session="t1").messages()
    assert [message.type for message in stored] == ["human", "ai", "tool", "ai"]
    assert stored == agent.get_state(THREAD).values["messages"]
    assert bool(loopback.requests[0].get("stream")) == ("stream" in how)

    second = {"configurable": {"thread_id": "t2"}}
    run(agent, how, "Did peanuts give me a rash?", second)
    system, asked = (message["content"] for message in loopback.requests[-1]["messages"])
    assert system == "Be brief."
    assert "allergic to peanuts" in asked
    assert "Lisbon" in asked
    assert said(any_store, "t2") == ["Did peanuts give me a rash?", "Noted."]
    assert "allergic" not in str(list(saver.list(second)))

    run(agent, how, "Did peanuts give me a rash?", {"configurable": {"thread_id": "t3"}}, {"user_id": "bo"})
    assert not re.search("allergic|Lisbon", prompt(loopback))


def test_a_checkpoint_is_not_stored_again(any_store, model, script):
    agent = create_agent(model, middleware=[MemoryMiddleware(any_store)], checkpointer=InMemorySaver())
    run(agent, "invoke", "One", THREAD)
    run(agent, "invoke", "Two", THREAD)
    assert said(any_store) == ["One", "Noted.", "Two", "Noted."]
    script.append(refusal(400))
    with pytest.raises(Exception, match="refused"):
        run(agent, "invoke", "Unanswered", THREAD)
    any_store.forget(user="ana")
    run(agent, "invoke", "Three", THREAD)
    assert said(any_store) == ["Three", "Noted."]


def test_history_that_the_caller_sends_and_summaries_are_not_stored(store, model):
    summary = SummarizationMiddleware(model, trigger=("messages", 3), keep=("messages", 1))
    agent = create_agent(model, middleware=[summary, MemoryMiddleware(store, session="t1")])
    result = run(agent, "invoke", [("user", "One"), ("ai", "Yes"), ("system", "Be kind"), ("user", "Two")])
    assert "summary" in result["messages"][0].text
    assert set(result) == {"messages"}
    assert said(store) == ["Two", "Noted."]


def test_an_interrupted_run_is_stored_whole(store, model, script):
    middleware = [MemoryMiddleware(store, tools=["remember"]), HumanInTheLoopMiddleware({"remember": True})]
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    script.append(call("remember", content="Likes tea"))
    run(agent, "invoke", "I like tea", THREAD)
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD, context=ANA)
    assert said(store)[::3] == ["I like tea", "Noted."]


def test_the_owner(any_store, model, loopback):
    @dataclass
    class Visit:
        customer: str | None

    any_store.remember("Ana likes tea", user="ana")
    system = SystemMessage([{"type": "text", "text": "Be brief."}])
    by_function = MemoryMiddleware(any_store, user=lambda visit: visit.customer)
    for middleware, context in [
        (by_function, Visit("ana")),
        (MemoryMiddleware(any_store, user="ana"), None),
        (MemoryMiddleware(any_store.for_user("ana")), None),
    ]:
        run(create_agent(model, system_prompt=system, middleware=[middleware]), "invoke", "Tea?", context=context)
        assert "likes tea" in prompt(loopback)
    for middleware, context, error in [
        (by_function, Visit(None), InvalidInput),
        (MemoryMiddleware(any_store, agent="cook"), None, InvalidInput),
        (MemoryMiddleware(any_store, agent="cook"), {"user_id": ""}, InvalidInput),
        (MemoryMiddleware(any_store.for_user("bo")), ANA, Forbidden),
    ]:
        with pytest.raises(error):
            run(create_agent(model, middleware=[middleware]), "invoke", "Tea?", context=context)
    assert len(loopback.requests) == 3
    assert len(any_store.list("message", user="ana")) == 6


def test_a_tools_mistakes_are_the_models_to_read(store, model, script):
    script += [call("delete", id="nothing"), call("search", query="tea", limit=0)]
    run(create_agent(model, middleware=[MemoryMiddleware(store, tools=True)]), "invoke", "Hi", THREAD)
    assert "there is no memory" in said(store)[2]
    assert "limit" in said(store)[4]


@pytest.mark.parametrize("options", [{"tools": ["serch"]}, {"tools": "search"}, {"min_relevanse": 1}])
def test_unknown_options(store, options):
    with pytest.raises(InvalidInput):
        MemoryMiddleware(store, **options)


@pytest.mark.parametrize("how", ["invoke", "ainvoke"])
def test_outages(any_store, model, loopback, monkeypatch, caplog, how):
    def away_for(failing):
        call = any_store._transport.call

        def away(operation, arguments):
            if operation is failing:
                raise Unavailable("the database is away")
            return call(operation, arguments)

        return away

    agent = create_agent(model, middleware=[MemoryMiddleware(any_store)], checkpointer=InMemorySaver())
    monkeypatch.setattr(any_store._transport, "call", away_for(operations.CHAT_PROMPT))
    run(agent, how, "One", THREAD)
    assert "without recall" in caplog.text
    with monkeypatch.context() as patch:
        patch.setattr(any_store._transport, "call", away_for(operations.ADD_TO_CHAT))
        with pytest.raises(Unavailable):
            run(agent, how, "Two", THREAD)
    agent.invoke(None, THREAD, context=ANA)
    assert said(any_store) == ["One", "Noted.", "Two", "Noted."]
    assert len(loopback.requests) == 2


def test_the_page(script, loopback, monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.setenv(name, loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    scope = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/langchain.md").read_text(), re.DOTALL)[0], scope)
    assert "allergic" in prompt(loopback)
    assert "allergic" in scope["documents"][0].page_content


def test_a_retrievers_documents(any_store):
    saved = any_store.remember("Likes tea", user="ana", metadata={"kind": "drink"})
    any_store.remember("Likes tea too", user="bo")
    retriever = MemoryRetriever(store=any_store.for_user("ana"))
    [found] = retriever.invoke("tea")
    assert (found.id, found.metadata["kind"], found.metadata["metadata"]) == (saved.id, "memory", {"kind": "drink"})
    assert retriever.invoke("tea", kinds=["doc"]) == []


@pytest.mark.parametrize("how", ["invoke", "ainvoke"])
def test_what_a_retriever_gave_a_tool_goes_with_its_source(any_store, model, script, how):
    @tool
    def weather() -> str:
        """Today's weather."""
        return "Drizzle in Porto"

    saved = any_store.remember("The locker code is quokka", user="ana")
    look_up = create_retriever_tool(MemoryRetriever(store=any_store, user="ana"), "look_up", "Finds notes.")
    script += [call("look_up", query="locker"), call("weather")]
    run(create_agent(model, [look_up, weather], middleware=[MemoryMiddleware(any_store)]), how, "Hi", THREAD)
    assert "The locker code is quokka" in said(any_store)[2]

    any_store.delete(saved.id)
    assert any_store.search("quokka", user="ana", mode="text") == []
    assert [hit.content for hit in any_store.search("drizzle", user="ana", mode="text")] == ["Drizzle in Porto"]


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = MemoryRetriever
    retriever_query_example = "tea"

    @pytest.fixture(autouse=True)
    def _facts(self, any_store):
        self.store = any_store
        for kind in ("green", "black", "mint", "white"):
            any_store.remember(f"Likes {kind} tea", user="ana")

    @property
    def retriever_constructor_params(self):
        return {"store": self.store, "user": "ana"}


# The suite's async test has no marker of its own.
TestRetriever.pytestmark = [pytest.mark.asyncio, pytest.mark.filterwarnings("ignore:.*is not an async function")]
