"""What a chat's caller waits for, beside release 0.2.0, with the default model: `python -m benchmarks.turns DATA`."""

import time
from pathlib import Path
from statistics import median

import numpy as np
from django.db import connection

from benchmarks.common import batches, beside_the_release, own_store, timed
from harness import datasets

HISTORY, TURNS = 700, 40
PAUSE = 0.5  # seconds between a reply and the next question, as while someone reads
SPENT = """
    SELECT array_agg(pid), pg_database_size(current_database()), pg_current_wal_insert_lsn() - '0/0'
    FROM pg_stat_activity WHERE backend_type = 'client backend'
"""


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


def spent_by_postgres() -> np.ndarray:
    """So far: the milliseconds of CPU of its connections, the bytes of the database, and those of its log."""
    with connection.cursor() as cursor:
        cursor.execute(SPENT)
        pids, *sizes = cursor.fetchone()
    nanoseconds = sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids)
    return np.array([nanoseconds / 1e6, *sizes], float)


def measure(data: Path) -> dict[str, float]:
    pairs = exchanges(data)
    with own_store("turns", "local") as (store, _):
        fill(store, pairs)
        store.forget(user="ana", session="timed")
        with connection.cursor() as cursor:
            cursor.execute("VACUUM FULL ANALYZE")  # so that new rows take new room
        before = spent_by_postgres()
        paused, statements = turns(store, pairs[-TURNS:], PAUSE)
        cpu, stored, logged = (spent_by_postgres() - before) / TURNS
        at_once, _ = turns(store, pairs[-2 * TURNS : -TURNS], 0)  # other texts, whose vectors the model does not hold
        time.sleep(PAUSE)  # for the last reply's vectors
    return {
        "A turn, ms": paused,
        "A turn with no pause before it, ms": at_once,
        "SQL statements": statements,
        "PostgreSQL's CPU, ms": cpu,
        "Stored, KB": stored / 1000,
        "Written to its log, KB": logged / 1000,
    }


if __name__ == "__main__":
    beside_the_release("turns", __doc__, measure)
