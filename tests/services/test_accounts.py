import asyncio
import io

import pytest
from django.apps import apps
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.models import User as Account
from django.core.management import CommandError, call_command
from django.db import transaction
from django.db.models.functions import Now
from django.test import Client
from django.utils.functional import SimpleLazyObject

import memory
from memory import models
from memory.services import keys
from memory.services.background import upkeep
from tests.support.helpers import contents, expire, sql, tables_holding
from tests.support.world import populate


class TestLinks:
    @pytest.mark.parametrize(
        "write",
        [
            lambda store, user: store.remember("amber", user=user),
            lambda store, user: store.remember_many([{"content": "amber", "user": each} for each in (user.pk, user)]),
            lambda store, user: store.add_messages([{"content": "amber"}], user=SimpleLazyObject(lambda: user)),
            lambda store, user: store.save_block("user", user, "USER", "amber"),
            lambda store, user: store.for_user(user).add_doc("amber", "text", user=str(user.pk)),
            lambda store, user: store.files.create(name="amber", content=b"x", user=user),
            lambda store, user: store.sessions.create(user=user, situation="amber"),
        ],
    )
    def test_any_write_links(self, store, account, write):
        write(store, account)
        account.delete()
        assert tables_holding("amber") == []

    def test_only_where_the_account_was_given(self, store, account):
        acme, other, pk = memory.connect(developer="acme"), memory.connect(developer="other"), account.pk
        record = store.remember("linked", user=account)
        acme.remember("linked", user=account)
        other.remember("a namesake", user=record.user)
        other.search("reading links nobody", user=account)
        Account.objects.all().delete()
        assert [contents(each.list(user=pk)) for each in (store, acme, other)] == [[], [], ["a namesake"]]

    def test_through_a_proxy_and_not_if_rolled_back(self, store, account, shop):
        store.remember("likes tea", user=account)
        with transaction.atomic():
            shop.Customer.objects.get().delete()
            assert store.list(user=account.pk) == []
            transaction.set_rollback(True)
        assert len(store.list(user=account)) == 1

    def test_who_is_no_account(self, store, account):
        Account.objects.all().delete()
        for user, why in [(AnonymousUser(), "anonymous"), (Account(pk=5), "not saved"), (account, "deleted")]:
            with pytest.raises(memory.InvalidInput, match=f"user: .*{why}"):
                store.remember("x", user=user, agent="support")
        with pytest.raises(memory.InvalidInput, match=r"not memory\.Developer"):
            store.search("x", user=models.Developer.objects.get())
        assert not models.User.objects.exists()

    def test_the_sweep_finishes_only_a_deletion_that_was_begun(self, store, account):
        store.remember("likes tea", user=account)
        sql("DELETE FROM auth_user")
        upkeep.sweep()
        assert models.Memory.objects.exists()
        models.AccountLink.objects.update(deleting_since=Now())
        upkeep.sweep()
        assert not models.Memory.objects.exists()


