import asyncio
import json

import pytest
from anthropic.types import Message
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, message_to_dict
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseOutputMessage
from pydantic_ai import messages as ai

import memory
from memory.adapters.tools import MemoryTools
from memory.models import Entry
from tests.conftest import empty_the_database
from tests.support.helpers import contents, tables_holding, together

# In each history, "said" and "result" can be found, and "hidden" only in a call.
# Every "secret" is text, and no "SECRET" is.
IMAGE = "data:image/png;base64,hiddenSECRET"
ARGUMENTS = '{"city": "hidden secret"}'
CALL = {"id": "SECRET1", "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}
THINKING = {"type": "thinking", "thinking": "hidden secret", "signature": "SECRET"}
USE = {"type": "tool_use", "id": "SECRET1", "name": "weather", "input": {"id": "hidden secret"}}
OUTPUT = {"type": "output_text", "text": "said secret", "annotations": []}
HISTORIES = {
    "completions": [
        {
            "role": "user",
            "content": [{"type": "text", "text": "said secret"}, {"type": "image_url", "image_url": {"url": IMAGE}}],
        },
        {"role": "assistant", "content": None, "tool_calls": [CALL], "reasoning_content": "hidden secret"},
        {"role": "tool", "tool_call_id": "SECRET1", "content": "result secret"},
        ChatCompletionMessage.construct(role="assistant", content="said secret", annotations=[], brand_new=1.0),
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "said secret"}]},
        {
            "type": "reasoning",
            "id": "rs",
            "summary": [{"type": "summary_text", "text": "hidden secret"}],
            "encrypted_content": "SECRET",
        },
        {"type": "function_call", "call_id": "SECRET1", "name": "weather", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "SECRET1", "output": "result secret"},
        ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[OUTPUT]),
    ],
    "anthropic": [
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "said secret"},
                {"type": "image", "source": {"type": "base64", "data": "hiddenSECRET"}},
            ],
        },
        {"role": "assistant", "content": [THINKING, {"type": "redacted_thinking", "data": "SECRET"}, USE]},
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "SECRET1",
                    "content": [{"type": "text", "text": "result secret"}],
                }
            ],
        },
        Message.construct(
            id="m", type="message", role="assistant", content=[THINKING, {"type": "text", "text": "said secret"}]
        ),
    ],
    "langchain": [
        HumanMessage("said secret", id="SECRET"),
        message_to_dict(
            AIMessage([THINKING], tool_calls=[{"id": "SECRET1", "name": "weather", "args": {"a": "hidden secret"}}])
        ),
        dumpd(ToolMessage("result secret", tool_call_id="SECRET1")),
        AIMessage("said secret", additional_kwargs={"reasoning_content": "hidden secret"}),
    ],
    "pydantic-ai": [
        ai.ModelRequest(
            [
                ai.SystemPromptPart("hidden secret"),
                ai.UserPromptPart(["said secret", ai.BinaryImage(b"hidden", media_type="image/png")]),
            ]
        ),
        ai.ModelResponse(
            [ai.ThinkingPart("hidden secret", signature="SECRET"), ai.ToolCallPart("weather", ARGUMENTS, "SECRET1")]
        ),
        ai.ModelRequest([ai.ToolReturnPart("weather", {"id": "result secret"}, "SECRET1")]),
        ai.ModelResponse([ai.TextPart("said secret")]),
    ],
}


@pytest.fixture(params=HISTORIES)
def history(request):
    return HISTORIES[request.param]


def test_comes_back_as_given_and_what_was_said_is_found(any_store, history):
    chat = any_store.chat(user="ana", session="s")
    chat.add(history)
    assert chat.messages() == history
    assert [type(each) for each in chat.messages(limit=2, exact=True)] == [type(each) for each in history[-2:]]

    def roles(word):
        return sorted(hit.role for hit in any_store.search(word, user="ana", mode="text"))

    assert (roles("said"), roles("result"), roles("hidden")) == (["assistant", "user"], ["tool"], ["assistant"])


def test_add_messages_and_context_take_them_too(store, history):
    assert contents(store.add_messages(history, user="ana"))[:: len(history) - 1] == ["said secret"] * 2
    store.remember("what was said is secret", user="ben")
    assert store.context(history, user="ben").items


def redact(text):
    return text.replace("secret", '"x"').replace("SECRET", "changed")


