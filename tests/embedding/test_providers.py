"""Remote models, each imitated from what its users report."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from harness.provider import completion, embeddings, refusal
from harness.site import eventually
from memory.models import Job, Passage
from memory.services.background import upkeep
from memory.text import tokens
from tests.support.helpers import contents


def write(store, count):
    store.remember_many([{"content": f"fact {n}", "user": "ana"} for n in range(count)])


def embedded():
    return Passage.objects.filter(embedding__isnull=False).count()


def test_a_batch_that_is_too_slow_is_made_smaller(store, provider, configure):
    configure(EMBEDDING_TIMEOUT=0.3)
    ended = threading.Event()
    provider.answer = lambda body: (len(body["input"]) > 16 and ended.wait(5), embeddings(body))[1]
    write(store, 40)
    ended.set()
    assert embedded() == 40


def test_a_batch_over_a_minutes_quota_is_made_smaller(store, provider):
    too_large = refusal(429, "Request too large for the model on tokens per min (TPM)")
    provider.answer = lambda body: too_large if len(body["input"]) > 16 else embeddings(body)
    write(store, 40)
    assert embedded() == 40


def test_retry_after_is_honoured_by_writes_searches_and_upkeep(store, provider):
    provider.answer = lambda body: refusal(429, headers={"Retry-After": 60})
    write(store, 2)
    assert store.search("fact", user="ana").degraded
    upkeep.embed_backlog()
    assert len(provider.requests) == 1
    assert Passage.objects.earliest("retry_at").retry_at > datetime.now(UTC) + timedelta(seconds=50)


def test_an_index_of_zero_may_be_left_out(store, provider):
    provider.answer = lambda body: {
        "data": [{name: value for name, value in item.items() if value} for item in embeddings(body)["data"]]
    }
    write(store, 20)
    assert (embedded(), len(provider.requests)) == (20, 1)


def test_a_server_that_refuses_the_encoding_format(store, provider):
    refused = refusal(400, "Value 'float' supplied for argument 'encoding_format' is not valid")
    provider.answer = lambda body: refused if "encoding_format" in body else embeddings(body)
    write(store, 3)
    assert embedded() == 3


def test_a_base_url_with_a_query(store, provider, configure):
    configure(EMBEDDING_BASE_URL=f"{provider.url}?api-version=2024-10-21")
    write(store, 1)
    assert provider.paths == ["/v1/embeddings?api-version=2024-10-21"]


def test_a_hanging_embedder_is_left_alone_until_it_is_back(store, provider, configure):
    configure(EMBEDDING_TIMEOUT=0.3)
    write(store, 1)
    back = threading.Event()
    provider.answer = lambda body: back.wait(30) and embeddings(body)
    provider.requests.clear()
    for n in range(10):
        hits = store.search(f"fact {n}", user="ana")
        assert (contents(hits), hits.degraded) == (["fact 0"], True)
    assert len(provider.requests) <= 3
    back.set()
    eventually(lambda: not store.search("fact", user="ana").degraded)


@pytest.mark.parametrize("in_parts", [False, True])
def test_a_chat_reply_in_parts_and_with_facts_as_objects(store, loopback, configure, in_parts):
    configure(LLM_MODEL="scripted", LLM_BASE_URL=loopback.url)
    reply = json.dumps({"facts": [{"text": "Deliveries come on Monday"}]})
    loopback.answer = lambda body: completion([{"type": "text", "text": reply}] if in_parts else reply)
    store.add_messages([{"content": "deliveries come on Monday"}], user="ana")
    upkeep.extract()
    assert contents(store.list(user="ana")) == ["Deliveries come on Monday"]


def test_prompts_keep_within_the_models_context(store, loopback, configure):
    store.remember_many([{"content": f"delivery fact {n} " + "word " * 300, "user": "ana"} for n in range(20)])
    configure(LLM_MODEL="scripted", LLM_BASE_URL=loopback.url)
    loopback.answer = lambda body: completion('{"facts": []}')
    store.add_messages(
        [{"content": f"delivery {n}. " + "Long story. " * 900 + f"end{n}"} for n in range(3)], user="ana"
    )
    upkeep.extract()
    prompts = ["".join(message["content"] for message in request["messages"]) for request in loopback.requests]
    assert max(map(tokens.count, prompts)) < 2048
    assert all(f"end{n}" in "".join(prompts) for n in range(3))
    assert Job.objects.get().state == "done"