class TestForUser:
    def test_no_id_reaches_anyone_else(self, store):
        ids, mine = populate(store), store.for_user("ben")
        own = mine.remember("likes tea")
        for id in (ids["memories"], ids["messages"], ids["docs"]):
            for call in (mine.get, mine.delete, mine.history, mine.related, lambda id: mine.update(id, content="x")):
                with pytest.raises(memory.NotFound):
                    call(id)
        for call in (
            lambda id: mine.restore(id, 1),
            lambda id: mine.link(own.id, id),
            lambda id: mine.link(id, own.id),
        ):
            with pytest.raises(memory.NotFound):
                call(ids["memories"])
        assert contents(asyncio.run(mine.asearch("amber-otter"))) == contents(mine.list()) == ["likes tea"]

    def test_what_is_forbidden(self, store, tmp_path):
        populate(store)
        mine = store.for_user("ben")
        for call in (
            lambda: mine.search("x", user="ana"),
            lambda: mine.remember_many(iter([{"content": "x", "user": "ana"}])),
            lambda: mine.load_block("user", "ana", "USER"),
            lambda: mine.save_block("agent", "bot", "rules", "x"),
            lambda: mine.forget(user="ana"),
            lambda: mine.for_user("ana").list(),
            lambda: mine.users.merge("ana", into="ben"),
            lambda: memory.export_data(mine, tmp_path / "a", user="ana"),
            lambda: memory.import_data(mine, tmp_path),
            lambda: store.for_user("ben", read_only=True).for_user("ben").remember("x"),
            mine.users.list,
            mine.keys.create,
            mine.forget_developer,
        ):
            with pytest.raises(memory.Forbidden):
                call()
        assert not any(mine.forget(agent="bot").values())
        assert store.search("x", user="ana")

    @pytest.mark.parametrize(("agents", "sees"), [("__all__", True), (["bot"], True), (["other"], False), ([], False)])
    def test_the_knowledge_of_agents(self, store, agents, sees):
        own, known = store.remember("likes tea", user="ana"), store.remember("tea costs 3", agent="bot")
        store.link(own.id, known.id)
        store.save_block("agent", "bot", "rules", "Be brief")
        store.search("tea", user="ana", agent="bot")  # fills the cache
        mine = store.for_user("ana", agents=agents)
        assert len(mine.search("tea", agent="bot")) == len(mine.list(agent="bot")) == 1 + sees
        assert bool(mine.related(own.id)) is ("Be brief" in mine.context("tea", agent="bot").text) is sees


class TestMerge:
    def test_everything_moves(self, store, account, configure):
        populate(store, user="visitor")
        configure(NAMESPACE_USERS=[("memories", "{user}")])
        before = store.forget(user="visitor", dry_run=True)
        assert store.users.merge("visitor", into=account) | {"user": 1} == before
        assert store.forget(user=account, dry_run=True) == before
        assert store.search("amber-otter", user="visitor") == []
        assert {hit.kind for hit in store.search("amber-otter", user=account)} == {"memory", "message", "doc"}
        assert not any(store.users.merge("visitor", into=account).values())
        account.delete()
        assert tables_holding("amber-otter") == []

    def test_clashes(self, store, shop):
        for user, city, day in (("ana", "Porto", "2024-01-01"), ("visitor", "Lisbon", "2020-01-01")):
            store.remember(city, user=user, key="city", occurred_at=day)
            store.add_messages([{"content": city, "external_id": "1"}, {"content": "hi"}], user=user, agent="bot")
            store.add_doc("CV", city, user=user, key="cv", session="default")
            store.save_block("user", user, "USER", f"brief\n{city}", char_limit=12)
            store.save_block("user", user, "plan", city, read_only=True)
        store.sessions.create(external_id="team", users=["ana", "visitor", "ben"])
        pin = shop.Pin.objects.create(person=models.User.objects.get(external_id="visitor"))
        store.users.merge("visitor", into="ana")
        assert contents(store.list(user="ana")) == ["Porto"]
        said = store.list("message", user="ana", agent="bot", session="default")
        assert [(each.position, each.content) for each in said] == [(0, "Porto"), (1, "hi"), (2, "Lisbon"), (3, "hi")]
        assert {doc.content: doc.key for doc in store.list("doc", user="ana")} == {"Porto": None, "Lisbon": "cv"}
        assert store.load_block("user", "ana", "USER").content == "brief\nPorto\nLisbon"
        assert (store.load_block("user", "ana", "plan").content, len(store.list_blocks("user", "ana"))) == ("Porto", 3)
        assert store.sessions.list(external_id="team")[0].users == ["ana", "ben"]
        pin.refresh_from_db()
        assert pin.person.external_id == "ana"


