"""How often the right record comes first: `python -m benchmarks.recall DATA [--only SET] [--ablation]`."""

import argparse
from dataclasses import replace
from math import log2
from pathlib import Path
from statistics import mean
from unittest import mock

from tqdm import tqdm

from benchmarks import datasets, lookalikes
from benchmarks.harness import own_store, table

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "inference", 4: "single-hop"}
SIGNALS = ("neighbours", "question", "whole", "session", "speaker", "date", "when", "novelty", "identifier", "typo")


def load_locomo(store, folder: Path) -> list[datasets.Conversation]:
    conversations = list(datasets.locomo(folder))
    for conversation in tqdm(conversations, "LoCoMo", leave=False):
        store.forget(user=conversation.name)
        for session, turns in conversation.sessions.items():
            store.add_messages(turns, user=conversation.name, session=session)
    return conversations


def locomo_recall(store, conversations, **options) -> list[dict]:
    results = []
    for conversation in conversations:
        for question in conversation.questions:
            found = [
                hit.external_id for hit in store.search(question.text, user=conversation.name, limit=20, **options)
            ]
            shares = {k: len(question.evidence & set(found[:k])) / len(question.evidence) for k in (5, 10, 20)}
            results.append(
                {**shares, "tuning": conversation.name in datasets.LOCOMO_TUNING, "category": question.category}
            )
    return results


def context(store, conversations, budget: int) -> list:
    shares, sizes = {}, []
    for conversation in conversations:
        for n, question in enumerate(conversation.questions):
            built = store.context(question.text, user=conversation.name, max_tokens=budget)
            assert built.tokens <= budget
            sizes.append(built.tokens)
            shares[conversation.name, n] = len(question.evidence & {hit.external_id for hit in built.items}) / len(
                question.evidence
            )
    held_out = [share for (name, _), share in shares.items() if name not in datasets.LOCOMO_TUNING]
    return [f"{budget:,}", mean(shares.values()), mean(held_out), f"{mean(sizes):,.0f}"]


def locomo(store, data: Path, ablation: bool) -> None:
    conversations = load_locomo(store, data / "locomo")
    results = locomo_recall(store, conversations)
    groups = {
        "all ten": results,
        "the five tuned on": [result for result in results if result["tuning"]],
        "the five held out": [result for result in results if not result["tuning"]],
        **{name: [result for result in results if result["category"] == n] for n, name in CATEGORIES.items()},
        **{f"`{mode}` mode": locomo_recall(store, conversations, mode=mode) for mode in ("text", "vector")},
    }
    table(
        ["LoCoMo", "Questions", "R@5", "R@10", "R@20"],
        (
            [name, len(group), *(mean(result[k] for result in group) for k in (5, 10, 20))]
            for name, group in groups.items()
        ),
    )
    table(
        ["Context budget", "Share of evidence turns", "Held out", "Mean tokens"],
        (context(store, conversations, n) for n in (1000, 2000, 4000)),
    )
    if ablation:

        def halves() -> list[float]:
            results = locomo_recall(store, conversations)
            return [mean(result[10] for result in results if result["tuning"] is half) for half in (True, False)]

        table(["LoCoMo R@10 without", "Tuned on", "Held out"], ablated(halves))


def scifact(store, data: Path, ablation: bool) -> None:
    store.forget(agent="scifact")
    for doc in tqdm(datasets.scifact_corpus(data / "scifact"), "SciFact", leave=False):
        store.add_doc(doc["title"], doc["text"], agent="scifact", key=doc["_id"])

    def ndcg(split: str, mode: str = "hybrid") -> float:
        gains = []
        for question in datasets.scifact_questions(data / "scifact", split):
            hits = store.search(question.text, agent="scifact", mode=mode)
            ideal = sum(1 / log2(rank + 2) for rank in range(min(10, len(question.evidence))))
            gains.append(
                sum(1 / log2(rank + 2) for rank, hit in enumerate(hits) if hit.key in question.evidence) / ideal
            )
        return mean(gains)

    modes = ("hybrid", "text", "vector")
    table(["SciFact nDCG@10", "Test", "Train"], ([mode, ndcg("test", mode), ndcg("train", mode)] for mode in modes))
    if ablation:
        table(["SciFact nDCG@10 without", "Train", "Test"], ablated(lambda: [ndcg("train"), ndcg("test")]))


def xquad(store, data: Path, ablation: bool) -> None:
    def hit_rate(code: str, language: str | None) -> float:
        paragraphs, questions = datasets.xquad(data / "xquad", code)
        store.forget(agent="xquad")
        for number, paragraph in enumerate(paragraphs):
            store.add_doc("-", paragraph, agent="xquad", key=number, language=language, wait=False)
        found = (store.search(question.text, agent="xquad", mode="text", limit=5) for question in questions)
        return mean(
            any(hit.key in question.evidence for hit in hits) for question, hits in zip(questions, found, strict=True)
        )

    table(
        ["XQuAD keyword hit@5", "With its language", "With no setting"],
        ([code, hit_rate(code, language), hit_rate(code, None)] for code, language in datasets.XQUAD_LANGUAGES.items()),
    )
    store.forget(agent="xquad")


def exact(store, data: Path, ablation: bool) -> None:
    def firsts(records: list[str], pairs: list[tuple[str, str]]) -> str:
        store.forget(user="lookalikes")
        store.remember_many([{"content": record, "user": "lookalikes"} for record in records])
        first = sum(store.search(query, user="lookalikes", limit=1)[0].content == record for record, query in pairs)
        return f"{first} of {len(pairs)}"

    rows = [[kind, firsts([record for record, _ in pairs], pairs)] for kind, pairs in lookalikes.ids().items()]
    table(["Among look-alikes", "Ranked first"], [*rows, ["name with a typo", firsts(*lookalikes.names())]])


def ablated(measure) -> list[list]:
    """With each signal's weight at zero in turn. A signal that changes nothing here gets no row."""
    from memory.search import weights

    rows = [["(nothing)", *measure()]]
    for name in SIGNALS:
        with mock.patch.object(weights, "WEIGHTS", replace(weights.WEIGHTS, **{name: 0})):
            if (figures := measure()) != rows[0][1:]:
                rows.append([name, *figures])
    return rows


def main() -> None:
    sets = {run.__name__: run for run in (locomo, scifact, xquad, exact)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/, scifact/ and xquad/")
    parser.add_argument("--only", choices=sets, action="append")
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--no-cache", action="store_true", help="embed everything afresh")
    options = parser.parse_args()
    name, embedder = ("recall-uncached", "local") if options.no_cache else ("recall", "benchmarks.vectors.CachedModel")
    with own_store(name, embedder) as (store, _):
        for name in options.only or sets:
            sets[name](store, options.data, options.ablation)


if __name__ == "__main__":
    main()
