"""Where a visitor and an account have the same thing, a merge loses neither."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory import signals
from memory.adapters.anthropic import MemoryTool
from memory.models import Entry, Memory
from tests.support.helpers import contents, sql


@pytest.mark.parametrize(
    ("visitors", "accounts"), [("notes.md", "notes.md"), ("notes/a.md", "notes"), ("notes", "notes/a.md")]
)
def test_a_clashing_file_is_renamed(store, visitors, accounts):
    for user, path in (("visitor", visitors), ("ana", accounts)):
        MemoryTool(store, user=user).call({"command": "create", "path": f"/memories/{path}", "file_text": user})
    store.users.merge("visitor", into="ana")
    paths = {doc.content: doc.key for doc in store.list("doc", user="ana")}
    assert paths["ana"] == f"/memories/{accounts}"
    for text, path in paths.items():
        assert MemoryTool(store, user="ana").call({"command": "view", "path": path}).endswith(text)


@pytest.mark.parametrize("key", [None, "diet"])
@pytest.mark.parametrize("ttls", [(None, 60), (60, None), (600, 60), (60, 600)])
def test_the_same_fact_stands_once_with_the_longer_life(store, shop, key, ttls):
    facts = [
        store.remember("Is vegan", user=user, key=key, ttl=ttl)
        for user, ttl in zip(("ana", "visitor"), ttls, strict=True)
    ]
    store.link(facts[1].id, store.remember("Likes tofu", user="visitor").id)
    pin = shop.Pin.objects.create(cascades_id=facts[1].id)
    store.users.merge("visitor", into="ana")
    [fact] = [each for each in store.list(user="ana") if each.content == "Is vegan"]
    assert fact.expires_at == (None if None in ttls else facts[ttls.index(600)].expires_at)
    pin.refresh_from_db()
    assert (str(pin.cascades_id), len(store.related(fact.id))) == (fact.id, 1)


def test_the_same_words_on_another_day_are_another_fact(store):
    for user, day in (("ana", "2025-01-01"), ("visitor", "2025-01-02")):
        store.remember("Ran 5 km", user=user, occurred_at=day)
    store.users.merge("visitor", into="ana")
    assert Memory.objects.count() == 2


def test_a_session_does_not_hide_a_shared_one(store):
    store.sessions.create(external_id="team", users=["ana", "ben"])
    for user in ("ben", "visitor"):
        store.add_messages([{"content": f"from {user}"}], user=user, session="team")
    store.users.merge("visitor", into="ana")
    assert contents(store.chat(user="ana", session="team").messages()) == ["from ben"]
    assert len(store.chats(user="ana")) == 2


def test_signals_name_the_account_and_passages_move_in_one_statement(store):
    store.add_messages([{"content": "Hi"}], user="ana")
    store.add_messages([{"content": f"turn {n}"} for n in range(50)], user="visitor", wait=False)
    users = set()
    signals.written.connect(note := lambda user, **kwargs: users.add(user), Entry)
    with CaptureQueriesContext(connection) as queries:
        store.users.merge("visitor", into="ana")
    signals.written.disconnect(note, Entry)
    assert users == {"ana"}
    assert len(queries) < 100
    assert sql("SELECT count(DISTINCT cmin::text) FROM memory_passage WHERE text LIKE 'turn%%'") == [(1,)]
