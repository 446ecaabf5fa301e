"""The recall of mem0 and of LangGraph's store in chats, with our vectors: `python -m benchmarks.peers DATA`."""

import argparse
from pathlib import Path
from statistics import mean

import psycopg
from tqdm import tqdm

from benchmarks.common import CACHED_MODEL, own_store, table
from benchmarks.stores import LangGraph, Mem0
from benchmarks.vectors import CachedModel
from harness import datasets
from harness.datasets import Conversation

USER = "user"


def recall(peer, conversations: list[Conversation]) -> str:
    shares = []
    for conversation in tqdm(conversations, peer.name, leave=False):
        turns = [turn for session in conversation.sessions.values() for turn in session if turn["content"].strip()]
        texts = {turn["external_id"]: f"{turn.get('name') or turn['role']}: {turn['content']}" for turn in turns}
        times = {turn["external_id"]: turn["occurred_at"] for turn in turns}
        peer.remove(USER)
        peer.put(USER, texts)
        for question in conversation.questions:
            # Our search hides what was said after the question, so the peers are spared it too.
            later = {key for key, time in times.items() if question.as_of and time > question.as_of}
            found = [key for key in peer.find(USER, question.text, 10 + len(later)) if key not in later]
            shares.append([len(question.evidence & set(found[:k])) / len(question.evidence) for k in (5, 10)])
    return " / ".join(f"{mean(column):.3f}" for column in zip(*shares, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    sets = datasets.chats(parser.parse_args().data)
    with own_store("peers", CACHED_MODEL) as (_, url), psycopg.connect(url, autocommit=True) as database:
        model = CachedModel()
        peers = [peer(url, lambda texts: [each.tolist() for each in model.embed(texts)]) for peer in (LangGraph, Mem0)]
        # Without HNSW they scan exactly, which gives their best recall.
        for (name,) in database.execute("SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%hnsw%'").fetchall():
            database.execute(f"DROP INDEX {name}")
        table(
            ["R@5 / R@10", *(peer.name for peer in peers)],
            ([name, *(recall(peer, each) for peer in peers)] for name, each in sets.items()),
        )


if __name__ == "__main__":
    main()
