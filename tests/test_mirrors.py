import io

import pytest
from django.contrib.auth.models import User as Account
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Count
from django.test.utils import CaptureQueriesContext

import memory
from memory.models import Doc
from memory.services.background import upkeep
from memory.services.integration import catching_up, mirrors, querysets
from tests.provider import refusal
from tests.support import contents, sql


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
def test_what_was_forgotten_stays_out_until_it_is_saved(store, articles, account, how):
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
    row.save()
    articles.update(body="changed")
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
    monkeypatch.setattr(querysets, "PLAIN_KEYS", ())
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
