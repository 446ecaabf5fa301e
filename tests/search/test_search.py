from datetime import UTC, datetime, timedelta
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import lookalikes
from memory.text import dates
from memory.text.chunking import ChunkSize, chunks
from memory.text.tokens import estimate
from tests.support.helpers import contents

DAY = datetime(2025, 3, 4, tzinfo=UTC)


@pytest.fixture
def add(store):
    return lambda *texts, **fields: store.remember_many([{"content": text, "user": "ana", **fields} for text in texts])


@pytest.fixture
def find(store):
    return lambda query, **options: contents(store.search(query, **{"user": "ana", **options}))


def test_higher_is_better_and_thresholds_are_on_similarity(store, add):
    add("the van is parked in bay 4", *(f"unrelated note {n}" for n in range(20)))
    for mode in ("hybrid", "vector", "text"):
        [hit] = store.search("the van is parked in bay 4", user="ana", mode=mode, min_similarity=0.5)
        assert hit.similarity == pytest.approx(1)
    scores = [hit.score for hit in store.search("van", user="ana", limit=30)]
    assert scores == sorted(scores, reverse=True)
    assert len(scores) == 21


def test_any_word_matches_unless_all_are_asked_for(add, find):
    add("The boiler is serviced every March", "The boiler is loud")
    assert find("when do we usually get the boiler serviced?", mode="text")[0].endswith("March")
    assert find("the boiler serviced", all_words=True) == ["The boiler is serviced every March"]


def test_bm25_uses_only_the_scopes_own_statistics(store, add):
    add("red fox", "red hen", "red cow", "blue fox fox")
    before = [hit.score for hit in store.search("red fox", user="ana", mode="text")]
    store.remember_many([{"content": f"fox {n}", "user": "ben"} for n in range(50)])
    hits = store.search("red fox", user="ana", mode="text")
    assert [hit.score for hit in hits] == before

    def term(having, count, length):
        return log(1 + (4 - having + 0.5) / (having + 0.5)) * count * 2.2 / (count + 1.2 * (0.5 + 0.5 * length / 2.25))

    raw = [term(3, 1, 2) + term(2, 1, 2), term(2, 2, 3), term(3, 1, 2), term(3, 1, 2)]
    assert np.corrcoef(before, raw)[0, 1] == pytest.approx(1)


def test_alpha_is_the_vectors_weight(store, add, find):
    add("running runners ran", "run of the mill", "of the day")
    assert find("run of the", alpha=1) == find("run of the", mode="vector")
    assert find("runner", alpha=0)[0] == "running runners ran"
    for hit in store.search("run", user="ana", explain=True):
        assert hit.score == pytest.approx(sum(hit.explain.values()), abs=1e-5)


def test_pages_neither_overlap_nor_skip(store, add, find):
    add(*(f"note {n}" for n in range(25)))
    store.add_doc("Long", "note note. " * 2000, user="ana")
    for mode in ("hybrid", "text", "vector"):
        pages = [text for offset in (0, 10, 20, 30) for text in find("note", mode=mode, offset=offset)]
        assert pages == find("note", mode=mode, limit=100)
        assert len(pages) == 26


def test_time_bounds_kinds_and_budget(store, add, find):
    for n in range(3):
        add(f"day {n}", occurred_at=DAY + timedelta(n))
    store.add_messages([{"content": "day " * 200}], user="ana")
    assert find("day", after=DAY + timedelta(1), before=DAY + timedelta(2)) == ["day 1"]
    assert sorted(find("day", as_of=DAY + timedelta(1))) == ["day 0", "day 1"]
    assert find("", kinds=["memory"]) == ["day 2", "day 1", "day 0"]
    assert len(find("day", max_tokens=7)) == 2


@pytest.mark.parametrize(
    ("text", "query", "language"),
    [
        ("倉庫の棚卸しは金曜日です", "棚卸し", None),
        ("我的猫叫小白", "猫", None),
        ("ฉันชอบกินข้าวผัดมาก", "ข้าวผัด", None),
        ("서울에서 살고 있습니다", "서울", None),
        ("Склад закрыт по пятницам", "пятница", None),
        ("मुझे किताबें पसंद हैं", "किताब", None),
        ("Café in Łódź", "CAFE lodz", None),
        ("Die Häuser sind alt", "Haus", "de-AT"),
        ("Nous mangions tard", "mangions", "french"),
    ],
)
def test_languages(add, find, text, query, language):
    add("something else")
    add(text, language=language)
    assert find(query, mode="text") == [text]


def test_the_stores_language(configure, add, find):
    configure(LANGUAGE="german")
    add("Die Häuser sind alt")
    assert find("Haus", mode="text") == ["Die Häuser sind alt"]


@pytest.mark.parametrize("kind", lookalikes.ids())
@pytest.mark.parametrize("as_messages", [False, True])
def test_an_exact_id_comes_first(store, add, find, kind, as_messages):
    pairs = lookalikes.ids(seed=1)[kind]
    texts = [text for text, _ in pairs]
    store.add_messages([{"content": text} for text in texts], user="ana") if as_messages else add(*texts)
    assert [find(query, limit=1)[0] for _, query in pairs] == texts


def test_a_typo_is_forgiven_but_another_word_is_not(add, find):
    records, pairs = lookalikes.names()
    add(*records, "the team won")
    assert [find(query, mode="text")[0] for _, query in pairs] == [text for text, _ in pairs]
    assert find("tea", mode="text") == find("reviewing2", mode="text") == []


