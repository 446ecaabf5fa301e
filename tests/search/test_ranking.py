"""Who and when a search favours, what relevance means, and a floor on recall."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.utils import timezone

import memory
from harness import chats, datasets
from harness.site import eventually
from memory.embedding.local import LocalEmbedder
from memory.embedding.providers import DEFAULT_MODELS, _in_process
from memory.models import Memory
from memory.search import parameters
from tests.support.helpers import chat, contents

NOW = datetime.now(UTC)
PACIFIC = "America/Los_Angeles"


def compressed(texts):
    """The default model with all its cosines between 0.75 and 1, as the E5 models have them."""
    return [np.append(vector, 3**0.5) for vector in _in_process(LocalEmbedder, DEFAULT_MODELS["local"]).embed(texts)]


def shortest_first(query, texts):
    return [-len(text) for text in texts]


def too_few(query, texts):
    return [1]


def first(store, query, **options):
    return store.search(query, user="ana", **options)[0]


@pytest.mark.system
def test_recall_on_made_up_histories(store, real_model):
    """The floors are just under what the weights reach, so a feature that stops working shows."""
    for name, floors in {"support": (0.66, 0.77), "personal": (0.48, 0.64)}.items():
        history = list(datasets.history(name))
        chats.load(store, history)
        assert all(np.greater_equal(chats.recall(store, history), floors)), name


def test_every_weighted_feature_moves_some_score_its_way(store):
    store.add_messages([{"role": "system", "content": "Sell oboes"}], user="ana", session="s0")
    chat(
        store,
        "I bought 2 oboes yesterday",
        "Oboes are fine. " * 20,
        "Is INV-20417 for them?",
        name="Ana",
        at="2025-03-04",
    )
    chat(store, "Nothing much", "I see", name="Ben", at="2025-03-06")
    signs = set()
    for query in (
        "Ana's oboes on 4 March 2025, INV-20417",
        "How many oboes did I buy in total?",
        "what did you say about oboes",
    ):
        for hit in store.search(query, user="ana", explain=True):
            assert hit.score == pytest.approx(sum(hit.explain.values()), abs=1e-4)
            signs |= {(name, np.sign(part)) for name, part in hit.explain.items()}
    against = {"speaker", "assistant", "instruction", "echo", "prose", "question", "length"}
    assert {(name, -1 if name in against else 1) for name in parameters.WEIGHTS.keys() - {"whole"}} <= signs


class TestRoles:
    @pytest.fixture(autouse=True)
    def booking(self, store, real_model):
        chat(
            store,
            "Book a dinner for my brother",
            "Is there anything that your brother doesn't eat?",
            "He eats no meat.",
        )
        chat(store, "I want to try a new restaurant", "I recommend the restaurant Casa Aleixo.")

    def test_the_user_leads(self, store):
        roles = [hit.role for hit in store.search("what doesn't my brother eat?", user="ana", limit=3)]
        assert roles == ["user", "user", "assistant"]

    def test_unless_the_query_asks_what_the_assistant_said(self, store):
        assert "Casa Aleixo" in first(store, "which restaurant did you recommend?").content

    def test_roles_filter(self, store):
        assert [hit.role for hit in store.search("x", user="ana", roles=["assistant"])] == ["assistant"] * 2


@pytest.mark.parametrize(
    ("query", "is_named"),
    [
        ("what will the parcel cost?", False),
        ("Will the parcel come?", False),
        ("what did Will send?", True),
        ("will's parcel", True),
    ],
)
def test_an_ordinary_word_is_no_name(store, query, is_named):
    store.add_messages([{"name": name, "content": f"{name} sent a parcel"} for name in ("Will", "Eva")], user="ana")
    assert ("speaker" in first(store, query, explain=True).explain) is is_named


@pytest.mark.parametrize("embedder", ["local", "none"])
def test_a_question_about_now_gets_the_later_statement(store, configure, embedder):
    configure(EMBEDDER=embedder)
    store.remember("Omar drinks green tea", user="ana", occurred_at="2023-05-01")
    store.remember("Omar works at the library", user="ana", occurred_at="2023-05-01")
    store.remember("Omar gave up tea and switched to coffee", user="ana")
    assert "coffee" in first(store, "what does Omar drink now?").content
    assert "library" in first(store, "where does Omar work now?").content


def test_all_words_holds_in_vector_mode(store):
    store.remember_many([{"content": text, "user": "ana"} for text in ("red kite", "red fox")])
    assert contents(store.search("red kite", user="ana", mode="vector", all_words=True)) == ["red kite"]


class TestDays:
    def test_a_named_day_beats_its_neighbours(self, store, real_model):
        lunches = [
            "a sandwich",
            "leftover rice with some peas",
            "soup",
            "a big lunch of pasta",
            "salad",
            "sushi",
            "eggs",
        ]
        for ago, lunch in enumerate(lunches):
            store.remember(f"I had {lunch} for lunch", user="ana", occurred_at=NOW - timedelta(ago))
        assert "rice" in first(store, "what did I have for lunch yesterday?").content

    @pytest.mark.parametrize("at", ["2025-03-04T19:30-08:00", "2025-03-04T16:00-08:00", "2025-03-04"])
    def test_the_time_zone_decides_what_a_day_is(self, store, at):
        """The second is midnight in UTC, which is also how the third is stored."""
        store.remember("Dinner with Rui", user="ana", occurred_at=at)
        for other in ("2025-03-03T19:30-08:00", "2025-03-05T19:30-08:00", "2025-03-05"):
            store.remember(f"Dinner with Rui and {len(other)}", user="ana", occurred_at=other)
        hits = store.search("dinner on 4 March 2025", user="ana", timezone=PACIFIC, explain=True)
        assert [hit.content for hit in hits if hit.explain["day"]] == ["Dinner with Rui"] == [hits[0].content]
        assert "- (2025-03-04) Dinner with Rui\n" in store.context("dinner", user="ana", timezone=PACIFIC).text

    def test_a_date_alone_keeps_its_day_in_every_zone(self, store):
        moment = store.remember("Dinner", user="ana", occurred_at="2025-03-03T16:00-08:00")
        store.update(moment.id, occurred_at="2025-03-04")
        for zone in (PACIFIC, ZoneInfo("Pacific/Kiritimati")):
            hit = first(store, "dinner on 4 March 2025", timezone=zone, explain=True)
            assert (str(hit.day), hit.explain["day"] > 0) == ("2025-03-04", True)

    def test_the_default_is_djangos_current_zone(self, store):
        store.remember("Dinner", user="ana", occurred_at="2025-03-04T19:30-08:00")
        with timezone.override(PACIFIC):
            assert asyncio.run(store.asearch("dinner", user="ana"))[0].day == first(store, "dinner").day
            assert str(first(store, "dinner").day) == "2025-03-04"
        assert str(first(store, "dinner").day) == "2025-03-05"

    @pytest.mark.parametrize("zone", ["Lisbon", "../etc", "", 3, "Europe"])
    def test_an_unknown_zone_is_named(self, store, zone):
        with pytest.raises(memory.InvalidInput, match="timezone: must be the name"):
            store.search("x", user="ana", timezone=zone)


@pytest.mark.parametrize("settings_", [{}, {"CACHE_BYTES": 0}])
def test_a_value_dated_ahead_waits_for_its_day(store, configure, settings_):
    configure(**settings_)

    def current():
        listed = sorted(contents(store.list(user="ana")))
        assert listed == sorted(contents(store.search("job", user="ana"))) == sorted(contents(Memory.objects.current()))
        return listed

    store.remember("flight", user="ana", key="trip", occurred_at=NOW + timedelta(400))
    for job, at in (("baker", "2024-01-01"), ("pilot", NOW + timedelta(400)), ("clerk", None)):
        store.remember(job, user="ana", key="job", occurred_at=at)
    assert current() == ["clerk", "flight"]
    assert sorted(contents(store.list(user="ana", as_of=NOW + timedelta(401)))) == ["flight", "pilot"]
    store.remember("judge", user="ana", key="job", occurred_at=datetime.now(UTC) + timedelta(seconds=1))
    eventually(lambda: "judge" in contents(store.search("job", user="ana")))
    assert current() == ["flight", "judge"]


@pytest.mark.parametrize(
    "embedder", ["local", "tests.search.test_ranking.compressed", "memory.testing.FakeEmbedder", "none"]
)
def test_relevance_means_the_same_in_any_scope_and_with_any_model(store, configure, embedder):
    configure(EMBEDDER=embedder)
    fact, query = "The boiler is serviced every March", "When is the boiler serviced?"
    store.remember(fact, user="ana")
    alone = first(store, query).relevance
    store.remember_many([{"content": f"The kettle on floor {n} is descaled weekly", "user": "ana"} for n in range(40)])
    assert first(store, query).relevance == pytest.approx(alone, abs=0.01)
    assert alone > 0.8
    assert contents(store.search(query, user="ana", min_relevance=0.5)) == [fact]
    assert store.search("Who painted the Sistine Chapel?", user="ana", min_relevance=0.25) == []
    assert Memory.objects.hybrid_search(query, min_relevance=0.5)[0].relevance == pytest.approx(alone, abs=0.01)


class TestReranker:
    @pytest.fixture(autouse=True)
    def teas(self, store):
        store.remember_many(
            [{"content": text, "user": "ana"} for text in ("green tea, green tea", "a green tea", "tea")]
        )

    def test_it_decides_the_order(self, store, configure):
        assert first(store, "green tea").content != "tea"
        configure(RERANKER="tests.search.test_ranking.shortest_first")
        hits = store.search("green tea", user="ana", explain=True)
        assert (contents(hits), hits.degraded) == (["tea", "a green tea", "green tea, green tea"], False)
        assert hits[0].explain["reranker"] > 0
        assert first(store, "green tea", offset=1).content == "a green tea"

    @pytest.mark.parametrize("path", ["tests.search.test_ranking.too_few", "builtins.int", "no.such"])
    def test_if_it_fails_the_search_is_degraded(self, store, configure, path):
        before = contents(store.search("green tea", user="ana"))
        configure(RERANKER=path)
        hits = store.search("green tea", user="ana")
        assert (contents(hits), hits.degraded, store.context("green tea", user="ana").degraded) == (before, True, True)


def test_a_long_thai_text_is_not_relevant_by_its_common_letters(store, configure):
    configure(EMBEDDER="none")
    weather = "วันนี้อากาศร้อนมากและมีฝนตกในตอนเย็น การเดินทางไปทำงานใช้เวลานานกว่าปกติ เพราะรถติดบนทางด่วนเข้าเมือง"
    store.remember(weather, user="ana")
    store.remember("ร้านอาหารที่ฉันชอบมากที่สุดอยู่ใกล้ตลาด", user="ana")
    restaurant, other = store.search("ร้านอาหารที่ฉันชอบมากที่สุดเปิดกี่โมงและรับบัตรเครดิตไหม", user="ana")
    assert other.content == weather
    assert other.relevance < 0.4 < 0.6 < restaurant.relevance
