"""What a chat's user waits for, beside release 0.1.0, with the default model: `python -m benchmarks.turns DATA`."""

import argparse
import json
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.common import batches, own_store, table, timed
from harness import datasets, release

HISTORIES = (700, 15_000)
KNOWLEDGE, USERS, TURNS = 5000, 100, 30
# Only the timed texts need real vectors. The rest would take minutes to embed.
RANDOM_VECTORS = """
    UPDATE memory_passage SET retry_at = NULL,
        embedding = ARRAY(SELECT random() - 0.5 FROM generate_series(1, 384) WHERE passage_id IS NOT NULL)::vector
    WHERE embedding IS NULL
"""


def exchanges(data: Path) -> list[tuple[str, str]]:
    """LongMemEval's, with each reply cut to its first paragraphs, so that a message is one passage."""
    sessions = (turns for each in datasets.chats(data)["LongMemEval"] for turns in each.sessions.values())
    pairs = (pair for turns in sessions for pair in zip(turns[::2], turns[1::2], strict=False))
    return [(asked["content"][:400], reply["content"][:800]) for asked, reply in pairs if asked["role"] == "user"]


def as_messages(pairs) -> list[dict]:
    return [
        {"role": role, "content": text}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def fill(store, pairs: list[tuple[str, str]]) -> None:
    from django.db import connection

    if store.list("doc", agent="support", limit=1):
        return
    store.remember("The first vector fixes the index's width", user="first")
    for size in HISTORIES:
        said = list(islice(cycle(pairs[: -TURNS * 8]), size // 2))
        for rows in batches(range(len(said)), 25):
            store.add_messages(as_messages(said[rows.start : rows.stop]), user=size, session=rows.start, wait=False)
    for n in range(USERS):
        store.add_messages(as_messages(pairs[5 * n : 5 * n + 5]), user=f"customer {n}", agent="support", wait=False)
    replies = [reply for _, reply in islice(cycle(pairs), KNOWLEDGE)]
    for rows in batches(range(KNOWLEDGE), 50):
        store.add_doc(f"Article {rows.start}", replies[rows.start : rows.stop], agent="support", wait=False)
    with connection.cursor() as cursor:
        cursor.execute(RANDOM_VECTORS)
        cursor.execute("VACUUM ANALYZE")


def chat_turn(store, user: int, pairs: list[tuple[str, str]]) -> float:
    def turn(pair: tuple[str, str]) -> None:
        store.context(pair[0], user=user)
        store.add_messages(as_messages([pair]), user=user, session="timed")

    store.forget(user=user, session="timed")
    return 1000 * median([timed(turn, pair)[0] for pair in pairs][3:])


def storing(store, pairs: list[tuple[str, str]]) -> float:
    store.forget(user="writer")
    messages = as_messages(pairs)
    return 1000 * timed(store.add_messages, messages, user="writer")[0] / len(messages)


def shared_knowledge(store, questions: list[str], users: int) -> float:
    asked = zip(questions, cycle(range(users)), strict=False)
    seconds = [timed(store.context, text, user=f"customer {n}", agent="support")[0] for text, n in asked]
    return 1000 * median(seconds[USERS:])


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def measure(data: Path) -> dict[str, float]:
    pairs = exchanges(data)
    questions = [question.text for each in datasets.chats(data)["LongMemEval"] for question in each.questions][:130]
    with own_store("turns", "local") as (store, _):
        fill(store, pairs)
        store.context("warm up", user="customer 0", agent="support")
        found, before = {}, resident_mb()
        found[f"`context` for {USERS} users in turn, ms"] = shared_knowledge(store, questions, USERS)
        found["What the process grew by meanwhile, MB"] = resident_mb() - before
        found["The same for one user, ms"] = shared_knowledge(store, questions, 1)
        for size in HISTORIES:
            found[f"A turn after {size:,} messages, ms"] = chat_turn(store, size, pairs[-TURNS:])
        found["Storing a message in a batch, ms"] = storing(store, pairs[-TURNS * 4 : -TURNS])
    return found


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
        ["", "0.1.0", "Now", "Ratio"],
        ([name, *(f"{x:.1f}" for x in (old[name], new[name], old[name] / max(new[name], 0.1)))] for name in new),
    )


if __name__ == "__main__":
    main()