class TestForgetDeveloper:
    @pytest.fixture
    def acme(self, store):
        populate(store, "stays")
        acme = memory.connect(developer="acme")
        populate(acme)
        acme.keys.create(user="ana")
        return acme

    def assert_is_gone(self, developer_id, tmp_path):
        for model in apps.get_app_config("memory").get_models():
            assert not model.objects.filter(**{"pk" if model is models.Developer else "developer": developer_id})
        assert [path.read_text() for path in tmp_path.glob("media/memory/*/*")] == ["stays"]
        assert memory.connect().search("stays", user="ana")

    def test_from_python(self, acme, tmp_path):
        id = keys.developer_id("acme")
        call_command("memory_reindex", "--hnsw", "--developer=acme", verbosity=0, stdout=io.StringIO())
        assert acme.forget_developer(dry_run=True) == acme.forget_developer()
        self.assert_is_gone(id, tmp_path)
        assert sql("SELECT FROM pg_class WHERE relname LIKE 'memory_hnsw%%'") in (None, [])
        for call in (lambda: memory.connect(developer="acme", create=False), lambda: acme.remember("x", user="ana")):
            with pytest.raises(memory.NotFound, match="developer"):
                call()

    def test_from_the_command_line(self, acme, tmp_path, monkeypatch):
        id = keys.developer_id("acme")
        call_command("memory_forget_developer", "acme", "--dry-run", stdout=(out := io.StringIO()))
        assert "memory 2" in out.getvalue()
        monkeypatch.setattr("sys.stdin", io.StringIO("yes\nacme\n"))
        with pytest.raises(CommandError, match="nothing was erased"):
            call_command("memory_forget_developer", "acme", stdout=out)
        call_command("memory_forget_developer", "acme", stdout=out)
        self.assert_is_gone(id, tmp_path)

    def test_from_the_admin_and_its_staff_gain_nothing(self, acme, tmp_path):
        id, client = keys.developer_id("acme"), Client()
        models.StaffLimit.objects.create(developer_id=id, staff_id="7")
        client.force_login(Account.objects.create_superuser("boss"))
        assert "Memories: 2" in client.get(f"/admin/memory/developer/{id}/delete/").text
        client.post(f"/admin/memory/developer/{id}/delete/", {"post": "yes"})
        self.assert_is_gone(id, tmp_path)
        assert models.StaffLimit.objects.get().developer is None

    def test_the_default_one_is_emptied(self, store):
        populate(store)
        store.forget_developer()
        assert tables_holding("amber-otter") == []
        store.remember("likes tea", user="ana")
        assert store.search("tea", user="ana")


class TestForeignKeys:
    def test_follow_on_delete(self, store, shop):
        ids = populate(store)
        shop.Pin.objects.create(cascades_id=ids["memories"])
        shop.Pin.objects.create(restricts_id=ids["memories"], person=models.User.objects.get())
        shop.Pin.objects.create(nulls_id=ids["messages"]).docs.add(ids["docs"])
        store.forget(user="ana")
        assert list(shop.Pin.objects.values_list("nulls", "docs")) == [(None, None)]

    def test_also_for_a_fact_that_goes_with_its_message(self, store, shop):
        [message], fact = store.add_messages([{"content": "I like tea"}], user="ana"), store.remember("Tea", user="ana")
        models.Source.objects.create(memory_id=fact.id, entry_id=message.id)
        models.Memory.objects.update(extracted=True)
        shop.Pin.objects.create(cascades_id=fact.id)
        store.delete(message.id)
        assert not shop.Pin.objects.exists()

    @pytest.mark.parametrize("field", ["protects_id", "restricts_id"])
    def test_a_protected_row_stays_and_stalls_no_sweep(self, store, shop, field):
        kept, pinned, _ = (store.remember(text, user="ana") for text in "abc")
        shop.Pin.objects.create(**{field: kept.id})
        shop.Pin.objects.create(cascades_id=pinned.id)
        with pytest.raises(memory.Conflict, match="a pin refers to it"):
            store.forget(user="ana")
        assert (len(store.list(user="ana")), shop.Pin.objects.count()) == (3, 2)
        expire(models.Memory.objects.all())
        assert (upkeep.sweep()["memory"], shop.Pin.objects.count(), store.list(user="ana")) == (2, 1, [])
