"""What the benchmarks share: a database of their own, and tables in Markdown."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import memory

CACHE = Path(__file__).parent.parent / ".cache"


@contextmanager
def own_store(name: str, embedder: str) -> Iterator["memory.MemoryStore"]:
    """In a local database under `.cache/`, whatever the environment names."""
    for variable in [name for name in os.environ if name.startswith(("MEMORY_", "DATABASE_URL", "DJANGO_"))]:
        del os.environ[variable]
    os.environ.update(MEMORY_DATA_DIR=str(CACHE / name), MEMORY_EMBEDDER=embedder)
    try:
        yield memory.connect()
    finally:
        from memory.standalone.database import local_server

        local_server("default").stop()


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
