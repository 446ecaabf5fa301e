"""`DjangoStore` beside `AsyncPostgresStore`, with one embedder: `python -m benchmarks.langgraph_store DATA`."""

import argparse
import asyncio
import os
import shutil
import time
from pathlib import Path

import psycopg
from langgraph.store.postgres import AsyncPostgresStore

from benchmarks.common import CACHE, own_store, table
from benchmarks.corpus import corpus
from benchmarks.stores import embed_as_lists

ROWS, USERS, CALLS = 5000, 5, 300


async def embed(texts: list[str]) -> list[list[float]]:
    return embed_as_lists(texts)


def put(store, n: int, **options):
    return store.aput(("memories", f"user{n % USERS}"), str(n), {"text": corpus().text(n), "n": n}, **options)


def get(store, n: int):
    return store.aget(("memories", f"user{n % USERS}"), str(n))


CASES = {
    "get": get,
    "put, not indexed": lambda store, n: put(store, ROWS + n, index=False),
    "put, indexed": lambda store, n: put(store, 2 * ROWS + n),
    "search by filter": lambda store, n: store.asearch(("memories", "user0"), filter={"n": USERS * n}),
    "search by query": lambda store, n: store.asearch(("memories", "user0"), query=corpus().questions[n]),
    "1,000 gets at once": lambda store, n: asyncio.gather(*(get(store, k) for k in range(1000))),
    "1,000 indexed puts at once": lambda store, n: asyncio.gather(
        *(put(store, (3 + n) * ROWS + k) for k in range(1000))
    ),
}


async def compare(url: str) -> None:
    from memory.adapters.langgraph import DjangoStore

    index = {"dims": 384, "embed": embed, "fields": ["text"]}
    corpus().prepare(range(ROWS * 6))
    async with AsyncPostgresStore.from_conn_string(url, index=index) as theirs:
        stores = [DjangoStore(index=index), theirs]
        for store in stores:
            await store.setup()
            for start in range(0, ROWS, 1000):
                await asyncio.gather(*(put(store, n) for n in range(start, start + 1000)))
        with psycopg.connect(url, autocommit=True) as database:
            database.execute("VACUUM ANALYZE")
        rows = []
        for name, case in CASES.items():
            seconds: list[list[float]] = [[], []]
            for n in range(3 if "at once" in name else CALLS):
                for store, taken in zip(stores, seconds, strict=True):  # in turns, so that noise hits both
                    started = time.perf_counter()
                    await case(store, n)
                    taken.append(time.perf_counter() - started)
            ours, peer = (sorted(taken)[len(taken) // 2] * 1000 for taken in seconds)
            rows.append([name, f"{ours:.2f}", f"{peer:.2f}", f"{ours / peer:.2f}"])
    table(["p50 ms", "DjangoStore", "AsyncPostgresStore", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    os.environ["BENCHMARK_DATA"] = str(parser.parse_args().data)
    shutil.rmtree(CACHE / "langgraph", ignore_errors=True)
    with own_store("langgraph", "none") as (_, url):
        asyncio.run(compare(url))


if __name__ == "__main__":
    main()
