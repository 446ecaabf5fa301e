"""`chat.prompt`, and the windows of `chat.messages`."""

import json
import random
from datetime import timedelta
from itertools import pairwise

import pytest
from pydantic_ai import messages as ai

from harness.provider import completion
from harness.replies import SHAPES, Call
from memory.models import Memory, Recall, Window
from memory.services.background import upkeep
from memory.services.prompts import spans
from memory.text import tokens
from tests.support.helpers import expire, tables_holding

ALLERGY = "Is allergic to peanuts"
LONG = "A row of the table of flights, with its times and fares.\n" * 400
PLAIN = SHAPES["completions"]


@pytest.fixture(params=SHAPES)
def shape(request):
    return SHAPES[request.param]


@pytest.fixture
def chat(store):
    return store.chat(user="ana", session="now")


def step(chat, shape, calls=(), said="Noted.", **options):
    """One call of the model. Gives the messages that it was sent."""
    sent = chat.prompt(**options)
    body = shape.body(sent)
    assert shape.rule(body) is None
    chat.add(shape.reply(body, None if calls else said, calls))
    return sent


def turn(chat, text, shape=PLAIN, **options):
    chat.add(shape.user(text))
    return step(chat, shape, **options)


def test_recall_travels_with_its_turn_and_is_given_once(any_store, shape):
    any_store.remember(ALLERGY, user="ana")
    chat = any_store.chat(user="ana", session="now")
    chat.add(shape.user("What shall I cook?"))
    first = step(chat, shape, calls := [Call("c1")])
    chat.add(shape.results(calls, "rice"))
    any_store.remember("Is allergic to sesame", user="ana")
    second = step(chat, shape)
    third = turn(chat, "And for lunch?", shape)
    assert (second[: len(first)], third[: len(second)]) == (first, second)
    assert ("peanuts" in str(first), "sesame" in str(second), "sesame" in str(third[-1])) == (True, False, True)
    assert str(third).count("peanuts") == 1
    assert "Hm." in str(third) or shape in (PLAIN, SHAPES["responses"])
    assert "<memory>" not in str(chat.messages())
    assert not {"memory_recall", "memory_window"} & set(tables_holding("peanuts"))


@pytest.mark.parametrize("change", ["delete", "edit", "expire", "supersede"])
def test_a_line_whose_source_has_ended_is_not_repeated(store, chat, shape, change):
    fact = store.remember(ALLERGY, user="ana", key="allergy")
    store.save_block("user", "ana", "USER", "Likes short answers.")
    assert "peanuts" in str(turn(chat, "What shall I cook?", shape))
    {
        "delete": lambda: store.delete(fact.id),
        "edit": lambda: store.update(fact.id, content="Is allergic to sesame"),
        "expire": lambda: expire(Memory.objects.all()),
        "supersede": lambda: store.remember("Is allergic to sesame", user="ana", key="allergy"),
    }[change]()
    sent = turn(chat, "And for lunch?", shape)
    assert ("peanuts" in str(sent), str(sent).count("short answers")) == (False, 1)
    assert turn(chat, "And tomorrow?", shape)[: len(sent)] == sent


def test_another_participant_does_not_get_my_recall(store):
    store.sessions.create(external_id="team", users=["ana", "bo"])
    store.remember(ALLERGY, user="ana")
    assert "peanuts" in str(turn(store.chat(user="ana", session="team"), "What shall we cook?"))
    assert "peanuts" not in str(turn(store.chat(user="bo", session="team"), "Anything."))


def test_a_user_who_may_not_read_the_agent_is_not_given_its_lines_again(store):
    store.remember("The margin is 40 percent", agent="shop", pinned=True)
    assert "margin" in str(turn(store.chat(user="ana", agent="shop"), "Hi"))
    assert "margin" not in str(store.for_user("ana", agents=[]).chat(agent="shop").prompt())


def test_a_read_only_caller_gets_a_prompt_and_leaves_nothing(store, chat, client_for):
    store.remember(ALLERGY, user="ana")
    chat.add(PLAIN.user("What shall I cook?"))
    reply = client_for(read_only=True).post("/chat/prompt", json={"user": "ana", "session": "now"})
    assert "peanuts" in reply.json()["items"][0]["content"]
    assert (Recall.objects.count(), Window.objects.count(), store.chat(user="nobody").prompt()) == (0, 0, [])


