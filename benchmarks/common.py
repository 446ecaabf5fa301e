"""What the benchmarks share: a database of their own, and tables in Markdown."""

import argparse
import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django
import numpy as np
from django.core.management import call_command, get_commands

import memory
from harness import release
from memory.standalone.environment import data_dir
from memory.standalone.postgres import LocalServer

CACHE = Path(__file__).parent.parent / ".cache"
CACHED_MODEL = "benchmarks.vectors.CachedModel"


@contextmanager
def own_store(name: str, embedder: str, site: bool = False) -> Iterator[tuple["memory.MemoryStore", str]]:
    """In a local database under `.cache/`, whatever the environment names."""
    for variable in [name for name in os.environ if name.startswith(("MEMORY_", "DATABASE_URL", "DJANGO_"))]:
        del os.environ[variable]
    os.environ.update(MEMORY_DATA_DIR=str(CACHE / name), MEMORY_EMBEDDER=embedder)
    server = LocalServer(data_dir())
    try:
        if site:
            os.environ["DJANGO_SETTINGS_MODULE"] = "memory.standalone.settings"
            django.setup()
            call_command("migrate", verbosity=0)
        store = memory.connect()
        # The package has classifiers only for the model itself, and the last release has none.
        if embedder.startswith("benchmarks.") and "memory_fit" in get_commands():
            call_command("memory_fit", verbosity=0, stdout=io.StringIO())
        yield store, server.url
    finally:
        server.stop()


def timed(work: Callable, *args, **kwargs) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*args, **kwargs)
    return time.perf_counter() - started, result


def milliseconds(seconds: Iterable[float]) -> list[str]:
    """The median and the 95th percentile."""
    return [f"{value:.1f}" for value in np.percentile(list(seconds), [50, 95]) * 1000]


def batches(rows: range, size: int) -> Iterator[range]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)


def beside_the_release(name: str, description: str | None, measure: Callable[[Path], dict[str, float]]) -> None:
    """The `main` of a benchmark that runs on the last release and then on this code, each in a process of its own."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--alone", action="store_true", help="measure only this code, and print JSON")
    options = parser.parse_args()
    arguments = [str(options.data.resolve()), "--alone"]
    if options.alone:
        return print(json.dumps(measure(options.data)))
    commands = [release.command(name, *arguments), {"args": [sys.executable, "-m", f"benchmarks.{name}", *arguments]}]
    old, new = (json.loads(subprocess.run(**each, check=True, stdout=subprocess.PIPE).stdout) for each in commands)
    table(
        ["", release.LAST, "Now", "Ratio"],
        ([what, f"{old[what]:,.0f}", f"{new[what]:,.0f}", f"{old[what] / new[what]:.2f}"] for what in new),
    )
