import base64
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from django.core import checks
from django.db import connection, transaction

import memory
from harness.provider import embeddings, refusal
from harness.site import eventually
from memory.models import Memory, Passage
from memory.services import status
from memory.services.background import upkeep
from memory.services.indexing import embedding
from memory.testing import FakeEmbedder
from tests.support.helpers import contents, in_thread, sql, together

TREES = ["oak", "elm", "oak", "ash"]


def add(store, texts):
    return store.add_messages([{"content": text} for text in texts], user="ana")


def embedded():
    return list(
        Passage.objects.filter(embedding__isnull=False, chunk__gte=0)
        .order_by("position")
        .values_list("text", flat=True)
    )


def retry():
    embedding.retry_now(embedding.backlog())
    return upkeep.embed_backlog()["embedded"]


def reshaped(change):
    return lambda body: {"data": change(embeddings(body)["data"])}


def by_length(texts):
    return [[1.0, len(text)] for text in texts]


def broken(texts):
    raise RuntimeError("out of memory")


def test_the_default_model_finds_by_meaning_and_ignores_a_stray_key(store, configure, loopback, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    configure(EMBEDDER="local")
    facts = ["Ana is allergic to peanuts", "Ana cycles to work", "Ana's sister lives in Porto"]
    store.remember_many([{"content": fact, "user": "ana"} for fact in facts])
    assert store.search("what can't Ana eat?", user="ana")[0].content == facts[0]
    assert store.search("who rides a bike?", user="ana")[0].content == facts[1]
    assert loopback.requests == []


def test_a_function_is_an_embedder(store, configure):
    configure(EMBEDDER="tests.embedding.test_embedders.by_length")
    add(store, ["a", "abcd"])
    assert [(hit.content, round(hit.similarity, 3)) for hit in store.search("wxyz", user="ana", mode="vector")] == [
        ("abcd", 1.0),
        ("a", 0.857),
    ]


def test_with_no_embedder_search_is_by_keyword(store, configure):
    configure(EMBEDDER="none")
    add(store, TREES)
    hits = store.search("elm", user="ana")
    assert (contents(hits), hits.degraded, status.backlog().waiting) == (["elm"], False, 0)
    with pytest.raises(memory.InvalidInput, match="mode: needs vectors"):
        store.search("elm", user="ana", mode="vector")


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[::-1],
        lambda data: [{"embedding": item["embedding"]} for item in data],
        lambda data: [{**item, "index": 0} for item in data],
        lambda data: [
            {**i, "embedding": base64.b64encode(np.float32(i["embedding"]).tobytes()).decode()} for i in data
        ],
        lambda data: data[:-1] or data,
        lambda data: [{**item, "index": item["index"] // 2} for item in data],
    ],
    ids=["reversed", "no index", "all zero", "base64", "one short", "repeated index"],
)
def test_each_text_gets_its_own_vector(store, provider, change):
    provider.answer = reshaped(change)
    add(store, TREES)
    assert embedded() == TREES
    for hit in store.search("oak", user="ana", mode="vector"):
        assert (hit.similarity > 0.99) == (hit.content == "oak")
    assert {request["encoding_format"] for request in provider.requests} == {"float"}


class TestDimensions:
    def test_they_are_sent_only_when_set(self, store, provider):
        add(store, ["oak"])
        store.search("oak", user="ana")
        assert not any("dimensions" in request for request in provider.requests)

    @pytest.mark.parametrize("send", [None, False])
    def test_a_server_may_refuse_the_parameter(self, store, provider, configure, send):
        configure(EMBEDDING_DIMENSIONS=64, EMBEDDING_SEND_DIMENSIONS=send)
        provider.answer = lambda body: refusal(400, "no dimensions here") if "dimensions" in body else embeddings(body)
        add(store, ["oak"])
        assert embedded() == ["oak"]
        assert len(provider.requests) == (2 if send is None else 1)

    def test_a_wrong_size_is_refused(self, store, provider, configure):
        configure(EMBEDDING_DIMENSIONS=256)
        provider.answer = lambda body: embeddings(body, 1024)
        add(store, ["oak"])
        assert embedded() == []
        assert "1024 dimensions, but the index has 256" in status.backlog().error


def test_a_batch_is_halved_until_the_server_takes_it(store, provider):
    provider.answer = lambda body: refusal(400) if len(body["input"]) > 10 else embeddings(body)
    add(store, [f"text {n}" for n in range(130)])
    assert len(embedded()) == 130
    assert len(provider.requests) < 40


def test_batches_are_bounded_by_tokens_in_any_script(store, provider, configure):
    configure(EMBEDDING_BATCH_TOKENS=1000)
    add(store, [f"{n}" + "倉" * 200 for n in range(20)])
    assert max(len("".join(request["input"])) for request in provider.requests) <= 1000


def test_long_text_is_cut_for_the_model_only(store, provider):
    provider.answer = lambda body: refusal(500) if max(map(len, body["input"])) > 2048 else embeddings(body)
    text = "a long story " * 460
    store.remember(text, user="ana")
    hits = store.search(text, user="ana")
    assert (contents(hits), hits.degraded, status.backlog().waiting) == ([text], False, 0)


def test_blanks_are_never_sent(store, provider):
    store.add_doc("Guide", "# One" + "\n" * 3000 + "# Two", user="ana")
    add(store, ["", "oak"])
    assert contents(store.search("  ", user="ana"))[0] == "oak"
    assert len(provider.texts) == 2
    assert all(text.strip() for text in provider.texts)


@pytest.mark.parametrize("number", [0.0, float("nan"), 1e39])
def test_zero_and_non_finite_vectors_are_refused(store, provider, number):
    def spoil_elm(body):
        pairs = zip(body["input"], embeddings(body)["data"], strict=True)
        return {"data": [{**item, "embedding": [number] * 64} if text == "elm" else item for text, item in pairs]}

    provider.answer = spoil_elm
    add(store, TREES)
    assert embedded() == ["oak", "oak", "ash"]
    assert "zero or not finite" in Passage.objects.get(text="elm", chunk=0).error
    assert contents(store.search("ash", user="ana", min_similarity=0.9)) == ["ash"]
    assert store.search("elm", user="ana").degraded


def test_one_refused_text_holds_up_no_other_and_is_given_up_on(store, provider):
    provider.answer = lambda body: refusal(500) if "elm" in body["input"] else embeddings(body)
    add(store, TREES)
    assert embedded() == ["oak", "oak", "ash"]
    assert contents(store.search("elm", user="ana", mode="text")) == ["elm"]
    for _ in range(20):
        sql("UPDATE memory_passage SET retry_at = retry_at - interval '30 days'")
        upkeep.embed_backlog()
    assert Passage.objects.get(text="elm", chunk=0).attempts == embedding.MAX_ATTEMPTS
    provider.answer = embeddings
    assert retry() == 1


@pytest.mark.parametrize(
    "answer",
    [refusal(503), refusal(500), refusal(401), refusal(429, headers={"Retry-After": 100}), (200, b"<html>", {})],
    ids=str,
)
def test_an_outage_loses_nothing_and_costs_few_calls(store, provider, answer):
    add(store, ["before"])
    provider.answer = lambda body: answer
    add(store, [f"tree {n}" for n in range(50)])
    assert len(provider.requests) <= 4
    hits = store.search("7", user="ana")
    assert (contents(hits), hits.degraded) == (["tree 7"], True)
    assert not Passage.objects.filter(attempts__gt=0).exists()
    provider.answer = embeddings
    assert retry() == 50
    assert not store.search("7", user="ana").degraded


def test_a_brief_throttle_is_waited_out(store, provider):
    provider.answer = lambda body: (
        embeddings(body) if provider.requests[1:] else refusal(429, headers={"retry-after-ms": 5})
    )
    add(store, ["oak"])
    assert embedded() == ["oak"]


def test_a_hanging_server_times_out(store, provider, configure):
    configure(EMBEDDING_TIMEOUT=0.1)
    provider.answer = lambda body: time.sleep(1) or embeddings(body)
    add(store, ["oak"])
    assert "did not answer" in status.backlog().error


def test_an_embedder_that_raises_fails_no_write(store, configure):
    configure(EMBEDDER="tests.embedding.test_embedders.broken")
    add(store, ["oak"])
    assert "RuntimeError: out of memory" in status.backlog().error


def test_an_edit_during_an_outage_leaves_no_old_vector(store, provider):
    written = store.remember("prefers tea", user="ana")
    provider.answer = lambda body: refusal(503)
    store.update(written.id, content="bike needs a new chain")
    provider.answer = embeddings
    assert store.search("prefers tea", user="ana", min_similarity=0.5) == []


@pytest.mark.parametrize("meanwhile", ["edit", "forget"])
def test_a_late_vector_lands_nowhere(store, provider, meanwhile):
    written = store.remember("prefers tea", user="ana", wait=False)
    asked, go = threading.Event(), threading.Event()

    def slow_for_tea(body):
        if body["input"] == ["prefers tea"]:
            asked.set()
            go.wait(10)
        return embeddings(body)

    provider.answer = slow_for_tea
    worker = in_thread(upkeep.embed_backlog)
    assert asked.wait(10)
    store.forget(user="ana") if meanwhile == "forget" else store.update(written.id, content="new chain")
    go.set()
    worker.result(10)
    assert store.search("prefers tea", user="ana", min_similarity=0.5) == []
    assert Passage.objects.count() == Memory.objects.count() == (meanwhile == "edit")


def test_in_a_transaction_a_write_is_findable_at_once_and_embedded_on_commit(store, provider):
    with transaction.atomic():
        store.remember("oak", user="ana")
        assert contents(store.search("oak", user="ana", mode="text")) == ["oak"]
        assert provider.requests == []
    assert embedded() == ["oak"]


def test_a_slow_model_holds_no_connection(api, provider, settings):
    go = threading.Event()
    provider.answer = lambda body: go.wait(30) and embeddings(body)
    connection.settings_dict["ATOMIC_REQUESTS"] = True
    connection.pool.resize(1, 4)
    try:
        writes = [
            in_thread(lambda n=n: api.post("/memories", json={"content": f"{n}", "user": "ana"})) for n in range(12)
        ]
        eventually(lambda: len(provider.requests) == 12)
        assert len(api.get("/memories?user=ana").json()["items"]) == 12
        go.set()
        assert {write.result(30).status_code for write in writes} == {201}
    finally:
        connection.settings_dict["ATOMIC_REQUESTS"] = False
        connection.pool.resize(1, 16)
    assert len(embedded()) == 12


def test_workers_share_a_backlog(store, provider):
    store.remember_many([{"content": f"fact {n}", "user": "ana"} for n in range(600)], wait=False)
    assert provider.requests == []
    assert sum(done["embedded"] for done in together(lambda n: upkeep.embed_backlog(), 3)) == 600
    assert len(provider.texts) == 600


def test_the_fake_is_repeatable():
    first, again, other = FakeEmbedder().embed(["red kite", "Red kite!", "blue whale"])
    assert first @ again == pytest.approx(1)
    assert abs(first @ other) < 0.3


def test_a_vector_outwaits_a_brief_lock_on_its_passage(store, monkeypatch):
    store.remember("tea", user="ana", wait=False)
    passage, paused, free = Passage.objects.get(), threading.Semaphore(0), threading.Event()

    def pause(seconds):
        if seconds:
            paused.release()
            free.wait()

    monkeypatch.setattr(embedding, "time", SimpleNamespace(sleep=pause))
    index = passage.search_index
    with transaction.atomic():
        Passage.objects.select_for_update().get()
        index.width = 3
        saving = in_thread(lambda: embedding.save(index, {passage.pk: np.ones(3, np.float32)}))
        assert paused.acquire(timeout=10)
    free.set()
    saving.result()
    assert Passage.objects.get().embedding is not None


@pytest.mark.no_database
@pytest.mark.parametrize(
    ("embedder", "cure"),
    [("local", "Set EMBEDDER to 'sentence-transformers'"), ("sentence-transformers", "pip install")],
)
def test_a_model_that_cannot_be_loaded_fails_the_check(configure, embedder, cure):
    configure(EMBEDDER=embedder, EMBEDDING_MODEL="intfloat/e5-small-v2")
    [error] = checks.run_checks(tags=["memory"], databases=[])
    assert (error.id, cure in error.hint) == ("memory.E006", True)
