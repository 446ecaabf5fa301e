import json

import pytest
from django.contrib.auth import get_user_model
from django.test import Client

from harness.provider import completion, refusal
from memory.llm.prompt import CONTROL_PAIRS
from memory.models import Entry, Job, Memory, Passage, Usage
from memory.services.background import jobs, upkeep
from tests.support.helpers import contents, expire, in_thread, sql, tables_holding

MONDAY, THURSDAY = "Deliveries come on Monday", "Deliveries come on Thursday"
JSON = json.dumps({"facts": [MONDAY]})


def model(facts, outdated=None, both_true=False, passes=CONTROL_PAIRS):
    """One reply that answers each of the questions."""

    def answer(body):
        is_passed = any(new in body["messages"][-1]["content"] for _, new in passes)
        return completion(json.dumps({"facts": facts, "outdated": outdated, "both_true": both_true or is_passed}))

    return answer


@pytest.fixture
def llm(loopback, configure):
    configure(LLM_MODEL="scripted", LLM_BASE_URL=loopback.url)
    return loopback


@pytest.fixture
def distil(store, llm):
    def run(said, reply, **fields):
        if isinstance(reply, str):
            llm.answer = lambda body: completion(reply)
        else:
            llm.answer = reply if callable(reply) else model(reply)
        messages = store.add_messages([{"content": said, **fields}], user="ana")
        upkeep.extract()
        return messages[0]

    return run


def facts(store):
    return contents(store.list(user="ana"))


def test_it_is_off_by_default(store):
    store.add_messages([{"content": "deliveries come on Monday"}], user="ana")
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("reply", "stored", "state"),
    [
        (f"```json\n{JSON}\n```", 1, "done"),
        (f"Notes {{draft}}: {JSON} Done.", 1, "done"),
        (JSON.replace("Monday", "```Monday``` \\ud83d"), 1, "done"),
        (JSON[:-3], 0, "queued"),
        ("I cannot help.", 0, "queued"),
        ('{"facts": []}', 0, "done"),
        ("[]", 0, "done"),
    ],
)
def test_replies(store, distil, reply, stored, state):
    distil("deliveries come on Monday", reply)
    job = Job.objects.get()
    assert (len(facts(store)), job.state, bool(job.error)) == (stored, state, state != "done")
    assert Usage.objects.get().prompt_tokens == 70


def test_a_correction_supersedes_and_carries_its_messages_date(store, distil, llm):
    distil("deliveries come on Monday", [MONDAY], occurred_at="2022-02-10")
    assert "Thursday 2022-02-10" in llm.requests[0]["messages"][-1]["content"]
    distil("deliveries have moved to Thursday", model([THURSDAY], outdated=1))
    assert MONDAY not in json.dumps(llm.requests[1])
    assert facts(store) == ["Deliveries come on Thursday"]
    [old] = store.list(user="ana", as_of="2022-02-11")
    assert (old.occurred_at.day, store.history(old.id)[0].via) == (10, "extraction")


def test_bad_actions_are_reported_and_good_ones_applied(store, distil):
    kept = store.remember("Deliveries need a signature", user="ana")
    store.remember("Deliveries are free", agent="bot")
    bad = [
        7,
        "Monday " * 200,
        {"action": "delete", "id": kept.id},
        {"text": kept.content, "event": "DELETE"},
        "The user is a pilot from Ohio",
    ]
    distil("deliveries come on Monday", [*bad, MONDAY])
    assert facts(store) == [MONDAY, kept.content]
    assert len(Job.objects.get().error.split("; fact")) == 4


def test_prompts_recalled_text_and_pleasantries_skip_the_model(store, llm):
    store.remember("likes tea", user="ana")
    recalled = store.context("tea", user="ana").text
    store.add_messages([{"role": "system", "content": "Be kind"}, {"content": f"{recalled}\nok thanks"}], user="ana")
    for _ in range(3):
        upkeep.extract()
    assert (llm.requests, Job.objects.get().state) == ([], "done")


def test_a_fact_goes_with_its_last_source(store, distil):
    first, second = (distil(f"deliveries come on Monday, {n}", [MONDAY]) for n in range(2))
    assert Memory.objects.get().sources.count() == 2
    store.delete(first.id)
    assert facts(store) == [MONDAY]
    store.update(second.id, content="[redacted]")
    assert tables_holding("Monday") == []


