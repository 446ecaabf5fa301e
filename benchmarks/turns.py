"""What a chat's caller waits for, beside release 0.2.0, with the default model: `python -m benchmarks.turns DATA`."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from django.db import connection

from benchmarks.common import batches, own_store, table, timed
from harness import datasets, release

HISTORY, TURNS = 700, 40
PAUSE = 0.5  # seconds between a reply and the next question, as while someone reads


def exchanges(data: Path) -> list[list[dict]]:
    """LongMemEval's questions, each with its whole reply."""
    sessions = (turns for each in datasets.chats(data)["LongMemEval"] for turns in each.sessions.values())
    pairs = (pair for turns in sessions for pair in zip(turns[::2], turns[1::2], strict=False))
    return [
        [{name: each[name] for name in ("role", "content")} for each in pair]
        for pair in pairs
        if pair[0]["role"] == "user"
    ]


def fill(store, pairs: list[list[dict]]) -> None:
    if store.list("message", user="ana", limit=1):
        return
    for rows in batches(range(HISTORY // 2), 6):
        store.add_messages([each for n in rows for each in pairs[n]], user="ana", session=rows.start)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def turn(chat, question: dict, reply: dict) -> None:
    chat.add(question)
    if hasattr(chat, "prompt"):
        chat.prompt()
    else:  # as the release's manual has it
        chat.context()
        chat.messages(max_tokens=6000)
    chat.add(reply)


def turns(store, pairs: list[list[dict]], pause: float) -> tuple[float, float]:
    """The medians of the milliseconds and of the statements."""
    store.forget(user="ana", session="timed")
    chat, times, counts = store.chat(user="ana", session="timed"), [], []

    def count(execute, *arguments):
        counts[-1] += 1
        return execute(*arguments)

    with connection.execute_wrapper(count):
        for pair in pairs:
            counts.append(0)
            times.append(timed(turn, chat, *pair)[0])
            time.sleep(pause)
    return 1000 * median(times[3:]), median(counts[3:])


def measure(data: Path) -> dict[str, float]:
    pairs = exchanges(data)
    with own_store("turns", "local") as (store, _):
        fill(store, pairs)
        paused, statements = turns(store, pairs[-TURNS:], PAUSE)
        at_once, _ = turns(store, pairs[-2 * TURNS : -TURNS], 0)  # other texts, whose vectors the model does not hold
        time.sleep(PAUSE)  # for the last reply's vectors
        store.forget(user="ana", session="timed")
    return {"A turn, ms": paused, "A turn with no pause before it, ms": at_once, "SQL statements": statements}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--alone", action="store_true", help="measure only this code, and print JSON")
    options = parser.parse_args()
    arguments = [str(options.data.resolve()), "--alone"]
    if options.alone:
        return print(json.dumps(measure(options.data)))
    commands = [release.command("turns", *arguments), {"args": [sys.executable, "-m", "benchmarks.turns", *arguments]}]
    old, new = (json.loads(subprocess.run(**each, check=True, stdout=subprocess.PIPE).stdout) for each in commands)
    table(
        ["", "0.2.0", "Now", "Ratio"],
        ([name, *(f"{x:.1f}" for x in (old[name], new[name], old[name] / new[name]))] for name in new),
    )


if __name__ == "__main__":
    main()
