from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from django.db.models.functions import Now

import memory
from harness.site import eventually
from memory.models import Doc, Entry, Memory, Passage, Tally, User
from memory.models.validity import VALID_SQL
from memory.services import expiry, status
from memory.services.background import upkeep
from tests.support.helpers import contents, expire, in_thread, sql, together

HOUR = timedelta(hours=1)


def remaining(record):
    return record.expires_at and round((record.expires_at - datetime.now(UTC)) / HOUR)


def one_of_each(store, **options):
    return [
        store.remember("note", user="ana", **options),
        *store.add_messages([{"content": "note"}], user="ana", **options),
        store.add_doc("Title", "note", user="ana", **options),
    ]


def test_what_has_expired_is_hidden_before_any_sweep(store, configure):
    configure(REFRESH_TTL_ON_READ=True)
    records = one_of_each(store, ttl=HOUR)
    store.remember("a lasting one", user="ana")
    for model in (Memory, Entry, Doc):
        expire(model.objects.exclude(ttl=None))
    assert contents(store.search("note", user="ana", limit=1)) == ["a lasting one"]
    assert contents(Memory.objects.hybrid_search("note")) == ["a lasting one"]
    for record in records:
        assert "note" not in contents(store.list(record.kind, user="ana"))
        for call in (store.get, lambda id: store.update(id, ttl=None)):
            with pytest.raises(memory.NotFound):
                call(record.id)
    assert upkeep.sweep() == {**dict.fromkeys(status.counts(), 0), "memory": 1, "message": 1, "doc": 1}
    assert Passage.objects.count() == Tally.objects.get().passages == 1
    assert status.last_sweep()


def test_expiry_needs_no_write_to_show(store):
    store.remember("brief", user="ana", ttl=1)
    assert store.search("brief", user="ana")
    eventually(lambda: not store.search("brief", user="ana"), 5)


def test_the_default_applies_unless_a_write_says_otherwise(store, configure):
    configure(DEFAULT_TTL=7200)
    assert list(map(remaining, one_of_each(store))) == [2, 2, 2]
    assert remaining(store.remember("other", user="ana", ttl=None)) is None
    assert remaining(Memory.objects.create(content="by the ORM", user=User.objects.get())) == 2
    configure(DEFAULT_TTL={"message": HOUR})
    assert list(map(remaining, one_of_each(store, agent="bot"))) == [None, 1, None]


def test_an_update_restarts_or_removes_the_clock(store):
    written = store.remember("note", user="ana", ttl=HOUR)
    assert remaining(store.update(written.id, ttl=5 * HOUR)) == remaining(store.search("note", user="ana")[0]) == 5
    assert store.update(written.id, ttl=None).expires_at is Passage.objects.get().expires_at is None


@pytest.mark.parametrize(
    "read", [lambda s, id, **o: s.get(id, **o), lambda s, id, **o: s.search("note", user="ana", **o)[0]]
)
def test_a_read_refreshes_only_when_asked(store, configure, read):
    written = store.remember("note", user="ana", ttl=10 * HOUR)
    Memory.objects.update(expires_at=Now() + HOUR)
    assert remaining(read(store, written.id)) == 1
    configure(REFRESH_TTL_ON_READ=True)
    assert remaining(read(store, written.id, refresh_ttl=False)) == 1
    assert remaining(read(store, written.id)) == remaining(Passage.objects.get()) == 10
    assert Memory.objects.get().updated_at == written.updated_at


def test_racing_sweeps_spare_a_row_that_is_being_renewed(store, monkeypatch):
    monkeypatch.setattr(expiry, "BATCH", 7)
    store.remember_many([{"content": f"{n}", "user": "ana", "ttl": 60} for n in range(100)])
    expire(Memory.objects)
    with transaction.atomic():
        Memory.objects.filter(content="50").update(expires_at=Now() + HOUR)
        swept = in_thread(lambda: together(lambda n: upkeep.sweep()["memory"], 5)).result(30)
    assert sum(swept) == 99
    assert contents(store.search("50", user="ana")) == ["50"]


def test_a_second_save_keeps_the_new_expiry(store):
    row = Memory.objects.get(pk=store.remember("tea", user="ana", ttl=3600).id)
    first, row.ttl = row.expires_at, timedelta(days=90)
    row.save()
    row.save()
    assert Memory.objects.get().expires_at > first + timedelta(days=89)


def test_the_orm_sql_and_the_cached_arrays_agree_on_what_is_valid(store):
    for ttl in (None, 3600):
        for state in ("current", "superseded", "expired", "both"):
            written = store.remember(f"{state} {ttl}", user="ana", ttl=ttl)
            if state in ("superseded", "both"):
                store.delete(store.remember("later", user="ana", supersedes=written.id).id)
            if state in ("expired", "both"):
                expire(Memory.objects.filter(pk=written.id))
    by_orm = sorted(Memory.objects.unexpired().current().values_list("content", flat=True))
    assert by_orm == ["current 3600", "current None"]
    assert sorted(text for (text,) in sql(f"SELECT text FROM memory_passage scope WHERE {VALID_SQL}")) == by_orm
    assert sorted(contents(store.search("", user="ana"))) == by_orm
