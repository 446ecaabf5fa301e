"""Our recall beside mem0's and LangGraph's, with the same vectors and no LLM: `python -m benchmarks.peers DATA`."""

import argparse
from itertools import accumulate
from pathlib import Path
from statistics import mean

import psycopg
from tqdm import tqdm

from benchmarks import profile
from benchmarks.common import CACHED_MODEL, own_store, table
from benchmarks.stores import LangGraph, Mem0
from benchmarks.vectors import CachedModel
from harness import chats, datasets, people
from harness.datasets import Conversation
from memory.text import tokens

USER = "user"
BUDGET = 1000  # tokens of a peer's hits, which is more than our contexts take


def recall(peer, conversations: list[Conversation]) -> list[float]:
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
    return [mean(column) for column in zip(*shares, strict=True)]


def needed(peer, persons: list[people.Person]) -> float:
    """It gets only the user's turns, so that no reply takes up its budget."""
    shares = []
    for person in tqdm(persons, peer.name, leave=False):
        said = (turn for turns in person.sessions.values() for turn in turns if turn["role"] == "user")
        texts = {str(n): turn["content"] for n, turn in enumerate(said) if turn["content"].strip()}
        peer.remove(USER)
        peer.put(USER, texts)
        for request in (each for each in person.requests if each.needs):
            query = request.query if isinstance(request.query, str) else request.query[-1]["content"]
            hits = [f"- {texts[key]}\n" for key in peer.find(USER, query, 100)]
            sizes = accumulate(map(tokens.count, hits))
            text = "".join(hit for hit, size in zip(hits, sizes, strict=True) if size <= BUDGET)
            shares.append(mean(people.holds(text, each) for each in request.needs))
    return float(mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    data = parser.parse_args().data
    sets = datasets.chats(data)
    sets["LoCoMo, held out"] = [each for each in sets.pop("LoCoMo") if each.name not in datasets.LOCOMO_TUNING]
    with own_store("recall", CACHED_MODEL) as (store, url), psycopg.connect(url, autocommit=True) as database:
        model = CachedModel()
        peers = [peer(url, lambda texts: [each.tolist() for each in model.embed(texts)]) for peer in (LangGraph, Mem0)]
        names = [peer.name for peer in peers]
        # Without HNSW they scan exactly, which gives their best recall.
        for (name,) in database.execute("SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%hnsw%'").fetchall():
            database.execute(f"DROP INDEX {name}")
        table(
            ["Share of what is needed", "Requests", "Ours", "Our tokens", *names],
            (
                [name, *profile.needed(store, persons, {}), *(needed(peer, persons) for peer in peers)]
                for name, persons in people.sets(data).items()
            ),
        )
        rows = []
        for name, conversations in sets.items():
            chats.load(store, conversations)
            found = [chats.recall(store, conversations), *(recall(peer, conversations) for peer in peers)]
            rows.append([name, *(f"{at_5:.3f} / {at_10:.3f}" for at_5, at_10 in found)])
        table(["R@5 / R@10", "Ours", *names], rows)


if __name__ == "__main__":
    main()
