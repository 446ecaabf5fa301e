"""How often the right record comes first: `python -m benchmarks.recall DATA [--only SET] [--ablation]`."""

import argparse
from math import log2
from pathlib import Path
from statistics import mean
from unittest import mock

from tqdm import tqdm

from benchmarks import contexts
from benchmarks.common import CACHED_MODEL, own_store, table
from harness import chats, datasets, lookalikes

# These shape a feature, and are no weights.
CONSTANTS = {"QUESTION_BEFORE": 0, "SECOND_NEIGHBOUR": 0, "MOST_COMMONNESS": 0, "KEYWORD_TRUST": (1, 1)}


def chat(store, data: Path, ablation: bool) -> None:
    sets = datasets.chats(data)
    for conversations in sets.values():
        chats.load(store, conversations)
    held_out = [each for each in sets["LoCoMo"] if each.name not in datasets.LOCOMO_TUNING]
    table(
        ["Chats", "Questions", "R@5", "R@10", "Evidence in the context", "Mean tokens"],
        (
            [name, len(list(chats.questions(each))), *chats.recall(store, each), *chats.context(store, each)]
            for name, each in {**sets, "LoCoMo, the five held out": held_out}.items()
        ),
    )
    if ablation:
        table(["R@10 without", *sets], ablated(lambda: [chats.recall(store, each)[1] for each in sets.values()]))


def unrelated(store, data: Path, ablation: bool) -> None:
    queries, histories = datasets.made_up("unrelated"), {name: each[:2] for name, each in datasets.chats(data).items()}
    for conversations in histories.values():
        chats.load(store, conversations)
    groups = {f"questions, {half}": texts for half, texts in contexts.halves(queries["questions"]).items()}
    groups["greetings, tuned on"] = queries["greetings"]
    table(
        ["Share that brings no chat", *histories],
        (
            [name, *(float(contexts.share_left_empty(store, texts, each)) for each in histories.values())]
            for name, texts in groups.items()
        ),
    )


def changes(store, data: Path, ablation: bool) -> None:
    cases, sets, rows = datasets.made_up("changes")["changes"], datasets.chats(data), []
    for name in ("support", "personal", "LongMemEval"):
        conversations = contexts.with_changes(cases, sets[name][0])
        chats.load(store, conversations)
        rows += [
            [f"{name}, {half}", *contexts.latest_word(store, each)]
            for half, each in contexts.halves(conversations).items()
        ]
    table(["The latest word, among the history of", "All", "Explicit", "Implied", "Mean tokens"], rows)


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
    """Without each feature in turn. One that changes nothing here gets no row."""
    from memory.search import parameters
    from memory.search.index import cache

    patches = {name: mock.patch.dict(parameters.WEIGHTS, {name: 0}) for name in parameters.WEIGHTS}
    patches |= {name: mock.patch.object(parameters, name, value) for name, value in CONSTANTS.items()}
    rows = [["(nothing)", *measure()]]
    for name, patch in patches.items():
        cache.clear()
        with patch:
            if (figures := measure()) != rows[0][1:]:
                rows.append([name, *figures])
    cache.clear()
    return rows


def main() -> None:
    sets = {run.__name__: run for run in (chat, unrelated, changes, scifact, xquad, exact)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--only", choices=sets, action="append")
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--embedder", help="such as `none`, or `local` to embed everything afresh")
    options = parser.parse_args()
    name, embedder = f"recall-{options.embedder}" if options.embedder else "recall", options.embedder or CACHED_MODEL
    with own_store(name, embedder) as (store, _):
        for name in options.only or sets:
            sets[name](store, options.data, options.ablation)


if __name__ == "__main__":
    main()
