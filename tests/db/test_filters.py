import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import memory
from memory.db.filters import OPERATORS
from tests.support.helpers import contents

ROWS = {
    "three": {"rank": 3, "tags": ["a", "b"], "owner": {"team": "red", "size": 2}, "at": "2025-01-01T23:00:00-05:00"},
    "twelve": {"rank": 12, "tags": ["b"], "owner": {"team": "blue"}, "at": "2025-01-02T01:00:00Z", "0": True},
    "hundred": {"rank": 100.0, "owner.team": "red", "at": "2025-02-31"},
    "high": {"rank": "high", "tags": "50% off", "at": 5},
    "null": {"rank": None},
    "absent": {},
}


@pytest.fixture(autouse=True)
def rows(store):
    store.remember_many([{"content": name, "user": "ana", "metadata": metadata} for name, metadata in ROWS.items()])


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({"rank": {"$gte": 12}}, "twelve hundred"),
        ({"rank": {"$gt": 3, "$lt": 100}}, "twelve"),
        ({"rank": {"$lte": "z"}}, "high"),
        ({"rank": 100}, "hundred"),
        ({"rank": "12"}, ""),
        ({"rank": None}, "null absent"),
        ({"rank": {"$ne": 3}}, "twelve hundred high null absent"),
        ({"rank": {"$in": [3, "high"]}}, "three high"),
        ({"rank": {"$in": []}}, ""),
        ({"rank": {"$nin": [3, 12, None]}}, "hundred high"),
        ({"rank": {"$exists": False}}, "absent"),
        ({"rank": {"$not": {"$gt": 3}}}, "three high null absent"),
        ({"tags": ["b"]}, "twelve"),
        ({"tags": "b"}, ""),
        ({"tags": {"$contains": "b"}}, "three twelve"),
        ({"tags": {"$contains": ["b", "a"]}}, "three"),
        ({"tags": {"$contains": "0% o"}}, "high"),
        ({"owner": {"team": "red"}}, "three"),
        ({"owner": {"size": {"$lt": 5}}}, "three"),
        ({"owner": {"$eq": {"team": "red"}}}, ""),
        ({"owner.team": "red"}, "hundred"),
        ({"0": {"$exists": True}}, "twelve"),
        ({"at": {"$gt": "2025-01-02T02:00:00Z"}}, "three"),
        ({"$or": [{"rank": 3}, {"$not": {"rank": {"$exists": True}}}]}, "three absent"),
        ({"$and": [{"rank": {"$gt": 1}}, {"$not": {"$or": [{"rank": 3}, {"rank": 12}]}}]}, "hundred"),
    ],
)
def test_a_filter_means_the_same_in_search_list_and_forget(store, filter, expected):
    expected = set(expected.split())
    assert set(contents(store.search("x", user="ana", filter=filter))) == expected
    assert set(contents(store.list(user="ana", filter=filter))) == expected
    store.forget(user="ana", filter=filter)
    assert set(contents(store.list(user="ana"))) == set(ROWS) - expected


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ({"stage": {"$regex": "^dr"}}, r"unknown operator '\$regex'"),
        ({"$or": [{"a": {"$lik": 1}}]}, "unknown operator"),
        ({"$or": []}, "one or more"),
        ({"$not": 5}, "takes a filter"),
        ({"$gt": 5}, "needs a field"),
        ({"a": {"$in": "abc"}}, "takes a list"),
        ({"a": {"$gt": None}}, "takes a number"),
        ({"a": {"$gt": "2025-02-31"}}, "is not a date"),
        ({"a": {"$exists": "yes"}}, "true or false"),
    ],
)
def test_a_bad_filter_is_refused_everywhere(store, filter, message):
    for call in (store.list, store.forget, lambda **options: store.search("x", **options)):
        for user in ("ana", "nobody"):
            with pytest.raises(memory.InvalidInput, match=f"filter: .*{message}"):
                call(user=user, filter=filter)


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("2025-01-02")
KEYS = st.sampled_from([*OPERATORS, "rank", "tags", "owner", "at", "%s", ""])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))


@settings(max_examples=300)
@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=2))
def test_any_filter_is_refused_or_splits_the_rows_with_its_negation(store, filter):
    try:
        matching = contents(store.list(user="ana", filter=filter))
    except memory.InvalidInput:
        return
    assert sorted(matching + contents(store.list(user="ana", filter={"$not": filter}))) == sorted(ROWS)
