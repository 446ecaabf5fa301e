import io
from uuid import uuid4

import pytest
from django.contrib.auth.models import User as Account
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Count
from django.test.utils import CaptureQueriesContext

import memory
from harness.provider import refusal
from memory.models import Doc, Tombstone, User
from memory.services.background import upkeep
from memory.services.common import host_rows as rows
from memory.services.integration import catching_up, mirrors
from tests.support.helpers import contents, sql


@pytest.fixture
def register(shop):
    published = shop.Article.objects.filter(published=True)
    return lambda **owners: memory.register(shop.Article, text=lambda row: row.body, queryset=published, **owners)


@pytest.fixture
def articles(shop, register):
    register(user=lambda row: row.author)
    return shop.Article.objects


def sync(*arguments):
    call_command("memory_sync", *arguments, verbosity=0, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_a_mirror_follows_its_row(store, articles, account):
    def found(user=account):
        return [(hit.object, hit.content) for hit in store.search("refunds", user=user)]

    row, ben = articles.create(body="Refunds take a week", author=account), Account.objects.create(username="ben")
    assert found() == [(row, "Refunds take a week")]
    assert [hit.object for hit in store.context("refunds", user=account).items] == [row]
    with transaction.atomic():
        row.body = "Refunds take a month"
        row.save()
        transaction.set_rollback(True)
    assert found() == [(row, "Refunds take a week")]
    row.author = ben
    row.save()
    assert (found(), found(ben)) == ([], [(row, "Refunds take a month")])
    with pytest.raises(memory.Conflict, match="change that row"):
        store.update(store.list("doc", user=ben)[0].id, content="x")
    row.delete()
    assert not Doc.objects.exists()


@pytest.mark.parametrize("change", ["published = false", "author_id = NULL", "author_id = author_id + 1"])
def test_no_read_serves_what_a_bulk_change_took_away(store, api, articles, account, change):
    Account.objects.create(username="ben")
    row, user = articles.create(body="secret", author=account), account.pk
    for read in (
        lambda id: store.search("secret", user=user),
        lambda id: store.for_user(user, read_only=True).context("secret", min_relevance=0).text,
        lambda id: store.list("doc", user=user),
        lambda id: api.get(f"/users/{user}/docs").json()["items"],
        lambda id: api.post(f"/users/{user}/search", json={"text": "secret"}).json()["docs"],
        lambda id: api.get(f"/docs/{id}").json().get("user") == str(user),
    ):
        row.save()
        assert read(id := Doc.objects.get().pk)
        sql(f"UPDATE shop_article SET {change}")
        assert not read(id)


def test_a_page_is_full_after_a_bulk_change_and_costs_no_query_a_hit(shop, register):
    register(agent="support", developer=lambda row: row.team.slug)
    team = shop.Team.objects.create(slug="acme")
    shop.Article.objects.bulk_create(shop.Article(body="refund " * (1 + n // 10), team=team) for n in range(40))
    assert "40 rows" in sync()
    assert " 0 rows" in sync("shop.Article")
    shop.Article.objects.exclude(body="refund ").update(published=False)
    acme, counts = memory.connect(developer="acme"), []
    assert [hit.object.body for hit in acme.search("refund", agent="support", mode="text")] == ["refund "] * 10
    for limit in (2, 10):
        with CaptureQueriesContext(connection) as queries:
            assert all(hit.object.title for hit in acme.search("refund", agent="support", mode="text", limit=limit))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_upkeep_goes_on_where_it_stopped(store, articles, account, monkeypatch):
    monkeypatch.setattr(mirrors, "BATCH", 2)
    monkeypatch.setattr(catching_up, "UPKEEP_SECONDS", 0)
    articles.create(body="gone", author=account)
    sql("DELETE FROM shop_article")
    articles.bulk_create(articles.model(body=f"text {n}", author=account) for n in range(3))
    counts = []
    for _ in range(3):
        upkeep.sweep()
        counts.append(Doc.objects.count())
    assert counts == [3, 4, 3]


@pytest.mark.parametrize("how", ["user", "filter", "id", "developer"])
def test_what_was_forgotten_stays_out_until_it_changes(store, articles, account, how):
    row = articles.create(body="mine", author=account)
    if how in ("user", "developer"):
        articles.bulk_create([articles.model(body="never mirrored", author=account)])
    {
        "user": lambda: store.forget(user=account),
        "filter": lambda: store.forget(user=account, filter={"model": "shop.article"}),
        "id": lambda: store.delete(Doc.objects.get().pk),
        "developer": store.forget_developer,
    }[how]()
    sync()
    assert not Doc.objects.exists()
    articles.filter(pk=row.pk).update(body="changed")
    sync()
    assert contents(store.list("doc", user=account)) == ["changed"]


def test_nothing_breaks_the_hosts_save(store, shop, register, provider, caplog):
    provider.answer = lambda body: refusal(500)
    register(agent="support", user=lambda row: {"Note": "ana", "Nobody's": None}[row.title])
    with transaction.atomic():
        for fields in ({"body": " "}, {"title": "Nobody's"}, {"title": "Raises"}, {}):
            shop.Article.objects.create(**{"body": "refunds", **fields})
    assert shop.Article.objects.count() == 4
    assert [hit.object.title for hit in store.search("refunds", all_users=True)] == ["Note"]
    assert "is not indexed (KeyError)" in caplog.text


@pytest.mark.parametrize("exact_rows", [1, 100])
def test_hybrid_search_leaves_the_keys_in_the_database(articles, account, settings, exact_rows):
    settings.MEMORY = {**settings.MEMORY, "EXACT_SEARCH_ROWS": exact_rows}
    rows = [articles.create(body=f"refund {n} of 50%s {{off}}", author=account) for n in range(3)]
    articles.create(body="refund", author=account)
    with CaptureQueriesContext(connection) as queries:
        assert set(memory.hybrid_search(articles.filter(body__contains="50%s {off}"), "refund")) == set(rows)
    assert not any(f"shop.article:{rows[0].pk}" in query["sql"] for query in queries)
    assert memory.hybrid_search(articles.none(), "refund") == []
    grouped = articles.annotate(n=Count("team")).filter(n=0).select_related("author").distinct()
    assert len(memory.hybrid_search(grouped, "refund")) == 4


def test_hybrid_search_reads_the_keys_that_it_cannot_compare_in_sql(articles, account, monkeypatch):
    monkeypatch.setattr(rows, "PLAIN_KEYS", ())
    row, _ = (articles.create(title=title, body="refund", author=account) for title in "ab")
    assert memory.hybrid_search(articles.filter(title="a"), "refund") == [row]


def test_hybrid_search_ranks_any_queryset(shop, register, store, tmp_path):
    register(agent="support", developer=lambda row: row.team.slug)
    acme, default = (shop.Team.objects.create(slug=slug) for slug in ("acme", "default"))
    rows = [
        shop.Article.objects.create(body=body, team=team)
        for body, team in [("refund", acme), ("tea", acme), ("a late refund", default)]
    ]
    assert set(memory.hybrid_search(shop.Article.objects.all(), "refund", limit=2)) == {rows[0], rows[2]}
    [row] = memory.hybrid_search(default.article_set, "refund")
    assert (row, row.score, row.relevance > 0.5) == (rows[2], 7, True)
    with pytest.raises(memory.InvalidInput, match="not registered"):
        memory.hybrid_search(shop.Team.objects.all(), "x")
    rows[0].team = default
    rows[0].save()
    assert len(store.search("refund", agent="support")) == 2
    memory.export_data(store, tmp_path / "all.jsonl")
    assert "refund" not in (tmp_path / "all.jsonl").read_text()
    memory.unregister(shop.Article)
    assert "3 rows" in sync("--prune")


def test_mistakes_in_a_registration(shop):
    for options, why in [({"text": str}, "who may find"), ({"text": "body", "agent": "a"}, "lambda row: row.body")]:
        with pytest.raises(ImproperlyConfigured, match=why):
            memory.register(shop.Article, **options)


def test_a_process_that_has_not_registered_the_model_serves_no_mirror(store, api, shop, articles, account):
    articles.create(body="secret refunds", author=account)
    kept, [mirror] = store.add_doc("Own", "refunds", user=account), Doc.objects.exclude(source=None)
    articles.update(published=False)
    memory.unregister(shop.Article)
    assert [hit.id for hit in store.search("secret refunds", user=account, limit=1)] == [kept.id]
    assert [doc.id for doc in store.list("doc", user=account)] == [kept.id]
    shown = [
        store.context("secret refunds", user=account, min_relevance=0),
        Doc.objects.hybrid_search("secret"),
        api.post(f"/users/{account.pk}/search", json={"text": "secret refunds"}).text,
        api.get(f"/docs/{mirror.pk}").text,
    ]
    assert "secret" not in str(shown)


def test_no_read_serves_a_text_that_a_bulk_change_replaced(store, articles, account):
    articles.create(body="price 0", author=account)
    reads = [
        lambda: store.search("price", user=account),
        lambda: store.context("price", user=account).items,
        lambda: store.list("doc", user=account),
        lambda: Doc.objects.hybrid_search("price"),
    ]
    for n, read in enumerate(reads, 1):
        articles.update(body=f"price {n}")
        assert contents(read()) == [f"price {n}"]


def test_a_text_that_differs_at_every_reading_is_served(store, shop):
    memory.register(shop.Article, text=lambda row: f"price {uuid4()}", agent="shop")
    shop.Article.objects.create()
    assert len(store.search("price", agent="shop")) == 1


@pytest.mark.parametrize("how", ["forget", "orm"])
def test_a_forgotten_row_stays_out_until_its_text_changes(store, shop, articles, account, how):
    row, ahead = (articles.create(body=text, author=account) for text in ("saved", "behind"))
    articles.filter(pk=ahead.pk).update(body="ahead")
    articles.bulk_create([shop.Article(body="never mirrored", author=account)])
    store.forget(user=account) if how == "forget" else User.objects.get().delete()
    row.score += 1
    row.save()
    articles.bulk_create([shop.Article(body="new", author=account)])
    sync()
    assert contents(store.list("doc", user=account)) == ["new"]
    row.body = "rewritten"
    row.save()
    assert contents(store.list("doc", user=account)) == ["rewritten", "new"]


def test_what_release_0_2_0_had_forgotten_stays_out(store, shop, articles, account):
    articles.bulk_create([shop.Article(body="forgotten", author=account)])
    Tombstone.objects.create(pk=Tombstone.key("default", str(account.pk), ""))
    sync()
    articles.bulk_create([shop.Article(body="new", author=account)])
    sync()
    assert contents(store.list("doc", user=account)) == ["new"]
