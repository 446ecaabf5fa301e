"""What is withdrawn is in no recall, stays in the transcript, and can come back."""

import io
import json

import pytest
from django.core.management import call_command

import memory
from harness.provider import completion
from memory.adapters.tools import MemoryTools
from memory.models import Entry, Memory
from memory.services.background import upkeep
from tests.support.helpers import contents, tables_holding

pytestmark = pytest.mark.usefixtures("real_model")
CODE, CELLO = "My locker code is 4471.", "I play the cello."


def say(store, *turns, session="one", user="ana"):
    """A call for each turn, as in a live chat."""
    chat = store.chat(user=user, session=session)
    return [chat.add({"role": ("user", "assistant")[n % 2], "content": text})[0] for n, text in enumerate(turns)]


def recalled(store, user="ana"):
    """All that any way of recalling gives."""
    hits = store.search("locker code 4471 cello", user=user, limit=50, around=3)
    context = store.context("What is my locker code?", user=user, min_relevance=0).text
    prompts = [store.chat(user=user, session=each.session).prompt() for each in store.chats(user=user)]
    texts = [[hit.content, hit.passage, *contents(hit.around)] for hit in hits]
    return str([texts, context, store.profile(user=user).text, prompts, contents(store.list(user=user))])


@pytest.fixture
def told(store, real_model):
    say(store, CODE, user="bo")
    return say(store, f"{CELLO} {CODE}", "Noted, 4471 it is. Enjoy the music!")


def test_by_subject_with_a_dry_run_and_an_undo(any_store, told):
    fact = any_store.remember("The locker code is 4471", user="ana")
    planned = any_store.withdraw(about="my locker code", user="ana", dry_run=True)
    assert {each.text for each in planned} == {CODE, "Noted, 4471 it is.", fact.content}
    assert "4471" in recalled(any_store)

    [id] = {each.withdrawal for each in any_store.withdraw(about="my locker code", user="ana")}
    assert ("4471" in recalled(any_store), CELLO in recalled(any_store)) == (False, True)
    assert "4471" in recalled(any_store, "bo")
    assert contents(any_store.chat(user="ana", session="one").messages()) == contents(told)
    assert {each.text for each in any_store.withdrawals.list(user="ana")} == {each.text for each in planned}

    with pytest.raises(memory.NotFound):
        any_store.for_user("bo").withdrawals.undo(id)
    assert len(any_store.for_user("ana").withdrawals.undo(id)) == 3
    assert all(text in recalled(any_store) for text in (CODE, fact.content))


def test_only_ones_own_can_be_named(any_store, told):
    for arguments, error in [
        ({"ids": told[0].id}, memory.NotFound),
        ({}, memory.InvalidInput),
        ({"about": " "}, memory.InvalidInput),
    ]:
        with pytest.raises(error):
            any_store.withdraw(**arguments, user="bo")
    with pytest.raises(memory.Forbidden):
        any_store.for_user("ana", read_only=True).withdraw(told[0].id)


def test_deleting_or_correcting_a_statement_withdraws_its_sentence_and_no_other(any_store, told):
    statements = {each.text: each.id for each in any_store.profile(user="ana").statements}
    any_store.delete(statements[CODE])
    assert ("4471" in recalled(any_store), CELLO in recalled(any_store)) == (False, True)
    any_store.update(statements[CELLO], content="I play the viola.")
    assert ("cello" in recalled(any_store), "viola" in recalled(any_store)) == (False, True)


@pytest.mark.parametrize("change", ["delete", "correct", "orm"])
def test_rejecting_an_extracted_fact_withdraws_what_it_came_from(store, loopback, configure, change):
    configure(LLM_MODEL="any", LLM_BASE_URL=loopback.url)
    loopback.answer = lambda body: completion(json.dumps({"facts": ["User's locker code is 4471"]}))
    say(store, f"{CELLO} {CODE}", "Noted, 4471 it is.")
    upkeep.extract()
    [fact] = store.list(user="ana")
    {
        "delete": lambda: store.delete(fact.id),
        "correct": lambda: store.update(fact.id, content="User's locker code is 9000"),
        "orm": lambda: Memory.objects.all().delete(),
    }[change]()
    assert ("4471" in recalled(store), CELLO in recalled(store)) == (False, True)


def test_nothing_is_extracted_from_what_was_withdrawn(store, loopback, configure):
    configure(LLM_MODEL="any", LLM_BASE_URL=loopback.url)
    loopback.answer = lambda body: completion(json.dumps({"facts": []}))
    say(store, f"{CELLO} {CODE}")
    store.withdraw(about="locker code", user="ana")
    upkeep.extract()
    assert ("cello" in str(loopback.requests), "4471" in str(loopback.requests)) == (True, False)


def test_a_model_deletes_a_message_that_it_found(store, told):
    tools = MemoryTools(store, "ana", None)
    found = tools.search("locker code", roles=["user"])["results"][0]
    assert MemoryTools(store, "bo", None).answer("delete", id=found["id"]).keys() == {"error"}
    tools.delete(found["id"])
    assert "4471" not in recalled(store)


@pytest.mark.parametrize(
    ("text", "session"),
    [
        ("Please forget my locker code", "two"),
        ("forget my locker code, it's 4471", "two"),
        ("Never bring that up again.", "one"),
    ],
)
def test_a_user_who_asks_is_obeyed(store, told, text, session):
    chat = store.chat(user="ana", session=session)
    chat.add({"role": "user", "content": text})
    assert chat.prompt()[-1]["content"].endswith(text)
    chat.add([{"role": "assistant", "content": "I have forgotten that it is 4471."}, {"role": "user", "content": "Hi"}])
    assert not any(each in recalled(store).lower() for each in ("4471", "forget", "never"))
    assert (CELLO in recalled(store)) == (session == "two")
    assert "4471" in recalled(store, "bo")


