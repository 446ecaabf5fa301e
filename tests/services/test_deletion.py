"""Wherever a row goes, the host's `on_delete`, the previews and the signals hold."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from django.db.models import ProtectedError

import memory
from memory import signals
from memory.models import Doc, Entry, Memory, Source
from memory.services import memories
from memory.services.background import upkeep
from tests.support.helpers import contents, expire, sql
from tests.support.staff import act, words

JANUARY = datetime(2999, 1, 15, tzinfo=UTC)


def extracted(store, text="Lives in Porto", ttl=None, **fields):
    """A message, and a fact as extraction stores it."""
    [message] = store.add_messages([{"content": "I moved"}], user="ana", ttl=ttl)
    fact = store.remember(text, user="ana", **fields)
    Source.objects.create(memory_id=fact.id, entry_id=message.id)
    Memory.objects.filter(pk=fact.id).update(extracted=True, expires_at=message.expires_at)
    return message, fact


def edit_and_save(message):
    row = Entry.objects.get(pk=message.id)
    row.content = "Never mind"
    row.save()


WAYS = {
    "clear": lambda store, message: store.chat(user="ana").clear(),
    "pop": lambda store, message: store.chat(user="ana").pop(),
    "delete": lambda store, message: store.delete(message.id),
    "forget": lambda store, message: store.forget(user="ana", session="default"),
    "edit": lambda store, message: store.update(message.id, content="Never mind"),
    "orm update": lambda store, message: Entry.objects.update(content="Never mind"),
    "orm save": lambda store, message: edit_and_save(message),
    "orm delete": lambda store, message: Entry.objects.all().delete(),
    "orm session": lambda store, message: Entry.objects.get().session.delete(),
}
each_way = pytest.mark.parametrize("way", WAYS)


@pytest.fixture
def heard():
    found = []

    def note(signal, sender, id, **kwargs):
        found.append((signal, id))

    for signal in (signals.written, signals.deleted):
        signal.connect(note, Memory)
    return found, note  # a receiver is held weakly


@each_way
def test_a_fact_goes_with_its_message_and_the_saved_one_returns(store, shop, heard, way):
    saved = store.remember("Lives in Lisbon", user="ana")
    message, fact = extracted(store, supersedes=saved.id)
    shop.Pin.objects.create(cascades_id=fact.id)
    heard[0].clear()
    with transaction.atomic():
        WAYS[way](store, message)
    assert (contents(store.list(user="ana")), shop.Pin.objects.count()) == (["Lives in Lisbon"], 0)
    assert set(heard[0]) == {(signals.deleted, fact.id), (signals.written, saved.id)}


@each_way
def test_a_protected_fact_keeps_its_message(store, shop, way):
    message, fact = extracted(store)
    shop.Pin.objects.create(protects_id=fact.id)
    with pytest.raises((memory.Conflict, ProtectedError)):
        WAYS[way](store, message)
    assert store.get(message.id).content == "I moved"


def test_a_later_fact_takes_over_what_the_deleted_one_had_ended(store):
    store.remember("Lives in Lisbon", user="ana", key="home")
    (first, _), (second, _) = extracted(store, key="home"), extracted(store, "Lives in Braga", key="home")
    store.delete(first.id)
    assert contents(store.list(user="ana")) == ["Lives in Braga"]
    store.delete(second.id)
    assert contents(store.list(user="ana")) == ["Lives in Lisbon"]


@pytest.mark.parametrize("how", ["deleted", "expired"])
def test_a_correction_that_is_deleted_or_expires_restores_nothing(store, how):
    _, fact = extracted(store, supersedes=store.remember("Lives in Lisbon", user="ana").id)
    store.delete(fact.id) if how == "deleted" else expire(Entry.objects.all())
    assert store.list(user="ana") == []
    upkeep.sweep()
    assert store.list(user="ana") == []


def test_a_dry_run_counts_the_facts_and_meets_what_protects_them(store, shop):
    _, fact = extracted(store)
    assert store.forget(user="ana", session="default", dry_run=True)["memory"] == 1
    shop.Pin.objects.create(protects_id=fact.id)
    with pytest.raises(memory.Conflict):
        store.forget(user="ana", session="default", dry_run=True)


@pytest.mark.parametrize("fields", [{}, {"id": "mine"}])
@pytest.mark.parametrize("key", ["cascades_id", "protects_id"])
def test_an_expired_fact_is_said_again_in_the_hosts_transaction(store, shop, key, fields):
    store.remember("Likes tea", user="ana", **fields)
    shop.Pin.objects.create(**{key: Memory.objects.get().pk})
    expire(Memory.objects.all())
    with transaction.atomic():
        shop.Team.objects.create(slug="kept")
        store.remember("Likes tea", user="ana", **fields)
    assert (contents(store.list(user="ana")), shop.Team.objects.count()) == (["Likes tea"], 1)
    assert shop.Pin.objects.count() == (key == "protects_id")


def test_an_expired_doc_or_message_gives_up_its_key(store, shop):
    def write():
        store.add_doc("A", "text", user="ana", key="k")
        store.add_messages([{"content": "Hi", "external_id": "m"}], user="ana")

    write()
    (pin := shop.Pin.objects.create(nulls=Entry.objects.get())).docs.add(Doc.objects.get())
    for model in (Doc, Entry):
        expire(model.objects.all())
    write()
    pin.refresh_from_db()
    assert (pin.nulls, pin.docs.count(), Doc.objects.count(), Entry.objects.count()) == (None, 0, 1, 1)


def test_make_current_keeps_the_expiry_and_the_sources(store):
    message, fact = extracted(store, key="home")
    Entry.objects.update(expires_at=JANUARY)
    store.remember("Lives in Braga", user="ana", key="home")
    memories.make_current(Memory.objects.first().developer_id, fact.id)
    [current] = store.list(user="ana")
    assert (current.content, current.expires_at) == ("Lives in Porto", JANUARY)
    store.delete(message.id)
    assert contents(store.list(user="ana")) == ["Lives in Braga"]


@pytest.mark.parametrize("how", ["admin", "update", "orm"])
def test_a_fact_that_is_given_a_longer_life_outlives_its_message(store, boss, how):
    _, fact = extracted(store, ttl=3600)
    if how == "admin":
        act(boss, Memory, "extend", fact.id)
    elif how == "update":
        store.update(fact.id, ttl=None)
    else:
        Memory.objects.update(ttl=timedelta(days=9))
    expire(Entry.objects.all())
    upkeep.sweep()
    assert (contents(store.list(user="ana")), Entry.objects.count()) == (["Lives in Porto"], 0)


def test_a_fact_follows_its_messages_expiry(store):
    message, fact = extracted(store, ttl=3600)
    assert store.update(message.id, ttl=7200).expires_at == store.get(fact.id).expires_at
    sql("UPDATE memory_entry SET expires_at = now()")
    assert store.search("Porto", user="ana") == []


def test_expire_now_counts_the_facts_first(store, boss):
    message, _ = extracted(store)
    assert "With them go memories: 1." in words(act(boss, Entry, "expire", message.id))


def test_a_retried_import_brings_nothing_back(api, store):
    def upload():
        files, headers = {"file": ("a.csv", b"content,user\nHas asthma,ana\n")}, {"Idempotency-Key": "once"}
        return api.post("/import", files=files, headers=headers)

    assert upload().json()["added"] == upload().json()["added"] == 1
    store.forget(user="ana")
    assert (upload().status_code, store.list(all_users=True), store.users.list()) == (410, [], [])
