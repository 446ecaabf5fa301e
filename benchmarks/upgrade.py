"""Migrates a database of release 0.1.0 while that release goes on using it: `python -m benchmarks.upgrade`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path

import memory
from benchmarks import datasets, release
from benchmarks.harness import milliseconds, table, timed
from memory.standalone.postgres import LocalServer

ROWS_A_USER = 1000


def fill(store, passages: int) -> None:
    said = cycle(turn for session in datasets.made_up("personal")["sessions"] for turn in session["turns"])
    for user in range(passages // ROWS_A_USER):
        turns = [{"role": role, "content": text[:600]} for role, text in islice(said, ROWS_A_USER * 4 // 5)]
        store.add_messages(turns, user=user)
        store.remember_many([{"content": f"fact {n}", "user": user, "key": n % 150} for n in range(ROWS_A_USER // 5)])


def use_the_release(passages: int) -> None:
    """Searches and writes until its input ends. A call that fails ends it with an error."""
    store, done = memory.connect(), threading.Event()
    fill(store, passages)

    def repeat(call) -> list[float]:
        numbers = count()
        return [timed(call, next(numbers))[0] for _ in iter(lambda: done.wait(0.05), True)]

    def write(n: int) -> None:
        store.remember(f"note {n}", user="writer")
        store.add_messages([{"content": f"turn {n}"}], user="writer")

    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(repeat, call) for call in (lambda n: store.search("my week", user=n % 5)[0], write)]
        print("ready", flush=True)
        sys.stdin.read()
        done.set()
    print(json.dumps([call.result() for call in calls]))


def measure(passages: int) -> None:
    command = release.command("upgrade", "--as-the-release", "--passages", str(passages))
    with subprocess.Popen(**command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as old:
        assert old.stdout.readline() == "ready\n"
        seconds, store = timed(memory.connect)  # which migrates
        searches, writes = json.loads(old.communicate()[0])

    def is_found(text: str) -> bool:
        return any(hit.content == text for hit in store.search(f'"{text}"', user="writer", mode="text"))

    lost = sum(not is_found(f"{kind} {n}") for kind in ("note", "turn") for n in range(len(writes)))
    table(
        ["Meanwhile", "Calls", "p50 ms", "p95 ms", "Longest ms"],
        (
            [name, len(taken), *milliseconds(taken), f"{1000 * max(taken):.0f}"]
            for name, taken in (("Searches", searches), ("Pairs of writes", writes))
        ),
    )
    print(f"The migration of {passages:,} passages took {seconds:.0f} s. Writes lost: {lost}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--as-the-release", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_the_release:
        return use_the_release(options.passages)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL="", MEMORY_DATA_DIR=folder, MEMORY_EMBEDDER="memory.testing.FakeEmbedder")
        try:
            measure(options.passages)
        finally:
            LocalServer(Path(folder)).stop()


if __name__ == "__main__":
    main()
