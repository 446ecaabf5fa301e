import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth import get_user_model
from django.contrib.contenttypes.models import ContentType
from django.db import transaction

import memory
from memory.models import Memory, MemoryVersion
from memory.search.index import cache
from tests.support.facts import holds, lives
from tests.support.helpers import contents, in_thread, tables_holding, together
from tests.support.world import populate


@pytest.mark.parametrize(
    "filter",
    [
        {},
        {"$and": [{}]},
        {"$or": [{"a": 1}, {}]},
        {"a": {"$nin": []}},
        {"$not": {"a": {"$in": []}}},
        {"a": {"$contains": []}},
    ],
)
def test_forget_refuses_a_filter_that_would_match_everything(store, filter):
    store.remember("stays", user="ana", metadata={"a": ["b"]})
    with pytest.raises(memory.InvalidInput, match="filter"):
        store.forget(user="ana", filter=filter)
    assert contents(store.list(user="ana")) == ["stays"]


def test_forgetting_leaves_the_cache_of_others(store):
    for user in ("ana", "ben"):
        store.remember("likes tea", user=user)
    store.search("tea", user="ana")
    held = cache.size()
    store.search("tea", user="ben")
    memory.connect(developer="other").forget(user="ana")
    store.forget(user="ben")
    assert cache.size() == held > 0


def test_an_import_succeeds_while_its_user_is_being_forgotten(store, tmp_path):
    store.remember_many([{"content": f"fact {n}", "user": "ana", "session": f"s{n % 3}"} for n in range(30)])
    memory.export_data(store, path := tmp_path / "export.jsonl")
    for _ in range(6):
        together(lambda n: store.forget(user="ana") if n else memory.import_data(store, path), 2)
        assert Memory.objects.count() in (0, 30)
        in_thread(lambda: memory.import_data(store, path)).result()


class TestForgetting:
    def test_nothing_is_left_anywhere(self, store, settings):
        ids = populate(store)
        populate(store, "teal-heron", "ben")
        staff = get_user_model().objects.create_user("staff")
        for model, id in (
            (Memory, ids["memories"]),
            (MemoryVersion, MemoryVersion.objects.filter(memory=ids["memories"]).get().pk),
        ):
            kind = ContentType.objects.get_for_model(model)
            LogEntry.objects.create(
                user=staff, content_type=kind, object_id=id, object_repr="amber-otter", action_flag=CHANGE
            )
        store.search("amber", user="ana")
        kept = tables_holding("teal-heron")
        assert len(kept) >= 12
        assert store.forget(user="ana", dry_run=True) == store.forget(user="ana")
        assert tables_holding("amber") == tables_holding(ids["users"]) == []
        assert tables_holding("teal-heron") == kept
        assert [path.read_text() for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()] == ["teal-heron"]
        assert cache.size() == 0

    def test_every_model_goes_with_an_owner_or_is_known_to_hold_nothing_personal(self, store):
        impersonal = {
            "Developer",
            "Project",
            "Secret",
            "Usage",
            "SearchIndex",
            "Sweep",
            "StaffLimit",
            "Receipt",
            "Counter",
            "Tombstone",
            "PendingSignal",
            "FittedClassifiers",
            "ImportedRow",
        }
        populate(store)
        store.forget(user="ana")
        store.forget(agent="bot")
        for model in apps.get_app_config("memory").get_models():
            cascades = any(
                getattr(rule, "options", {}).get("on_delete") == "CASCADE" for rule in model._meta.constraints
            )
            assert cascades or model.__name__ in {*impersonal, "User", "Agent", "Tally", "DiscardedFile"}
            assert model.__name__ in impersonal or not model.objects.exists()

    def test_a_write_in_flight_goes_too(self, store):
        store.remember("first", user="ana")
        with transaction.atomic():
            store.remember("in flight", user="ana")
            forgetting = in_thread(lambda: store.forget(user="ana"))
            with pytest.raises(TimeoutError):
                forgetting.result(0.3)
        assert forgetting.result(10)["memory"] == 2


def test_an_empty_filter_does_not_forget_everything(store):
    lives(store, "Porto")
    with pytest.raises(memory.InvalidInput, match="filter: is empty"):
        store.forget(user="ana", filter={})
    assert holds(store) == ["Porto"]