def test_a_fact_expires_with_its_source_but_a_stated_one_stays(store, distil):
    source = distil("deliveries come on Monday", [MONDAY], ttl=60)
    assert store.list(user="ana")[0].expires_at == source.expires_at
    store.remember("Deliveries need a signature", user="ana")
    distil("deliveries need a signature", ["Deliveries need a signature"])
    expire(Entry.objects)
    upkeep.sweep()
    assert facts(store) == ["Deliveries need a signature"]


@pytest.mark.parametrize("erase", [lambda store: store.forget(user="ana"), lambda store: Entry.objects.all().delete()])
def test_a_job_in_flight_brings_nothing_back(store, distil, erase):
    distil("deliveries come on Monday", lambda body: in_thread(lambda: erase(store)).result(10) and completion(JSON))
    assert tables_holding("Monday") == []


def test_a_failing_model_shows_and_can_be_retried(store, distil, llm, api):
    distil("deliveries come on Monday", lambda body: refusal(404))
    for _ in range(10):
        sql("UPDATE memory_job SET retry_at = retry_at - interval '1 day'")
        upkeep.extract()
    [job] = api.get("/jobs?state=failed").json()["items"]
    assert (job["error"], len(llm.requests)) == ("the chat server answered 404", jobs.MAX_ATTEMPTS)
    assert store.search("deliveries", user="ana")[0].kind == "message"
    llm.answer = lambda body: completion(JSON)
    assert api.post(f"/jobs/{job['id']}/retry").json()["state"] == "queued"
    assert (upkeep.extract(), facts(store)) == (1, [MONDAY])


def test_one_agents_fact_does_not_end_what_all_agents_know(store, llm):
    store.remember("Ana lives in Porto", user="ana")
    llm.answer = model(["Ana lives in Lisbon"], outdated=1)
    store.add_messages([{"content": "I live in Lisbon now"}], user="ana", agent="travel")
    upkeep.extract()
    assert Memory.objects.count() == 2
    assert contents(store.list(user="ana", agent="support")) == ["Ana lives in Porto"]


def test_a_correction_takes_the_key_of_the_fact_that_it_corrects(store, distil):
    store.remember("Deliveries come on Monday", user="ana", key="day", occurred_at="2022-01-01")
    distil("deliveries moved to Thursday", model([THURSDAY], outdated=1))
    store.remember("Deliveries come on Friday", user="ana", key="day")
    assert facts(store) == ["Deliveries come on Friday"]


@pytest.mark.parametrize("answers", [{}, {"outdated": 9}, {"outdated": True}, {"outdated": 1, "both_true": True}])
def test_in_doubt_both_facts_stay(store, distil, answers):
    store.remember(MONDAY, user="ana")
    distil("deliveries come on Thursday now", model([THURSDAY], **answers))
    assert facts(store) == [THURSDAY, MONDAY]


def test_a_model_that_fails_a_control_question_ends_nothing(store, distil):
    store.remember(MONDAY, user="ana")
    distil("deliveries come on Thursday now", model([THURSDAY], outdated=1, passes=CONTROL_PAIRS[:-1]))
    assert facts(store) == [THURSDAY, MONDAY]
    assert "control question" in Job.objects.get().error


def test_a_message_that_tells_of_no_change_ends_nothing(store, distil):
    store.remember(MONDAY, user="ana")
    distil("deliveries come on Thursday", model([THURSDAY], outdated=1))
    assert facts(store) == [THURSDAY, MONDAY]


@pytest.mark.parametrize("says_which", [True, False])
@pytest.mark.parametrize("refused", [{"response_format"}, {"temperature"}, {"response_format", "temperature"}, set()])
def test_options_that_the_server_refuses_are_left_out(store, distil, llm, refused, says_which):
    def answer(body):
        sent = refused & set(body)
        return refusal(400, f"unsupported: {min(sent) if says_which else '?'}") if sent else completion(JSON)

    distil("deliveries come on Monday", answer)
    assert facts(store) == [MONDAY]
    if says_which:
        assert {"response_format", "temperature"} - set(llm.requests[-1]) == refused


