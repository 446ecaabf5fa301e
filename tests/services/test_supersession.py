"""Which value of a fact is current, and its history."""

from itertools import permutations

import pytest
from django.db import connection, transaction

import memory
from memory.models import Memory, User
from tests.support.facts import holds, lives, year
from tests.support.helpers import contents, expire, sql, tables_holding, together


@pytest.mark.parametrize("order", [*permutations([("Lisbon", 2020), ("Porto", 2022), ("Lisbon", 2024)])])
def test_event_time_decides_whatever_the_order_of_writing(store, order):
    for n, move in enumerate(order):
        lives(store, *move, session=f"s{n}")
    assert [holds(store, as_of=year(n)) for n in (2019, 2021, 2022, 2025)] == [[], ["Lisbon"], ["Porto"], ["Lisbon"]]
    assert store.list(user="ana")[0].occurred_at == year(2024)


def test_going_back_works_in_one_batch_too(store):
    store.remember_many([{"content": f"lives in {city}", "user": "ana", "key": "home"} for city in "ABA"])
    lives(store, "Z", user="ben")
    assert (holds(store), lives(store, "A").id) == (["A"], store.list(user="ana")[0].id)


def test_racing_writers_leave_exactly_one_current(store):
    together(lambda n: lives(store, n, 2000 + n), 8)
    assert holds(store) == ["7"]


@pytest.mark.parametrize(
    "end", [lambda store, id: store.delete(id), lambda store, id: expire(Memory.objects.filter(pk=id))]
)
def test_the_end_of_a_correction_resurrects_nothing(store, end):
    lives(store, "Lisbon", 2020)
    end(store, lives(store, "Porto", 2022).id)
    lives(store, "Faro", 2010)
    assert holds(store) == []


def test_superseding_by_id_by_an_edit_and_through_the_orm(store):
    old = lives(store, "Lisbon", 2020, key=None)
    new = lives(store, "Porto", 2022, supersedes=old.id)
    with pytest.raises(memory.InvalidInput, match="another owner"):
        lives(store, "x", user="ben", supersedes=new.id)
    Memory.objects.create(
        content="lives in Faro", user=User.objects.get(external_id="ana"), key="home", occurred_at=year(2023)
    )
    assert holds(store) == ["Faro"]
    store.update(new.id, occurred_at=year(2024))
    assert holds(store) == ["Porto"]


def test_history_covers_every_path(store, api):
    id = store.remember("one", user="ana").id
    api.patch(f"/memories/{id}", json={"content": "two"})
    with transaction.atomic():
        store.update(id, ttl=60)
        Memory.objects.update(content="three")
    sql("UPDATE memory_memory SET category = 'raw'")
    with pytest.raises(memory.Conflict, match="version 4"):
        store.update(id, content="stale", version=1)
    store.restore(id, 1)
    history = store.history(id)
    assert [(each.content, each.via) for each in history] == [
        ("one", "python"),
        ("two", "rest"),
        ("three", "orm"),
        ("three", "orm"),
        ("one", "python"),
    ]
    assert [each.changed_at for each in history] == sorted({each.changed_at for each in history})


def test_a_repeat_can_supersede_what_came_after_it(store):
    store.remember("likes tea", user="ana")
    coffee = store.remember("likes coffee", user="ana")
    store.remember("likes tea", user="ana", supersedes=coffee.id)
    assert contents(store.list(user="ana")) == ["likes tea"]


def test_new_text_is_not_hidden_under_a_superseded_id(store):
    store.remember("Porto", user="ana", id="home")
    store.remember("Lisbon", user="ana", supersedes="home")
    store.remember("Porto", user="ana", id="home")  # a late retry
    with pytest.raises(memory.Conflict, match="superseded"):
        store.remember("Faro", user="ana", id="home")
    assert contents(store.list(user="ana")) == ["Lisbon"]


def test_keys_and_ids_do_not_cross_shared_sessions(store):
    for name in "ab":
        store.sessions.create(external_id=name)
        store.remember(f"refunds for {name}", agent="bot", session=name, key="refund", id=name)
    store.remember("refunds for all", agent="bot", key="refund")
    assert Memory.objects.current().count() == 3
    with pytest.raises(memory.Conflict, match="another owner"):
        store.remember("a secret of b", agent="bot", session="b", id="a")


def test_a_rewritten_id_moves_to_the_users_other_session(store):
    for session in ("s1", "s2"):
        store.remember(f"summary of {session}", user="ana", session=session, id="summary")
    store.forget(user="ana", session="s2")
    assert not tables_holding("summary of")


def test_naming_another_user_does_not_share_a_session(store):
    session = store.sessions.create(external_id="x", user="ana")
    with pytest.raises(memory.Conflict, match="another user"):
        store.sessions.update(session.id, user="ben")
    assert store.sessions.get(session.id).users == ["ana"]


def test_an_expired_fact_supersedes_nothing_even_before_the_sweep(store):
    expire(Memory.objects.filter(pk=lives(store, "Rome").id))
    lives(store, "Porto", 2020)
    assert holds(store) == ["Porto"]


def test_a_correction_by_id_stays_in_its_keys_chain(store):
    old = lives(store, "Lisbon")
    assert len({lives(store, "Porto", key=None, supersedes=old.id).id for _ in range(2)}) == 1
    lives(store, "Faro")
    assert holds(store) == ["Faro"]


def test_a_keyed_write_reads_only_the_end_of_its_chain(store):
    store.remember_many(
        [{"content": f"value {n}", "user": "ana", "key": "k", "occurred_at": f"{1950 + n}-01-01"} for n in range(40)]
    )
    rows_read = []

    def count(execute, *statement):
        execute(*statement)
        rows_read.append(statement[-1]["cursor"].rowcount)

    with connection.execute_wrapper(count):
        store.remember("latest", user="ana", key="k")
    assert max(rows_read) <= 3
    assert contents(store.list(user="ana")) == ["latest"]


def test_histories_come_in_pages(store, api):
    for n in range(25):
        store.edit_block("user", "ana", "log", "append", content=str(n))
    first = api.get("/block/history?scope=user&owner=ana&key=log").json()
    second = api.get(first["next"]).json()
    assert [each["version"] for each in first["items"] + second["items"]] == list(range(1, 26))
    assert (len(first["items"]), second["next"], len(store.block_history("user", "ana", "log"))) == (20, None, 25)