def test_cuts_are_rare_and_keep_the_core_and_the_rules(store, chat, real_model):
    store.remember(ALLERGY, user="ana")
    sent = [turn(chat, "Hard rule: never edit legacy/", max_tokens=1500)]
    sent.append(turn(chat, "The staging server is called Osprey", max_tokens=1500))
    sent += [turn(chat, f"Explain step {n}", said="It goes like this. " * 14, max_tokens=1500) for n in range(40)]
    changed = sum(after[: len(before)] != before for before, after in pairwise(sent))
    assert 2 <= changed <= 5
    for each in sent:
        assert "never edit legacy/" in str(each)
        assert "peanuts" in str(each)
        assert sum(tokens.count(message["content"]) for message in each) <= 1500
    assert "Osprey" in str(turn(chat, "What is the staging server called?", max_tokens=1500))
    assert Recall.objects.filter(expires_at=None).count() < 25


def test_old_results_are_shortened_before_any_turn_leaves(chat, shape):
    for n in range(3):
        chat.add(shape.user(f"Question {n}"))
        step(chat, shape, calls := [Call(f"c{n}")], max_tokens=2000)
        chat.add(shape.results(calls, LONG[:3000]))
        sent = step(chat, shape, max_tokens=2000)
    assert ("Question 0" in str(sent), "[shortened]" in str(sent)) == (True, True)


@pytest.mark.parametrize("read", ["messages", "prompt"])
def test_a_result_larger_than_the_budget_is_shortened(chat, shape, read):
    chat.add(
        [shape.user("Which flights?"), *shape.reply(shape.body([shape.user("Which flights?")]), None, [Call("c")])]
    )
    chat.add(shape.results([Call("c")], LONG))
    sent = getattr(chat, read)(max_tokens=4000)
    assert shape.rule(shape.body(sent)) is None
    assert "Which flights?" in str(sent[0])
    assert "[shortened]" in str(sent[-1])
    assert 2000 < tokens.count(str(sent).replace("\\n", "\n")) < 4300
    assert LONG in str(chat.messages()).replace("\\n", "\n")


def test_a_window_among_tool_calls_opens_on_a_users_turn(chat, shape):
    for n in range(2):
        chat.add(shape.user(f"Question {n}"))
        for calls in ([Call(f"a{n}")], [Call(f"b{n}"), Call(f"c{n}")]):
            step(chat, shape, calls)
            chat.add(shape.results(calls, "found"))
    for window in [*({"limit": n} for n in range(1, 20)), *({"max_tokens": n} for n in range(1, 150, 7))]:
        sent = chat.messages(**window)
        assert "Question" in str(sent[0]), window
        assert "bound" in (shape.rule(shape.body(sent)) or "bound"), window


def test_a_pydantic_ai_system_prompt_is_always_sent(chat):
    chat.add(ai.ModelRequest([ai.SystemPromptPart("Be a cook."), ai.UserPromptPart("First")]))
    for n in range(30):
        chat.add([ai.ModelResponse([ai.TextPart("Yes")]), ai.ModelRequest([ai.UserPromptPart(f"Question {n}")])])
    for sent in (chat.messages(max_tokens=60), chat.prompt(max_tokens=60)):
        assert [part.content for part in sent[0].parts] == ["Be a cook."]
        assert sent[-1].parts[-1].content == "Question 29"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.system
def test_every_prompt_of_a_random_chat_is_accepted(store, chat, shape, seed):
    """With crashes between a call and its result, deletions, and budgets that change."""
    chance, gone, facts = random.Random(seed), [], []
    budget = chance.choice([300, 900, 3000])
    for n in range(14):
        budget = chance.choice([budget] * 5 + [200, 5000])
        facts.append(store.remember(f"Is allergic to berry{n}x", user="ana"))
        chat.add(shape.user(f"What can I eat on day {n}? " + "Really. " * chance.choice([0, 0, 60])))
        for at in range(chance.randrange(4)):
            sent = step(
                chat,
                shape,
                calls := [Call(f"c{n}-{at}-{k}") for k in range(chance.choice([1, 1, 2]))],
                max_tokens=budget,
            )
            assert not any(each in str(sent) for each in gone)
            if chance.random() < 0.15:
                break
            chat.add(shape.results(calls, LONG[: chance.choice([20, 400, 9000])]))
        else:
            step(chat, shape, max_tokens=budget)
        if chance.random() < 0.4:
            store.delete(chance.choice(store.list("message", user="ana", limit=200)[-8:]).id)
        if chance.random() < 0.3:
            store.delete((fact := facts.pop(chance.randrange(len(facts)))).id)
            gone.append(fact.content)