def test_quoted_phrases(add, find):
    add("a kite, red and torn, a red kite's rival", "the kite is red red red", "To be, or not to be")
    assert find('"red kite"', mode="text") == find('"red kite"')[:1] == ["a kite, red and torn, a red kite's rival"]
    assert find('"not to be"', mode="text") == ["To be, or not to be"]
    assert find('"kite rival"', mode="text") == []
    assert len(find('"red kite"')) == 3


def test_diversity_and_recency(add, find):
    add("pizza with olives tonight", "pizza with olives tonight please", occurred_at=DAY)
    add("pizza dough recipe")
    assert find("pizza with olives")[2] == "pizza dough recipe"
    assert (
        find("pizza with olives", diversity=0.9)[1] == find("pizza with olives", recency=20)[0] == "pizza dough recipe"
    )


class TestConversation:
    @pytest.fixture(autouse=True)
    def chats(self, store):
        for n in range(30):
            filler = [
                {"name": name, "content": f"chatter{n} {name.lower()}{k}", "occurred_at": DAY - timedelta(100 + n)}
                for k in range(3)
                for name in ("Ana", "Ben")
            ]
            store.add_messages(filler, user="ana", session=f"old {n}")

    def say(self, store, *turns, session="s", **fields):
        messages = [{"name": name, "content": text, **fields} for name, text in turns]
        store.add_messages(messages, user="ana", session=session)

    def test_an_answer_is_found_by_its_question(self, store):
        self.say(
            store, ("Ben", "hello"), ("Ben", "Which instrument do you play?"), ("Ana", "The oboe"), ("Ben", "nice")
        )
        first, second = store.search("instrument played", user="ana", limit=2, around=1, explain=True)
        assert {first.content, second.content} == {"Which instrument do you play?", "The oboe"}
        answer = first if first.name == "Ana" else second
        assert answer.explain["neighbours"] > 0
        assert contents(answer.around) == ["Which instrument do you play?", "nice"]

    def test_the_speaker_named_leads(self, store):
        for name, other in (("Ana", "Ben"), ("Ben", "Ana")):
            self.say(store, (name, f"{other}, I adopted a puppy"), session=name)
        assert [store.search(f"what did {name} adopt?", user="ana")[0].name for name in ("Ana", "Ben")] == [
            "Ana",
            "Ben",
        ]

    def test_a_date_in_the_query_counts(self, store):
        for month in (3, 6):
            self.say(store, ("Ana", "we went hiking"), session=f"m{month}", occurred_at=DAY.replace(month=month))
        for query, session in (("hiking in March 2025", "m3"), ("hiking on 2025-06-02", "m6")):
            assert store.search(query, user="ana")[0].session == session

    def test_a_memory_that_spells_the_date_out_is_not_buried(self, store, add, find):
        self.say(store, ("Ana", "we went hiking"), occurred_at=DAY)
        add("The dentist is on 4 March")
        assert find("what is on 4 March?")[0] == "The dentist is on 4 March"

    def test_a_memory_competes_evenly_with_messages(self, store, add, find):
        self.say(store, ("Ben", "any peanuts left?"), ("Ana", "none, sorry"))
        add("Ana is allergic to peanuts")
        assert find("is Ana allergic to peanuts")[0] == "Ana is allergic to peanuts"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 8 may, 2023", ["2023-05-08 2023-05-09"]),
        ("may 8th 2023 or in june", ["2023-05-08 2023-05-09", "2025-06-01 2025-07-01"]),
        ("in 2021", ["2021-01-01 2022-01-01"]),
        ("last week", ["2025-02-24 2025-03-03"]),
        ("two months ago", ["2025-01-01 2025-02-01"]),
        ("what did i say today", ["2025-03-04 2025-03-05"]),
        ("what should i cook today", []),
        ("may i march on inv-2024-03 or 31 february 2023", []),
    ],
)
def test_dates_in_queries(query, expected):
    found = dates.periods(query, DAY + timedelta(hours=9), range(2025, 2026), False if "did" in query else None)
    assert [f"{period.start:%F} {period.end:%F}" for period in found] == expected


DATE_WORDS = st.sampled_from(
    [
        "in",
        "last",
        "may",
        "sept.",
        "31st",
        "0",
        "999",
        "2024",
        "-",
        "13",
        "years",
        "days",
        "ago",
        "of",
        "٣",
        "monday",
        " ",
    ]
)


@settings(max_examples=500)
@given(st.lists(DATE_WORDS | st.text(max_size=3)), st.sampled_from([" ", ""]), st.datetimes(timezones=st.just(UTC)))
def test_any_query_gives_sound_periods(words, gap, now):
    assert all(period.start < period.end for period in dates.periods(gap.join(words), now, range(2024, 2026)))


@given(st.lists(st.sampled_from(["word ", "倉庫", "\n\n", ". ", "x" * 90, "😀", " "]), max_size=300).map("".join))
def test_chunks_fit_and_lose_no_character(text):
    pieces = chunks(text, ChunkSize(32))
    assert all(piece.strip() and estimate(piece) <= 32 for piece in pieces)
    remaining = iter("".join(pieces))
    assert all(char in remaining for char in text if not char.isspace())


@pytest.mark.parametrize("query", ["boiler", ""])
def test_one_long_doc_does_not_crowd_out_the_rest_of_a_large_scope(store, configure, monkeypatch, query):
    configure(EXACT_SEARCH_ROWS=1, CACHE_BYTES=0)
    monkeypatch.setattr("memory.search.index.loader.POOL", 1)
    store.add_doc("Manual", "Bleed the boiler slowly. " * 20_000, user="ana", occurred_at="2025-01-01")
    for title in "ab":
        store.add_doc(title, "Something else", user="ana", occurred_at="2020-01-01")
    assert len(store.search(query, user="ana", limit=3)) == 3