def test_the_hook_sees_each_text_and_nothing_else(store, history, configure):
    configure(BEFORE_WRITE="tests.services.test_chats.redact")
    store.chat(user="ana").add(history)
    stored = json.dumps(list(Entry.objects.values_list("content", "parts", "tool_calls", "payload")))
    assert "secret" not in stored
    assert "changed" not in stored
    assert "SECRET" in stored


def test_export_edit_and_forget(store, history, tmp_path):
    said = store.chat(user="ana").add(history)
    memory.export_data(store, tmp_path / "all.jsonl")
    empty_the_database()
    memory.import_data(store, tmp_path / "all.jsonl")
    assert store.chat(user="ana").messages() == history
    for message in (said[0], said[-1]):
        store.update(message.id, content="corrected")
    first, *_, last = map(str, store.chat(user="ana").messages())
    assert ("corrected" in first, "corrected" in last, "secret" in last, "said" in first) == (True, True, False, False)
    assert ("image" in first) == ("image" in str(history[0]))
    Entry.objects.update(content="by the ORM")
    assert tables_holding("result secret") == []
    store.forget(user="ana")
    assert tables_holding("secret") in ([], ["auth_permission", "django_content_type"])


def test_any_json_is_exact(any_store, configure):
    configure(MAX_CONTENT_CHARS=50)
    items = [{"z": 1.0, "a": "\x00\ud83d", "role": "user", "content": "\x00 é\ud83d"}]
    items += [
        {"type": "never_seen"},
        {"role": "tool", "content": "long " * 20},
        {"role": "user", "content": "plain"},
    ] * 2
    chat = any_store.chat(user="ana")
    chat.add(items)
    assert json.dumps(chat.messages()) == json.dumps(items)
    assert [chat.pop() for _ in items] + [chat.pop()] == [*reversed(items), None]


def test_pops_at_once_each_get_their_own(store):
    chat = store.chat(user="ana")
    chat.add({"role": "user", "content": f"turn {n}"} for n in range(6))
    assert len({each["content"] for each in together(lambda n: chat.pop(), 6)}) == 6
    assert store.search("turn", user="ana") == []


def test_clear_and_context(any_store):
    chat = any_store.for_user("ana").chat(session="now")
    chat.add([{"role": "user", "content": text} for text in ("My beagle is called Biscuit", "Fine")])
    any_store.remember("Ana's beagle likes carrots", user="ana", session="now")
    asyncio.run(chat.aadd({"role": "user", "content": "What is my beagle called?"}))
    assert contents(chat.context().items) == ["Ana's beagle likes carrots"]
    assert "Biscuit" in chat.context(in_prompt=1).text
    assert (chat.clear(), chat.messages(), len(any_store.list(user="ana"))) == (3, [], 1)


def test_a_chat_is_its_users_alone(store):
    store.sessions.create(external_id="team", users=["ana", "ben"])
    for user in ("ana", "ben"):
        for session in ("team", "own"):
            store.chat(user=user, session=session).add({"role": "user", "content": user})
    assert [contents(store.chat(user="ana", session=name).messages()) for name in ("team", "own")] == [
        ["ana", "ben"],
        ["ana"],
    ]
    assert store.chat(user="cy", session="team").messages() == store.chat(session="own").messages() == []
    assert store.chat(user="ana", session="team").pop()["content"] == "ana"
    assert [(each.session, each.shared) for each in store.chats(user="ana")] == [("own", False), ("team", True)]


def test_a_session_by_its_name_over_rest(store, api):
    for user, session in (("ana", "mine"), ("ana", "same"), ("ben", "same")):
        store.chat(user=user, session=session).add({"role": "user", "content": user})
    assert api.get("/sessions/mine").json()["users"] == ["ana"]
    assert api.delete("/sessions/same").status_code == 409
    assert api.get("/sessions/same/history?user=ben").json()["entries"][0]["content"][0]["text"] == "ben"
    assert api.delete("/sessions/same?user=cy").status_code == 404


def test_what_our_tools_recalled_is_not_indexed_again(store):
    fact = store.remember("likes tea", user="ana")
    found = MemoryTools(store, "ana", None).search("tea")
    store.chat(user="ana").add([{"role": "tool", "content": shown(found)} for shown in (str, json.dumps)])
    store.delete(fact.id)
    assert store.search("tea", user="ana") == []