def test_a_summary_of_what_left_goes_with_any_of_its_sources(store, chat, loopback, configure):
    [first] = chat.add(PLAIN.user("Find me a tent"))
    for n in range(12):
        turn(chat, f"Explain step {n}", said="It goes like this. " * 14, max_tokens=600)
    configure(LLM_MODEL="any", LLM_BASE_URL=loopback.url)
    loopback.answer = lambda body: completion(json.dumps({"summary": "They want a marquee.", "facts": []}))
    upkeep.extract()
    assert "Find me a tent" in str(loopback.requests)
    assert "<earlier>\nThey want a marquee.\n</earlier>" in chat.prompt(max_tokens=600)[0]["content"]
    store.delete(first.id)
    assert tables_holding("marquee") == []


def test_a_recall_that_left_its_prompt_expires(store, chat, configure):
    configure(RECALL_TTL=timedelta(microseconds=1))
    for n in range(12):
        turn(chat, f"Explain step {n}", said="It goes like this. " * 14, max_tokens=600)
    before = chat.prompt(max_tokens=600)
    assert Recall.objects.count() > 12
    upkeep.sweep()
    assert (Recall.objects.count() < 9, chat.prompt(max_tokens=600)) == (True, before)


def test_an_old_recall_is_kept_from_when_it_left_its_prompt(store, chat):
    turn(chat, "Explain the start", max_tokens=600)
    first = Recall.objects.get()
    Recall.objects.update(created_at=first.created_at - timedelta(days=40))
    for n in range(12):
        turn(chat, f"Explain step {n}", said="It goes like this. " * 14, max_tokens=600)
    upkeep.sweep()
    assert Recall.objects.get(pk=first.pk).expires_at > first.created_at + timedelta(days=29)


def test_calls_and_structured_answers_can_be_searched(store, chat, shape):
    calls = [Call("c", "bash", json.dumps({"command": "alembic downgrade -1"}))]
    chat.add([shape.user("Roll it back"), *shape.reply(shape.body([]), None, calls)])
    [hit] = store.search("alembic", user="ana", mode="text")
    assert (hit.role, "alembic downgrade -1" in hit.content) == ("assistant", True)


def test_a_fact_does_not_live_on_in_the_call_that_saved_it(store, chat):
    chat.add(PLAIN.reply({}, None, [Call("c", "remember", json.dumps({"content": ALLERGY}))]))
    assert store.search("peanuts", user="ana", mode="text") == []


def test_only_the_users_words_are_theirs(store, chat):
    chat.add(SHAPES["gemini"].reply({}, "I am a model", []))
    chat.add({"kind": "request", "parts": [{"part_kind": "retry-feedback", "content": "I need valid JSON"}]})
    found = [(each.role, each.content) for each in store.list("message", user="ana")]
    assert found == [("assistant", "I am a model"), ("system", "I need valid JSON")]


def test_our_own_fields_are_honoured_and_not_sent_on(any_store):
    chat = any_store.chat(user="ana")
    [said] = chat.add({"role": "user", "content": "Hi", "ttl": 60, "occurred_at": "2025-03-04", "metadata": {"a": 1}})
    assert (said.metadata, said.occurred_at.year, said.expires_at is not None) == ({"a": 1}, 2025, True)
    assert chat.messages() == [{"role": "user", "content": "Hi"}]


@pytest.mark.no_database
def test_spans_give_the_line_again_and_hold_none_of_its_words():
    source = "Ana: I am\n at <facts> 7 Rua Açores, 你好吗"
    line = "- (2025-03-04) Ana: I am at ‹facts> 7 Rua Aç… 你好 [tomorrow = Tue]"
    found = spans.encode(line, source)
    assert spans.decode(found, source) == line
    assert not any(
        word in str([each for each in found if isinstance(each, str)]) for word in ("Ana", "am", "Rua", "你")
    )
