import psycopg

from memory.db import extension, hnsw
from memory.models import SearchIndex
from tests.support.helpers import sql, status_text


def test_stems_of_another_release_ask_for_a_reindex(store):
    store.remember("Das System", user="ana", language="german")
    assert "reindex" not in status_text()
    SearchIndex.objects.update(stemmer="PostgreSQL 12")
    assert "stem some words differently; run `memoryctl reindex`" in status_text()


def test_pgvector_off_the_search_path_is_named(new_database, site):
    with psycopg.connect(url := new_database(), autocommit=True) as database:
        database.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    assert 'SET search_path = "$user", public, extensions' in site.ctl("status", ok=False, DATABASE_URL=url)


def test_hnsw_is_built_under_a_short_statement_timeout(store):
    store.remember_many([{"content": f"fact {n}", "user": "ana"} for n in range(300)])
    index = SearchIndex.objects.get()
    sql("SET statement_timeout = '40ms'")
    try:
        hnsw.create(index.id, index.width)
        assert sql("SHOW statement_timeout") == [("40ms",)]
    finally:
        sql("RESET statement_timeout")
        hnsw.drop(index.id)


def test_hnsw_on_a_faulty_pgvector_is_warned_of(store, monkeypatch):
    store.remember("fact", user="ana")
    SearchIndex.objects.update(has_hnsw=True)
    monkeypatch.setattr(extension, "version", lambda: (0, 8, 2))
    assert "before 0.8.3" in status_text()
