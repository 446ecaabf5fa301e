"""A write that comes again changes nothing, and tells nothing that has gone."""

import pytest

from memory.models import Memory
from tests.support.helpers import contents, tables_holding

AGAIN = {"Idempotency-Key": "0b7e6a2c"}
WRITES = {
    "memory": lambda store: ("POST", "/memories", {"content": "amber-otter", "user": "ana"}),
    "batch": lambda store: ("POST", "/memories/batch", {"items": [{"content": "amber-otter", "user": "ana"}]}),
    "message": lambda store: ("POST", "/messages", {"messages": [{"content": "amber-otter"}], "user": "ana"}),
    "doc": lambda store: ("POST", "/docs", {"title": "A", "content": "amber-otter", "user": "ana"}),
    "block": lambda store: ("PUT", "/block?scope=user&owner=ana&key=k", {"content": "amber-otter"}),
    "user": lambda store: ("POST", "/users", {"external_id": "ana", "about": "amber-otter"}),
    "edit": lambda store: ("PATCH", f"/memories/{store.remember('amber-otter', user='ana').id}", {"category": "x"}),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_retry_after_forget_shows_nothing_and_stores_nothing(store, api, write):
    method, path, body = write(store)
    first, second = (api.request(method, path, json=body, headers=AGAIN) for _ in range(2))
    assert "amber-otter" in first.text
    assert (second.status_code, second.json()) == (first.status_code, first.json())
    store.forget(user="ana")
    late = api.request(method, path, json=body, headers=AGAIN)
    assert (late.status_code, late.json()["error"]["code"]) == (410, "gone")
    assert "amber-otter" not in late.text
    assert tables_holding("amber-otter") == []


def test_a_retry_does_not_show_a_message_that_was_redacted(store, api):
    body = {"messages": [{"content": "my card is 4111"}], "user": "ana"}
    [message] = api.post("/messages", json=body, headers=AGAIN).json()["items"]
    store.update(message["id"], content="my card is hidden")
    assert api.post("/messages", json=body, headers=AGAIN).status_code == 410


@pytest.mark.parametrize("together", [False, True])
def test_replaying_dated_values_adds_no_row(store, together):
    values = [{"content": f"job {n}", "user": "ana", "key": "job", "occurred_at": f"202{n}-01-01"} for n in range(5)]
    for order in (values, values, values[::-1]):
        store.remember_many(order) if together else [store.remember(**value) for value in order]
        assert (Memory.objects.count(), contents(store.list(user="ana"))) == (5, ["job 4"])


def test_a_replay_does_not_revive_what_a_deleted_correction_ended(store):
    lisbon = {"content": "Lisbon", "user": "ana", "key": "city", "occurred_at": "2020-01-01"}
    store.remember(**lisbon)
    store.delete(store.remember("Porto", user="ana", key="city").id)
    assert store.remember(**lisbon).superseded_at
    assert store.list(user="ana") == store.search("Lisbon", user="ana") == []


def test_saying_an_undated_value_again_is_news(store):
    for city in ("Lisbon", "Porto", "Lisbon"):
        store.remember(city, user="ana", key="city")
    assert contents(store.list(user="ana")) == ["Lisbon"]
