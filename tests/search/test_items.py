"""A user's LangGraph items, found among their other records."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone
from langmem import create_manage_memory_tool
from pydantic import BaseModel

from memory.adapters.langgraph import DjangoStore
from memory.contract.errors import InvalidInput
from memory.types import UNSET

ALL = ["memory", "message", "doc", "item"]
ANAS = ("memories", "ana")


@pytest.fixture
def items(database, configure):
    configure(NAMESPACE_USERS=[("memories", "{user}")])
    return DjangoStore(index=True)


def manage(items, user="ana", schema=str, **arguments):
    reply = create_manage_memory_tool(("memories", user), schema=schema, store=items).invoke(arguments)
    return reply.split()[-1]


def found(store, query="peanuts", **options):
    return sorted(hit.content for hit in store.search(query, **{"user": "ana", "kinds": ALL, **options}))


def test_what_langmem_saves_changes_and_deletes(any_store, items):
    key = manage(items, content="Allergic to peanuts")
    any_store.remember("Grows peanuts", user="ana")
    assert found(any_store) == ["Allergic to peanuts", "Grows peanuts"]
    assert found(any_store, kinds=None) == ["Grows peanuts"]
    for mode in ("hybrid", "text", "vector"):
        [hit] = any_store.search("peanuts", user="ana", kinds=["item"], mode=mode)
        assert (hit.kind, hit.key, hit.user) == ("item", key, "ana")
        assert hit.metadata == {"namespace": list(ANAS), "value": {"content": "Allergic to peanuts"}}
    assert "Allergic to peanuts" in any_store.context("Can I eat peanuts?", user="ana", kinds=ALL).text
    assert "Allergic" not in any_store.context("Can I eat peanuts?", user="ana").text
    manage(items, action="update", id=key, content="Loves peanuts")
    assert found(any_store, kinds=["item"]) == found(any_store, "", kinds=["item"]) == ["Loves peanuts"]
    manage(items, action="delete", id=key)
    assert found(any_store) == ["Grows peanuts"]


def test_structured_values_read_as_prose(store, items):
    class Allergy(BaseModel):
        food: str
        signs: list[str]

    manage(items, schema=Allergy, content={"food": "peanuts", "signs": ["rash", "cough"]})
    items.put(ANAS, "managed", {"kind": "Memory", "content": {"content": "Sells peanuts"}})
    assert found(store) == ["Sells peanuts", "food: peanuts; signs: rash, cough"]


def test_a_long_item_is_one_hit(store, items):
    manage(items, content="The weather was fine that day. " * 300 + "She is allergic to peanuts.")
    [content] = found(store)
    assert "allergic to peanuts" in content


@pytest.mark.parametrize("options", [{}, {"filter": {"content": {"$exists": True}}}], ids=["plain", "filtered"])
def test_other_users(any_store, items, options):
    manage(items, content="Ana's peanuts")
    manage(items, "bo", content="Bo's peanuts")
    items.put(("shared",), "k", {"content": "Nobody's peanuts"})
    any_store.remember("Hello", agent="cook")
    assert found(any_store, **options) == ["Ana's peanuts"]
    assert "Ana's peanuts" in found(any_store, agent="cook", **options)
    assert found(any_store.for_user("bo"), user=UNSET, **options) == ["Bo's peanuts"]
    assert found(any_store, user="cy", **options) == []
    assert {"Ana's peanuts", "Bo's peanuts"} <= set(found(any_store, user=UNSET, all_users=True, **options))
    any_store.chat(user="bo", session="s1").add({"role": "user", "content": "Hello"})
    assert "Ana's peanuts" not in found(any_store, user=UNSET, session="s1", **options)
    assert found(any_store, user=UNSET, agent="cook", kinds=["item"], **options) == []


def test_filters(any_store, items):
    items.put(ANAS, "a", {"text": "Raw peanuts", "stars": 1}, index=["text"])
    items.put((*ANAS, "snacks"), "b", {"text": "Salted peanuts", "stars": 5}, index=["text"])
    soon = timezone.now() + timedelta(minutes=1)
    assert found(any_store, filter={"stars": {"$gt": 3}}) == ["Salted peanuts"]
    assert len(found(any_store, before=soon)) == len(found(any_store, roles=["user"])) == 2
    assert found(any_store, after=soon) == []
    assert found(any_store, as_of=soon - timedelta(hours=1)) == []
    with pytest.raises(InvalidInput, match="category"):
        found(any_store, kinds=["item"], category="general")


def test_the_past_does_not_show_a_later_value(store, items):
    items.put(ANAS, "k", {"text": "Hates peanuts"})
    then = timezone.now()
    items.put(ANAS, "k", {"text": "Loves peanuts"})
    assert found(store, as_of=then) == []


def test_expiry(store, items):
    items.put(ANAS, "k", {"text": "Wants peanuts"}, ttl=1 / 60)
    assert found(store, refresh_ttl=False) == ["Wants peanuts"]
    time.sleep(1.05)
    assert found(store) == []
    assert "peanuts" not in store.context("peanuts", user="ana", kinds=ALL).text


def test_forgetting(any_store, items):
    for user in ("ana", "bo"):
        manage(items, user, content="Eats peanuts")
    assert found(any_store)
    any_store.forget(user="ana")
    assert (found(any_store), found(any_store, user="bo")) == ([], ["Eats peanuts"])


def test_what_our_embedder_did_not_index_is_not_found(store, items):
    own = DjangoStore(index={"dims": 2, "embed": lambda texts: [[1.0, 0.0] for _ in texts]})
    manage(own, content="Own peanuts")
    manage(DjangoStore(), content="Plain peanuts")
    items.put(ANAS, "k", {"text": "Unindexed peanuts"}, index=False)
    assert found(store) == []


def test_it_needs_the_setting(any_store):
    with pytest.raises(InvalidInput, match="NAMESPACE_USERS"):
        found(any_store)
