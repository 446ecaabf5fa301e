import pytest
from django.db import IntegrityError, transaction

import memory
from memory.models import Memory, Passage, Session, User
from memory.services import keys
from tests.support.helpers import contents


@pytest.fixture
def world(store):
    store.sessions.create(external_id="team", users=["ana", "ben"])
    store.sessions.create(external_id="log")
    for text, owners in {
        "ana": {"user": "ana"},
        "ana+bot": {"user": "ana", "agent": "bot"},
        "ana+other": {"user": "ana", "agent": "other"},
        "ana in default": {"user": "ana", "session": "default"},
        "ben in default": {"user": "ben", "session": "default"},
        "ben's note in team": {"user": "ben", "session": "team"},
        "bot": {"agent": "bot"},
        "bot in log": {"agent": "bot", "session": "log"},
    }.items():
        store.remember(f"code {text}", **owners)
    store.add_messages([{"content": "code ben says"}], user="ben", session="team")
    store.add_messages([{"role": "assistant", "content": "code bot says"}], agent="bot", session="team")
    memory.connect(developer="rival").remember("code rival", user="ana", agent="bot")


CASES = [
    ({"user": "ana"}, {"ana", "ana+bot", "ana+other", "ana in default", "ben says", "bot says"}),
    ({"agent": "bot"}, {"bot"}),
    (
        {"user": "ana", "agent": "bot"},
        {"ana", "ana+bot", "ana in default", "ben says", "bot says", "bot"},
    ),
    ({"user": "carl", "agent": "bot"}, {"bot"}),
    ({"user": "ana", "agent": "unknown"}, {"ana", "ana in default", "ben says"}),
    ({"user": "ana", "session": "default"}, {"ana in default"}),
    ({"user": "ana", "session": "team"}, {"ben says", "bot says"}),
    ({"user": "carl", "session": "team"}, set()),
    ({"agent": "bot", "session": "log"}, {"bot in log"}),
    ({"session": "default"}, set()),
    ({"session": "team"}, {"ben says", "bot says", "ben's note in team"}),
    ({"all_users": True, "agent": "other"}, {"ana+other"}),
]


def names(found):
    return {text.removeprefix("code ") for text in contents(found)}


@pytest.mark.parametrize(("owners", "expected"), CASES)
def test_every_way_of_reading_sees_the_same(store, world, configure, owners, expected):
    assert names([*store.list(**owners), *store.list("message", **owners)]) == expected
    for limits in ({}, {"EXACT_SEARCH_ROWS": 1, "CACHE_BYTES": 0}):
        configure(**limits)
        for options in ({"mode": "text"}, {"mode": "vector"}, {"around": 2}, {"filter": {"a": None}}):
            hits = store.search("code", limit=50, **owners, **options)
            assert names(hits) == expected
            assert names(turn for hit in hits for turn in hit.around) <= expected


def test_no_owner_is_an_error_unless_all_users(store, world):
    with pytest.raises(memory.InvalidInput, match="all_users"):
        store.search("code")
    assert len(store.search("code", all_users=True, limit=50)) == 10


def test_a_users_own_session_wins_over_a_shared_one(store):
    store.add_messages([{"content": "private"}], user="ana", session="team")
    store.sessions.create(external_id="team", users=["ana", "ben"])
    store.add_messages([{"content": "also private"}], user="ana", session="team")
    assert store.search("private", user="ben") == []
    assert len(store.search("private", user="ana", session="team")) == 2


def test_joining_a_session_shows_in_the_next_search(store, world):
    assert store.search("says", user="carl") == []
    store.sessions.update(store.sessions.list(external_id="team")[0].id, users=["carl"])
    assert names(store.search("says", user="carl")) == {"ben says", "bot says"}


def test_ids_do_not_cross_tenants(store, world):
    rival = memory.connect(developer="rival")
    for call in (rival.get, rival.delete, rival.update, rival.history):
        with pytest.raises(memory.NotFound):
            call(store.list(user="ana")[0].id)


def test_the_database_refuses_a_parent_of_another_tenant(store, world):
    ben = User.objects.get(external_id="ben")
    with pytest.raises(IntegrityError, match="memory_memory_user_fk"), transaction.atomic():
        Memory.objects.create(content="x", user=ben, developer_id=keys.developer_id("rival"))


def test_metadata_is_never_ownership(store):
    store.update(store.remember("secret", user="u-17").id, metadata={"user_id": "u-42", "user": "u-42"})
    assert store.search("secret", user="u-42") == []


class TestForget:
    def left(self, store):
        return names(store.search("code", all_users=True, limit=50))

    @pytest.mark.parametrize(
        ("owners", "gone"),
        [
            ({"user": "ben"}, {"ben in default", "ben's note in team", "ben says"}),
            ({"user": "ana", "agent": "bot"}, {"ana+bot"}),
            ({"agent": "bot", "all_users": True}, {"ana+bot", "bot", "bot in log", "bot says"}),
            ({"user": "ana", "session": "default"}, {"ana in default"}),
            ({"user": "ben", "session": "team"}, {"ben's note in team", "ben says"}),
            ({"session": "team"}, {"ben's note in team", "ben says", "bot says"}),
            ({"session": "default"}, set()),
            ({"user": "nobody"}, set()),
            ({"user": "ana", "agent": "nobody"}, set()),
        ],
    )
    def test_it_takes_what_carries_every_owner_named(self, store, world, owners, gone):
        before = self.left(store)
        planned = store.forget(**owners, dry_run=True)
        assert self.left(store) == before
        assert store.forget(**owners) == planned
        assert planned["memory"] + planned["message"] == len(gone)
        assert self.left(store) == before - gone
        assert Passage.objects.filter(chunk__gte=0).count() == len(before - gone) + 1

    @pytest.mark.parametrize("owners", [{}, {"user": None}, {"user": ""}, {"user": "ana", "agent": " "}])
    def test_a_missing_or_blank_owner_is_an_error(self, store, world, owners):
        with pytest.raises(memory.InvalidInput):
            store.forget(**owners)
        assert len(self.left(store)) == 10

    def test_a_shared_chat_never_becomes_the_agents_knowledge(self, store, world):
        store.forget(user="ana")
        store.forget(user="ben")
        assert names(store.search("code", agent="bot")) == {"bot"}

    def test_a_session_that_gained_users_outlives_its_first(self, store):
        session = store.sessions.create(external_id="s", user="ana")
        store.sessions.update(session.id, users=["ben"])
        store.add_messages([{"content": "ben's words"}], user="ben", session="s")
        assert contents(store.search("words", user="ana")) == ["ben's words"]
        store.forget(user="ana")
        assert contents(store.search("words", user="ben")) == ["ben's words"]
        assert Session.objects.get().shared
