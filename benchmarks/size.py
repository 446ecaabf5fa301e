"""The bytes that a passage of 300 characters takes, with its indexes: `python -m benchmarks.size DATA`."""

import os
import shutil
from pathlib import Path

import psycopg

from benchmarks.common import CACHE, batches, beside_the_release, own_store
from benchmarks.corpus import EMBEDDER, corpus

ROWS, CHARS = 10_000, 300
SIZE = "SELECT pg_total_relation_size('memory_passage') / count(*) FROM memory_passage"


def text(row: int) -> str:
    said = " ".join(corpus().turns[(row * 7 + n) % len(corpus().turns)] for n in range(8))
    return f"{said[: CHARS - 7]} #{row:05}"


def measure(data: Path) -> dict[str, float]:
    os.environ["BENCHMARK_DATA"] = str(data)
    shutil.rmtree(CACHE / "size", ignore_errors=True)
    with own_store("size", EMBEDDER) as (store, url), psycopg.connect(url, autocommit=True) as database:
        for rows in batches(range(ROWS), 200):
            store.remember_many([{"content": text(row), "user": f"user{row // 1000}"} for row in rows])
            database.execute("VACUUM memory_passage")  # as autovacuum would, if they came slowly
        [(written,)] = database.execute(SIZE)
        database.execute("VACUUM FULL memory_passage")
        [(compacted,)] = database.execute(SIZE)
    shutil.rmtree(CACHE / "size")
    return {"As written, bytes": written, "After VACUUM FULL": compacted}


if __name__ == "__main__":
    beside_the_release("size", __doc__, measure)
