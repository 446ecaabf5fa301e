"""A chat's long reply is embedded after `add` has returned, and nothing depends on that having happened."""

import threading
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from harness.provider import embeddings
from memory.models import Passage
from memory.services.indexing import replies
from tests.support.helpers import contents

REPLY = "Descale the kettle with citric acid once a month, and rinse it twice before you boil water again. " * 4


def reply(text=REPLY):
    return {"role": "assistant", "content": text}


@pytest.fixture
def no_thread(monkeypatch):
    """As if the process had died, or another one were still at work."""
    monkeypatch.setattr(replies, "_pool", lambda: SimpleNamespace(submit=lambda *work: Future()))
    monkeypatch.setattr(replies, "_waiting", set())


def test_add_does_not_wait_for_the_model(store, provider):
    chat, may_answer = store.chat(user="ana"), threading.Event()
    chat.add({"role": "user", "content": "How do I clean it?"})
    provider.answer = lambda body: may_answer.wait(30) and embeddings(body)
    chat.add(reply())
    assert contents(store.search("citric", user="ana", mode="text")) == [REPLY]
    assert Passage.objects.filter(embedding=None).count() == 1
    may_answer.set()
    replies.wait_for_all()
    assert list(Passage.objects.filter(embedding=None).union(Passage.objects.filter(judged=False, chunk=0))) == []


def test_a_search_that_comes_sooner_finds_it_by_meaning(store, no_thread):
    store.chat(user="ana").add({"role": "user", "content": "Hello"})
    store.chat(user="ana").add(reply())
    assert Passage.objects.filter(embedding=None).exists()
    best = store.search("descale the kettle", user="ana", mode="vector")[0]
    assert (best.content, best.similarity > 0.3) == (REPLY, True)


def test_the_next_statement_does_not_wait_for_it(store, no_thread):
    chat = store.chat(user="ana")
    chat.add({"role": "user", "content": "Hello"})
    chat.add(reply())
    chat.add({"role": "user", "content": "I am allergic to peanuts."})
    assert [each.text for each in store.profile(user="ana").statements] == ["I am allergic to peanuts."]


def test_an_echo_of_what_was_just_withdrawn_is_hidden_at_once(store, real_model):
    chat = store.chat(user="ana")
    for text in ("My locker code is 4471.", "Please forget my locker code"):
        chat.add({"role": "user", "content": text})
    chat.add(reply(f"I have forgotten that it is 4471. {REPLY}"))
    assert (replies._waiting, Passage.objects.filter(text__contains="4471").exists()) == (set(), False)


def test_a_script_that_ends_at_once_leaves_nothing_undone(site):
    script = f"import memory; memory.connect().chat(user='ana').add({reply(REPLY * 10)})"
    site.python(script, MEMORY_EMBEDDER="local")
    assert Passage.objects.count() > 1
    assert not Passage.objects.filter(embedding=None).exists()
