"""Our speed beside LangGraph's and mem0's, on one PostgreSQL: `python -m benchmarks.speed DATA`."""

import argparse
import io
import multiprocessing
import os
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psycopg
from tqdm import tqdm

import memory
from benchmarks.common import batches, milliseconds, own_store, table, timed
from benchmarks.corpus import EMBEDDER, corpus
from benchmarks.stores import LangGraph, Mem0, Ours
from harness import release

SIZES = {"huge": 100_000, **{f"large{n}": 10_000 for n in range(3)}, **{f"small{n}": 1000 for n in range(20)}}
STARTS = dict(zip(SIZES, np.cumsum([0, *SIZES.values()]).tolist(), strict=False))
ROWS = {user: range(STARTS[user], STARTS[user] + size) for user, size in SIZES.items()}
TOTAL = sum(SIZES.values())
QUERIES = 100


def open_store(name: str, url: str):
    return {"ours": lambda _: Ours(memory.connect()), "LangGraph": LangGraph, "mem0": Mem0}[name](url)


@contextmanager
def without_hnsw(database, store):
    """Building the index afterwards gives the same index far sooner."""
    listed = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexdef LIKE '%%hnsw%%'"
    indexes = database.execute(listed, [store.table]).fetchall()
    for name, _ in indexes:
        database.execute(f"DROP INDEX {name}")
    try:
        yield
    finally:
        for _, definition in indexes:
            database.execute(definition)


@contextmanager
def scanning(database, how: str):
    """As shipped, the peers filter what HNSW found, and come back short. These are the two ways to mend that."""
    hide = (
        "UPDATE pg_index SET indisvalid = %s WHERE indexrelid::regclass::text ~ '^(store_vectors_embedding|mem0_hnsw)'"
    )
    database.execute(hide, [how != "exact"])
    try:
        yield "-c hnsw.iterative_scan=relaxed_order" if how == "iterative" else ""
    finally:
        database.execute(hide, [True])


def peers(database, url: str, names: list[str], ways=("as shipped", "exact", "iterative")):
    for how in ways:
        with scanning(database, how) as options:
            for name in names:
                yield f"{name}, {how}", name, f"{url}?options={quote(options)}"


def load(database, stores) -> None:
    from django.core.management import call_command

    for store in stores:
        if database.execute(f"SELECT count(*) FROM {store.table}").fetchone()[0] < TOTAL:
            with without_hnsw(database, store):
                for user, rows in tqdm(ROWS.items(), f"Loading {store.name}", leave=False):
                    store.remove(user)
                    for batch in batches(rows, 1000):
                        store.load(user, batch)
    call_command("memory_reindex", verbosity=0, stdout=io.StringIO())
    database.execute("VACUUM ANALYZE")


def exact_top(user: str, queries: list[str]) -> list[set[int]]:
    vectors = np.array([corpus().vector(row) for row in ROWS[user]])
    return [set(np.argsort(-(vectors @ corpus().embed(query)))[:10] + ROWS[user].start) for query in queries]


def exact_hybrid(ours: Ours, user: str, queries: list[str]) -> list[set[int]]:
    from django.conf import settings
    from django.test import override_settings

    from memory.search.index import cache
    from memory.text import analysis

    with override_settings(MEMORY={**settings.MEMORY, "EXACT_SEARCH_ROWS": TOTAL, "CACHE_BYTES": 2**31}):
        found = [set(ours.search(user, query)) for query in queries]
    cache.clear()
    analysis.clear()  # or the timed searches would find their words looked up already
    return found


def search_row(label: str, store, user: str, truth: list[set[int]], **options) -> list:
    warm_up, queries = corpus().questions[-10:], corpus().questions[:QUERIES]
    for query in warm_up:
        store.search(user, query, **options)
    seconds, results = zip(*(timed(store.search, user, query, **options) for query in queries), strict=True)
    share = np.mean([len(exact & set(found)) / 10 for exact, found in zip(truth, results, strict=True)])
    return [f"{SIZES[user]:,}", label, *milliseconds(seconds), f"{np.mean(list(map(len, results))):.1f}", float(share)]


def widened(name: str, url: str, truth: list[set[int]]) -> list:
    """With the least `ef_search` that finds 0.95 of the exact top 10, or the greatest there is."""
    for width in (100, 200, 400, 1000):
        peer = open_store(name, url + quote(f"-c hnsw.ef_search={width}"))
        if (row := search_row(f"{name}, ef_search {width}", peer, "huge", truth))[-1] >= 0.95:
            break
    return row


