import asyncio
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import F, Sum, Value
from django.db.models.functions import Concat

import memory
from memory.models import Developer, Doc, Entry, Memory, Passage, Session, Tally, User
from memory.services.background import upkeep
from tests.conftest import empty_the_database
from tests.support.helpers import cache_hits, contents, sql
from tests.support.world import populate


@pytest.fixture
def ana():
    return User.objects.create(external_id="ana")


def words(store, query):
    return contents(store.search(query, user="ana", mode="text"))


def test_save_indexes_and_embeds(store, ana):
    row = Memory.objects.create(content="prefers tea", user=ana)
    assert store.search("prefers tea", user="ana")[0].similarity == pytest.approx(1)
    assert store.get(row.pk).id == row.public_id == str(row.pk)
    passage = Passage.objects.get()
    row.category = "food"
    row.full_clean()
    row.save()
    assert Passage.objects.get() == passage
    row.content = "new chain"
    row.save()
    assert (words(store, "tea"), words(store, "chain")) == ([], ["new chain"])


def test_update_and_the_bulk_methods_index(store, ana):
    rows = Memory.objects.bulk_create([Memory(content=text, user=ana) for text in ("tea", "coffee")])
    assert words(store, "tea") == ["tea"]
    Memory.objects.filter(content="tea").update(content=Concat(Value("iced "), F("category")))
    assert (words(store, "tea"), words(store, "iced")) == ([], ["iced general"])
    rows[1].content = "juice"
    Memory.objects.bulk_update(rows[1:], ["content"])
    assert (words(store, "coffee"), words(store, "juice")) == ([], ["juice"])


def test_raw_sql_is_never_found_by_its_old_text(store):
    store.remember("prefers tea", user="ana")
    assert words(store, "tea")
    sql("UPDATE memory_memory SET content = 'new chain'")
    assert words(store, "tea") == []
    assert upkeep.embed_backlog() == {"indexed": 1, "embedded": 1}
    assert words(store, "chain") == ["new chain"]
    sql("DELETE FROM memory_user")
    assert (words(store, "chain"), Passage.objects.count()) == ([], 0)


def test_passages_follow_a_change_of_owner(store):
    store.remember("secret", user="ana")
    assert words(store, "secret")
    Memory.objects.update(user=User.objects.create(external_id="ben"))
    assert (words(store, "secret"), contents(store.search("secret", user="ben"))) == ([], ["secret"])


def test_saving_a_stale_instance_resurrects_nothing(store):
    written = store.remember("secret", user="ana")
    stale = Memory.objects.get()
    store.delete(written.id)
    with pytest.raises(DatabaseError):
        stale.save()
    assert not Memory.objects.exists()


def test_deleting_an_owner_cascades(store, ana):
    session = Session.objects.create(user=ana)
    positions = [Entry.objects.create(session=session, user=ana, content="hi").position for _ in range(2)]
    assert (positions, session.external_id) == ([0, 1], str(session.pk))
    ana.delete()
    assert not Passage.objects.exists()


def test_the_database_holds_the_invariants(ana):
    for fields in ({}, {"user": ana, "memory_type": "dream"}):
        with pytest.raises(IntegrityError), transaction.atomic():
            Memory.objects.create(content="x", **fields)
    created = Memory.objects.create(content="x", user=ana).created_at
    sql("UPDATE memory_memory SET category = 'y', created_at = '2000-01-01'")
    assert Memory.objects.get().updated_at > created == Memory.objects.get().created_at


def test_every_table_has_a_tenant_and_a_named_key():
    for model in apps.get_app_config("memory").get_models():
        assert model is Developer or model._meta.get_field("developer").column == "developer_id"
        assert model._meta.pk.column.replace("_", "") == f"{model._meta.model_name}id"


class TestHybridSearch:
    def test_the_querysets_filters_apply_before_ranking(self, store):
        store.remember_many([{"content": f"dinner dinner {n}", "user": "ana"} for n in range(30)])
        store.remember("no peanuts at dinner, thank you", user="ana", category="food")
        store.remember("dinner", user="ben", category="food")
        rows = Memory.objects.filter(user__external_id="ana", category="food")
        [found] = rows.hybrid_search("dinner", limit=5, explain=True)
        assert isinstance(found, Memory)
        assert found.passage == found.content == "no peanuts at dinner, thank you"
        assert 0 < found.similarity < 1
        assert found.score == pytest.approx(sum(found.explain.values()))

    def test_it_ranks_as_the_store_does(self, store, ana):
        for n, text in enumerate(["refunds take a week", "shipping is free", "refunds need a receipt and a week"]):
            store.add_doc(f"Policy {n}", text, user="ana")
        ours = [(str(doc.pk), doc.score) for doc in ana.doc_set.hybrid_search("refunds receipt")]
        assert ours == [(hit.id, pytest.approx(hit.score)) for hit in store.search("refunds receipt", user="ana")]
        assert Doc.objects.none().hybrid_search("refunds") == []

    def test_mistakes_are_named(self, store):
        for tenant in (store, memory.connect(developer="other")):
            tenant.remember("x", user="ana")
        with pytest.raises(memory.InvalidInput, match="several developers"):
            Memory.objects.hybrid_search("x")
        with pytest.raises(memory.InvalidInput, match=r"limt: unknown field .did you mean 'limit'"):
            Memory.objects.hybrid_search("x", limt=3)


def test_hybrid_search_has_an_async_twin(store):
    store.remember("prefers tea", user="ana")
    assert contents(asyncio.run(Memory.objects.all().ahybrid_search("tea", limit=1))) == ["prefers tea"]


def test_hybrid_search_after_values_says_why_not():
    with pytest.raises(memory.InvalidInput, match="cannot follow values"):
        Memory.objects.values("content").hybrid_search("tea")


def test_bulk_create_gets_the_default_ttl(store, configure):
    [message] = store.add_messages([{"content": "first"}], user="ana")
    configure(DEFAULT_TTL=timedelta(hours=1))
    owners = {"user": User.objects.get(), "session": Entry.objects.get().session}
    for row in (Memory(content="a", **owners), Entry(content="a", **owners), Doc(title="a", content="a", **owners)):
        type(row).objects.bulk_create([row])
        assert store.get(str(row.pk)).expires_at - store.get(str(row.pk)).created_at == timedelta(hours=1)
    assert store.get(message.id).expires_at is None


def test_dumpdata_and_loaddata(store, tmp_path):
    populate(store)
    before = store.search("amber-otter", user="ana", limit=50)
    call_command("dumpdata", "memory", output=tmp_path / "dump.json", verbosity=0)
    empty_the_database()
    call_command("loaddata", tmp_path / "dump.json", verbosity=0)
    assert Tally.objects.aggregate(n=Sum("passages"))["n"] == Passage.objects.count()
    assert contents(store.search("amber-otter", user="ana", limit=50)) == contents(before)
    hits = cache_hits()
    store.search("amber-otter", user="ana", kinds=["memory"])
    assert cache_hits() == hits + 1
