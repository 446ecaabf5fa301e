import random
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Now

from memory.models import Entry, Memory, Passage, Tally
from memory.search.index import cache
from memory.search.metrics import metrics
from memory.services.background import upkeep
from tests.support.helpers import contents, expire, in_thread, sql, together

WORDS = ["oak", "elm", "ash", "fir", "yew", "pine", "larch", "beech"]
SCOPES = [{"user": "ana"}, {"user": "ben", "agent": "bot"}, {"agent": "bot"}, {"session": "team"}]


def loads():
    return metrics().registry.get_sample_value("memory_cache_lookups_total", {"result": "load"}) or 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.system
def test_cached_results_always_equal_uncached_ones(store, monkeypatch, seed):
    chance = random.Random(seed)

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 4)))

    def some():
        rows = chance.choice([Memory, Entry]).objects
        ids = list(rows.unexpired().order_by("pk").values_list("pk", flat=True))
        return rows.filter(pk__in=chance.sample(ids, min(2, len(ids))))

    def join():
        if not store.sessions.list(external_id="team"):
            store.sessions.create(external_id="team")
        store.sessions.update(
            next(s for s in store.sessions.list(external_id="team") if len(s.users) != 1 or s.shared).id,
            users=[chance.choice(["ana", "ben"])],
        )

    steps = [
        *[
            lambda: store.remember(
                text(), **chance.choice(SCOPES[:3]), key=chance.choice([None, "k"]), wait=chance.random() < 0.7
            )
        ]
        * 4,
        *[
            lambda: store.add_messages(
                [{"content": text()}] * 2, user=chance.choice(["ana", "ben"]), session=chance.choice(["s", "team"])
            )
        ]
        * 3,
        lambda: some().update(content=text()),
        lambda: some().delete(),
        lambda: expire(some()),
        lambda: some().update(expires_at=Now() + timedelta(1)),
        lambda: store.forget(user="ben", **chance.choice([{}, {"agent": "bot"}])),
        join,
        upkeep.embed_backlog,
        upkeep.sweep,
    ]

    def check():
        query, scope = text(), chance.choice(SCOPES)
        cached = store.search(query, limit=200, **scope)
        with monkeypatch.context() as patch:
            patch.setattr(cache, "_scopes", dict)
            fresh = store.search(query, limit=200, **scope)
        assert {hit.id: hit.score for hit in cached} == pytest.approx({hit.id: hit.score for hit in fresh}, abs=1e-3)
        assert cached.degraded or len(cached) == len(
            store.list(limit=200, **scope) + store.list("message", limit=200, **scope)
        )

    store.sessions.create(external_id="team", users=["ana", "ben"])
    for _ in range(70):
        with ExitStack() as stack:
            if rolls_back := chance.random() < 0.2:
                stack.enter_context(transaction.atomic())
            chance.choice(steps)()
            check()
            if rolls_back:
                transaction.set_rollback(True)
        check()


def test_another_process_shows_in_the_next_search_without_a_reload(store, site):
    store.remember("first", user="ana")
    store.search("x", user="ana")
    before = loads()
    site.python(
        "import memory; s = memory.connect(); s.remember('second', user='ana'); s.delete(s.list(user='ana')[1].id)"
    )
    assert contents(store.search("x", user="ana")) == ["second"]
    assert loads() == before


def test_a_late_commit_is_seen_and_an_open_one_is_not(store):
    store.remember("first", user="ana")
    with transaction.atomic():
        store.remember("slow", user="ana")
        assert len(store.search("x", user="ana")) == 2
        in_thread(lambda: store.remember("quick", user="ana")).result(10)
        assert sorted(contents(in_thread(lambda: store.search("x", user="ana")).result(10))) == ["first", "quick"]
    assert len(store.search("x", user="ana")) == 3


def test_racing_writers_keep_the_tally_true(store):
    def write(n):
        for k in range(10):
            written = store.remember(f"{n} {k}", user="ana")
            assert written.id in [hit.id for hit in store.search("x", user="ana", limit=100)]
            if k % 3 == 0:
                store.delete(written.id)

    together(write, 6)
    assert Tally.objects.aggregate(n=Sum("passages"))["n"] == Passage.objects.count() == 36
    assert sql("SELECT bit_xor(checksum) FROM memory_tally") == sql("SELECT bit_xor(stamp) FROM memory_passage")


def test_the_cache_keeps_to_its_cap(store, configure):
    configure(CACHE_BYTES=100_000)
    store.remember_many([{"content": f"note {n}", "user": f"user {n % 10}"} for n in range(200)])
    store.remember_many([{"content": f"note {n}", "user": "large"} for n in range(200)])
    for user in [*(f"user {n}" for n in range(10)), "large"]:
        assert len(store.search("note", user=user, limit=20)) == 20
        assert 0 < cache.size() <= 100_000


def test_the_words_and_language_of_a_deleted_row_go_with_it(store):
    store.remember("the film ended", user="ana")
    store.add_messages([{"content": "stays"}], user="ana")
    gone = store.add_messages([{"content": "Es war teuer", "name": "Zoe", "language": "german"}], user="ana")[0]
    store.search("film", user="ana")
    store.delete(gone.id)
    assert store.search("war ended", user="ana", mode="text", all_words=True) == []
    held = [(list(entry.arrays.vocabulary), list(entry.arrays.speakers)) for entry in cache._scopes().values()]
    assert held == [(["film", "end"], [""]), (["stay"], [""])]


def test_an_agents_knowledge_is_held_once_for_all_users_and_kinds(store):
    store.remember_many([{"content": f"rule {n}", "agent": "bot"} for n in range(300)])
    store.add_doc("Rules", "rule book", agent="bot")
    store.search("rule", agent="bot")
    held, before = cache.size(), loads()
    for user in range(5):
        store.add_messages([{"content": "my rule"}], user=user, agent="bot")
        for kinds in (None, ["memory", "message"], ["doc"]):
            assert store.search("rule", user=user, agent="bot", kinds=kinds)
    assert (loads() - before, cache.size() < 1.5 * held) == (5, True)


def test_rows_after_a_kept_head_are_found_and_ranked_alike(store):
    chance = random.Random(0)
    for session in range(20):
        store.add_messages(
            [{"content": " ".join(chance.choices(WORDS, k=4))} for _ in range(20)], user="ana", session=session
        )
    store.search("oak larchh", user="ana")
    for n in range(3):
        store.add_messages([{"content": f"oak and juniper {n}"}], user="ana", session=n)
        kept = store.search("oak junipre", user="ana", limit=500)
        assert sum("juniper" in hit.content for hit in kept[: n + 1]) == n + 1
    assert next(iter(cache._scopes().values())).arrays.inherited
    cache.clear()
    fresh = {hit.id: hit.score for hit in store.search("oak junipre", user="ana", limit=500)}
    assert {hit.id: hit.score for hit in kept} == pytest.approx(fresh, abs=1e-3)


def test_reading_a_doc_again_and_again_rewrites_its_passages_once(store):
    store.add_doc("Manual", "a long text", user="ana", ttl=3600)
    stamps = {(store.search("text", user="ana", refresh_ttl=True) and Passage.objects.get().stamp) for _ in range(3)}
    assert len(stamps) == 1
