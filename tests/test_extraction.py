import json

import pytest

from memory.models import Entry, Job, Memory, Usage
from memory.services import jobs, upkeep
from tests.provider import completion, refusal
from tests.support import contents, expire, in_thread, sql, tables_holding

MONDAY = {"text": "Deliveries come on Monday", "sources": [0]}
JSON = json.dumps({"facts": [MONDAY]})


@pytest.fixture
def llm(loopback, configure):
    configure(LLM_MODEL="scripted", LLM_BASE_URL=loopback.url)
    return loopback


@pytest.fixture
def distil(store, llm):
    def run(said, reply, **fields):
        llm.answer = (
            reply
            if callable(reply)
            else lambda body: completion(reply if isinstance(reply, str) else json.dumps({"facts": reply}))
        )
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
    assert "Thursday 2022-02-10" in llm.requests[0]["messages"][1]["content"]
    distil(
        "deliveries have moved to Thursday", [{"text": "Deliveries come on Thursday", "sources": [0], "supersedes": 0}]
    )
    assert facts(store) == ["Deliveries come on Thursday"]
    [old] = store.list(user="ana", as_of="2022-02-11")
    assert (old.occurred_at.day, store.history(old.id)[0].via) == (10, "extraction")


def test_bad_actions_are_reported_and_good_ones_applied(store, distil):
    kept = store.remember("Deliveries need a signature", user="ana")
    store.remember("Deliveries are free", agent="bot")
    bad = [
        {**MONDAY, "supersedes": 9},
        {**MONDAY, "sources": [4]},
        {"action": "delete", "id": kept.id},
        {**MONDAY, "event": "DELETE", "supersedes": 0},
        {"text": "The user is a pilot from Ohio", "sources": [0]},
    ]
    distil("deliveries come on Monday", [*bad, MONDAY])
    assert facts(store) == [MONDAY["text"], kept.content]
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
    assert facts(store) == [MONDAY["text"]]
    store.update(second.id, content="[redacted]")
    assert tables_holding("Monday") == []


def test_a_fact_expires_with_its_source_but_a_stated_one_stays(store, distil):
    source = distil("deliveries come on Monday", [MONDAY], ttl=60)
    assert store.list(user="ana")[0].expires_at == source.expires_at
    store.remember("Deliveries need a signature", user="ana")
    distil("deliveries need a signature", [{"text": "Deliveries need a signature", "sources": [0]}])
    expire(Entry.objects)
    upkeep.sweep()
    assert facts(store) == ["Deliveries need a signature"]


@pytest.mark.parametrize("erase", [lambda store: store.forget(user="ana"), lambda store: Entry.objects.all().delete()])
def test_a_job_in_flight_brings_nothing_back(store, distil, erase):
    distil("deliveries come on Monday", lambda body: in_thread(lambda: erase(store)).result(10) and completion(JSON))
    assert tables_holding("Monday") == []


def test_a_failing_model_shows_and_can_be_retried(store, distil, llm, api):
    distil("deliveries come on Monday", lambda body: refusal(400))
    for _ in range(10):
        sql("UPDATE memory_job SET retry_at = retry_at - interval '1 day'")
        upkeep.extract()
    [job] = api.get("/jobs?state=failed").json()["items"]
    assert (job["error"], len(llm.requests)) == ("the chat server answered 400", jobs.MAX_ATTEMPTS)
    assert store.search("deliveries", user="ana")[0].kind == "message"
    llm.answer = lambda body: completion(JSON)
    assert api.post(f"/jobs/{job['id']}/retry").json()["state"] == "queued"
    assert (upkeep.extract(), facts(store)) == (1, [MONDAY["text"]])


def test_one_agents_fact_does_not_end_what_all_agents_know(store, llm):
    store.remember("Ana lives in Porto", user="ana")
    fact = {"text": "Ana lives in Lisbon", "sources": [0], "supersedes": 0}
    llm.answer = lambda body: completion(json.dumps({"facts": [fact]}))
    store.add_messages([{"content": "I live in Lisbon now"}], user="ana", agent="travel")
    upkeep.extract()
    assert Memory.objects.count() == 2
    assert contents(store.list(user="ana", agent="support")) == ["Ana lives in Porto"]


def test_a_correction_takes_the_key_of_the_fact_that_it_corrects(store, distil):
    store.remember("Deliveries come on Monday", user="ana", key="day", occurred_at="2022-01-01")
    distil("deliveries moved to Thursday", [{"text": "Deliveries come on Thursday", "sources": [0], "supersedes": 0}])
    store.remember("Deliveries come on Friday", user="ana", key="day")
    assert facts(store) == ["Deliveries come on Friday"]