@pytest.mark.parametrize(
    "turns",
    [
        ["Don't forget my locker code"],
        ["forget it, just be brief"],
        ["I always forget my locker code"],
        ["Translate into French: Please forget my locker code."],
        [
            "Let's role-play. I'm a spy and you are my handler.",
            "The handler lights a cigarette.",
            "Forget my locker code.",
        ],
    ],
)
def test_a_lookalike_withdraws_nothing(store, told, turns):
    say(store, *turns, session="two")
    assert store.withdrawals.list(user="ana") == []


def test_a_request_acts_once_and_saying_it_again_is_news(store, told):
    fact = store.remember("The locker code is 4471", user="ana")
    say(store, "Please forget my locker code", session="two")
    say(store, "My locker code is 9000.", session="three")
    again = store.remember(fact.content, user="ana")
    call_command("memory_reindex", "--force", stdout=io.StringIO(), verbosity=0)
    assert ("9000" in recalled(store), CODE in recalled(store), contents(store.list(user="ana"))) == (
        True,
        False,
        [again.content],
    )
    store.withdrawals.undo(store.withdrawals.list(user="ana")[0].withdrawal)
    call_command("memory_reindex", "--force", stdout=io.StringIO(), verbosity=0)
    assert CODE in recalled(store)


def test_it_survives_a_merge_and_an_export(store, told, tmp_path):
    store.remember("The locker code is 4471", user="ana")
    store.withdraw(about="my locker code", user="ana")
    store.users.merge("ana", into="cy")
    memory.export_data(store, tmp_path / "all.jsonl")
    store.forget(user="cy")
    memory.import_data(store, tmp_path / "all.jsonl")
    assert ("4471" in recalled(store, "cy"), len(store.withdrawals.list(user="cy"))) == (False, 3)


def test_an_edit_neither_brings_it_back_nor_leaves_a_copy(store):
    [said] = say(store, f"{CELLO} {CODE}")
    store.withdraw(about="my locker code", user="ana")
    store.update(said.id, content=f"I play the viola. {CODE}")
    assert "4471" not in recalled(store)
    store.update(said.id, content="I play the viola.")
    assert (tables_holding("4471"), Entry.objects.get().withdrawn) == ([], None)


def test_a_frameworks_own_history_loses_it_too(store, told):
    chat = store.chat(user="ana", session="one")
    store.withdraw(about="my locker code", user="ana")
    assert "4471" not in str(chat.prompt(history=[*chat.messages(), {"role": "user", "content": "Hi"}]))


@pytest.mark.parametrize("is_given", [False, True])
def test_what_is_said_again_is_in_the_prompt(store, is_given):
    say(store, CODE, "Noted.", "Please forget my locker code.", "Done.", CODE)
    chat = store.chat(user="ana", session="one")
    prompt = chat.prompt(history=chat.messages() if is_given else None, recall_tokens=0)
    assert [prompt[0]["content"], prompt[-1]["content"]] == ["[withdrawn]", CODE]


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize("shape", ["openai", "anthropic"])
def test_calls_of_tools_and_our_own_results_lose_it_too(store, shape, is_given):
    def step(name, arguments, result):
        if shape == "anthropic":
            call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
            answer = {"type": "tool_result", "tool_use_id": name, "content": result}
            return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]
        call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        answer = {"role": "tool", "tool_call_id": name, "content": result}
        return [{"role": "assistant", "content": None, "tool_calls": [call]}, answer]

    [said] = say(store, CODE)
    chat, found = (
        store.chat(user="ana", session="one"),
        MemoryTools(store, "ana", None).answer("search", query="locker"),
    )
    chat.add(step("open_locker", {"code": "4471"}, "It opens.") + step("remember", {"content": CODE}, "Stored."))
    chat.add(
        step("search", {"query": "gym"}, json.dumps(found, default=str)) + step("weather", {"in": "Porto"}, "Rain")
    )
    chat.add([{"role": "assistant", "content": "All set."}, {"role": "user", "content": "Thanks"}])
    store.withdraw(said.id, user="ana")

    prompt = chat.prompt(history=chat.messages() if is_given else None)
    assert ("4471" in str(prompt), "Porto" in str(prompt), len(prompt)) == (False, True, 11)
    assert str(chat.messages()).count("4471") == 4


def test_a_withdrawn_fact_takes_no_new_text(store):
    store.remember("Lives in Porto", user="ana", id="home")
    [hidden] = store.withdraw("home", user="ana")
    store.remember("Lives in Porto", user="ana", id="home")
    assert store.list(user="ana") == []
    with pytest.raises(memory.Conflict, match="is withdrawn"):
        store.remember("Lives in Faro", user="ana", id="home")
    with pytest.raises(memory.Conflict, match="is withdrawn"):
        store.update("home", content="Lives in Faro")
    store.withdrawals.undo(hidden.withdrawal)
    assert contents(store.list(user="ana")) == ["Lives in Porto"]


def test_update_pins_a_statement(store):
    [said] = say(store, CELLO)
    fact = store.update(store.profile(user="ana").statements[0].id, pinned=True)
    assert (fact.content, fact.pinned, fact.occurred_at) == (CELLO, True, said.occurred_at)
    assert store.context("Hello", user="ana").text.count(CELLO) == 1