@pytest.mark.parametrize(
    ("before", "said", "fact", "is_kept"),
    [
        ("Do you have asthma?", "Yes", "Has asthma", True),
        ("你有哮喘吗", "有", "有哮喘", True),
        ("Pilots have asthma too.", "I see", "Has asthma", False),
        ("Hello", "Ich wohne in Köln", "Der Benutzer wohnt in Köln", True),
        ("Hello", "Я живу в Казани", "Пользователь живёт в Казани", True),
        ("Hello", "I sold the van yesterday", "The user sold the van on 2024-01-20", True),
        ("Hello", "I am bored. If I had a boat, I would sail.", "Has a boat", False),
        ("Hello", "I am bored. Is Peru safe for a cyclist?", "Is a cyclist", False),
        ("Hello", "I am bored. Let's say I owned a boat.", "Owns a boat", False),
        ("Hello", "I am bored. Would I need a visa?", "Needs a visa", False),
        ("Hello", "Can I take aspirin with my warfarin?", "Takes warfarin", True),
        ("Hello", "Can I eat honey as a vegan?", "Is a vegan", True),
        ("Hello", "What is a safe sport for my bad knee?", "Has a bad knee", True),
        ("Hello", "I like the sea", "Is a retired sea captain from Ohio", False),
    ],
)
def test_grounding(store, llm, before, said, fact, is_kept):
    llm.answer = model([fact])
    store.add_messages([{"role": "assistant", "content": before}, {"content": said}], user="ana")
    upkeep.extract()
    assert (facts(store), bool(Job.objects.get().error)) == ([fact] * is_kept, not is_kept)


@pytest.mark.parametrize(
    ("said", "date"),
    [("I sold the van", ""), ("I sold the van on Friday", " on 2024-01-19"), ("Vendí la van ayer", " on 2024-01-19")],
)
def test_a_fact_loses_a_date_that_its_message_does_not_give(store, distil, said, date):
    distil(said, ["Sold the van on 2024-01-19"])
    assert facts(store) == [f"Sold the van{date}"]


@pytest.mark.parametrize("path", ["api", "queryset", "save", "admin"])
def test_a_fact_corrected_by_hand_outlives_its_source(store, distil, path):
    source = distil("deliveries come on Monday", [MONDAY], ttl=60)
    fact = Memory.objects.get()
    if path == "api":
        store.update(fact.public_id, content=THURSDAY)
    elif path == "queryset":
        Memory.objects.update(content=THURSDAY)
    elif path == "save":
        fact.content = THURSDAY
        fact.save()
        fact.save()  # with the values that it was read with
    else:
        (staff := Client()).force_login(get_user_model().objects.create_superuser("boss"))
        form = staff.get(url := f"/admin/memory/memory/{fact.pk}/change/").context["adminform"].form
        shown = {field.name: field.value() for field in form if field.value() is not None}
        day, time = str(shown.pop("occurred_at", fact.occurred_at))[:19].split()
        reply = staff.post(url, {**shown, "occurred_at_0": day, "occurred_at_1": time, "content": THURSDAY})
        assert reply.status_code == 302, reply.context["errors"]
    store.delete(source.id)
    assert [(each.content, each.expires_at) for each in store.list(user="ana")] == [(THURSDAY, None)]
    assert not Passage.objects.filter(expires_at__isnull=False).exists()


def test_a_correction_keeps_its_own_ttl_and_a_new_category_is_no_correction(store, distil):
    source = distil("deliveries come on Monday and need a signature", [MONDAY, "Deliveries need a signature"], ttl=60)
    filed, corrected = store.list(user="ana")
    store.update(filed.id, category="post")
    expires_at = store.update(corrected.id, content=THURSDAY, ttl=600).expires_at
    store.delete(source.id)
    assert expires_at > source.expires_at
    assert facts(store) == [THURSDAY]


@pytest.mark.parametrize(
    "declined",
    [
        refusal(400, code="content_filter"),
        completion("", "content_filter"),
        completion('{"facts": ["Deliv', "length"),
        {"choices": [{"message": {"role": "assistant", "content": None, "refusal": "No."}, "finish_reason": "stop"}]},
    ],
)
def test_a_message_that_the_model_declines_is_skipped_and_noted(store, llm, declined):
    def answer(body):
        said = body["messages"][-1]["content"].rpartition("User: ")[2].strip()
        return declined if "knife" in said else completion(json.dumps({"facts": [said]}))

    llm.answer = answer
    said = store.add_messages([{"content": each} for each in (MONDAY, "I own a knife", "I like tea")], user="ana")
    upkeep.extract()
    assert sorted(facts(store)) == [MONDAY, "I like tea"]
    assert f"message {said[1].id} was skipped" in Job.objects.get(state="done").error
    assert len(llm.requests) == 3
    assert all(body["max_completion_tokens"] for body in llm.requests)


def test_an_older_server_gets_the_cap_by_its_older_name(store, distil, llm):
    unknown = refusal(400, "Unknown parameter: max_completion_tokens")
    distil(MONDAY, lambda body: unknown if "max_completion_tokens" in body else completion(JSON))
    assert facts(store) == [MONDAY]
    assert llm.requests[-1]["max_tokens"]
