"""Writers whose transaction cannot see what others commit meanwhile."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from memory.models import Memory, SearchIndex, Tally
from memory.models.base import DEFAULT_DEVELOPER
from memory.services.background import upkeep
from memory.services.indexing import reindex
from tests.support.helpers import contents, in_thread, sql

pytestmark = pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])


@contextmanager
def snapshot(level):
    with transaction.atomic():
        sql(f"SET TRANSACTION ISOLATION LEVEL {level}")
        sql("SELECT 1")
        yield


def test_a_write_during_a_reindex_is_found(store, configure, level):
    store.remember("earlier", user="ana")
    configure(CHUNK_TOKENS=64)
    with snapshot(level):
        _, building = in_thread(lambda: reindex._start(DEFAULT_DEVELOPER, force=False)).result()
        in_thread(lambda: reindex._fill(building, None, reindex.no_progress)).result()
        store.remember("meanwhile", user="ana")
    SearchIndex.objects.filter(state="live").update(state="retired")  # the flip, with no second fill
    SearchIndex.objects.filter(pk=building.pk).update(state="live")
    assert contents(store.search("meanwhile", user="ana", mode="text")) == ["meanwhile"]


def test_racing_first_values_of_a_key_leave_one(store, level):
    store.remember("other", user="ana")
    with snapshot(level):
        in_thread(lambda: store.remember("Lisbon", user="ana", key="city")).result()
        store.remember("Porto", user="ana", key="city")
    assert contents(Memory.objects.current().filter(key="city")) == ["Porto"]


def test_upkeep_folds_the_tallies(store, level):
    for n in range(10):
        with snapshot(level):
            store.remember(f"fact {n}", user="ana")
    upkeep.sweep()
    assert list(Tally.objects.values_list("passages", flat=True)) == [10]
    assert len(store.search("fact", user="ana")) == 10