def searches(ours: Ours, others) -> None:
    queries, rows, users = corpus().questions[:QUERIES], [], ("small0", "large0", "huge")
    cosine = {user: exact_top(user, queries) for user in users}
    for user in users:
        rows.append(search_row("ours, hybrid", ours, user, exact_hybrid(ours, user, queries)))
        rows.append(search_row("ours, vector", ours, user, cosine[user], mode="vector"))
    for label, name, url in others:
        peer = open_store(name, url)
        rows += [search_row(label, peer, user, cosine[user]) for user in (users[:2] if "exact" in label else users)]
        if "shipped" in label:
            rows.append(widened(name, url, cosine["huge"]))
    rows.sort(key=lambda row: len(row[0]))
    table(["Rows", "Search", "p50 ms", "p95 ms", "Hits", "Share of exact top 10"], rows)


def with_the_real_model(stores) -> None:
    def median(store, user: str) -> str:
        return milliseconds(timed(store.search, user, query)[0] for query in corpus().questions[100:130])[0]

    corpus().real_queries = True
    rows = [[label, median(store := open_store(*how), "small0"), median(store, "large0")] for label, *how in stores]
    corpus().real_queries = False
    table(["Query embedded too, p50 ms", "1,000 rows", "10,000 rows"], rows)


def first_searches(name: str, url: str) -> list:
    """Runs in a new process."""
    store, questions = open_store(name, url), iter(corpus().questions[200:])
    groups = [[timed(store.search, "small0", next(questions))[0]]]
    small, large = [f"small{n}" for n in range(1, 20)], ["large0", "large1", "large2"]
    for users in (small, large, ["huge"], small, large):
        groups.append([timed(store.search, user, next(questions))[0] for user in users])
    return [milliseconds(group)[0] for group in groups]


def first_searches_of_the_release(data: Path) -> list:
    command = release.command("speed", str(data.resolve()), "--first-searches")
    return ["ours, 0.2.0", *subprocess.run(**command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()]


def in_a_new_process(name: str, url: str) -> list:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(first_searches, name, url).result()


def cold(stores, more: list[list]) -> None:
    rows = [[label, *in_a_new_process(*how)] for label, *how in stores] + more
    firsts = ["The process's first, 1,000 rows", "A user's first, 1,000", "10,000", "100,000"]
    table(["In a new process, p50 ms", *firsts, "Their second, 1,000", "10,000"], rows)


def after_writes(stores) -> None:
    def median(store, user: str) -> str:
        seconds, start = [], time.time_ns()
        for n, query in enumerate(corpus().questions[300:320]):
            store.add(user, range(start + n, start + n + 1))
            seconds.append(timed(store.search, user, query)[0])
        return milliseconds(seconds)[0]

    rows = [[label, median(store := open_store(*how), "small19"), median(store, "large2")] for label, *how in stores]
    table(["Search after each write, p50 ms", "1,000 rows", "10,000 rows"], rows)


def writes(stores) -> None:
    rows = range(TOTAL, TOTAL + 3000)
    corpus().prepare(rows)

    def rate(store) -> str:
        store.remove("writer")
        seconds = sum(timed(store.add, "writer", batch)[0] for batch in batches(rows, 500))
        store.remove("writer")
        return f"{len(rows) / seconds:,.0f}"

    # The same table; a developer gets an HNSW index only once one of its scopes needs it.
    default = ["ours, without HNSW (the default)", rate(Ours(memory.connect(developer="small")))]
    table(
        ["Batches of 500", "Rows a second"], [default, *([f"{store.name}, with HNSW", rate(store)] for store in stores)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    parser.add_argument("--peers", nargs="*", default=["LangGraph", "mem0"])
    parser.add_argument("--first-searches", action="store_true", help="print only those, of our store")
    options = parser.parse_args()
    os.environ["BENCHMARK_DATA"] = str(options.data)
    with own_store("speed", EMBEDDER) as (_, url), psycopg.connect(url, autocommit=True) as database:
        database.execute("SET maintenance_work_mem = '1GB'")
        names, us = [] if options.first_searches else options.peers, [("ours", "ours", url)]
        stores = [open_store(name, url) for name in ("ours", *names)]
        load(database, stores)
        if options.first_searches:
            return print(*in_a_new_process("ours", url))

        def all_complete():
            return chain(us, peers(database, url, names, ("exact", "iterative")))

        searches(stores[0], peers(database, url, names))
        with_the_real_model(all_complete())
        cold(all_complete(), [first_searches_of_the_release(options.data)])
        after_writes(all_complete())
        writes(stores)


if __name__ == "__main__":
    main()
