"""Fits the weights of `memory/search/parameters.py`, and prints them: `python -m benchmarks.fit DATA`.

It also fits them with each set left out in turn, and scores that set, to show how they do on chats that they never saw.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import CACHED_MODEL, own_store, table
from harness import chats, datasets

# A sensible start, which the weights are held near. A free fit does better here and worse elsewhere.
PRIOR = {
    "neighbours": 0.55,
    "session": 0.15,
    "date": 6,
    "figure": 1,
    "speaker": -2,
    "echo": -0.5,
    "prose": -0.5,
    "personal": 0.5,
    "question": -0.5,
    "opening": 0.5,
    "novelty": 1.2,
    "length": -0.6,
}
PULL = 0.001
SHARES = {"LongMemEval": 2, "Memora": 0.5, "LoCoMo": 3, "support": 0.5, "personal": 0.5}
POOL = 100  # hits for each question
SOFTNESS = 0.4  # of a score: ranks are counted smoothly, so that they have a gradient
HALF_CREDIT_RANK = 7
STEPS = 150


@dataclass
class Pools:
    """The best hits of every question of a set."""

    features: np.ndarray  # question, hit, feature
    rest: np.ndarray  # the part of each score that is not fitted
    credit: np.ndarray  # what each hit adds to its question's recall

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return self.rest + self.features @ weights

    def recall(self, weights: np.ndarray) -> list[float]:
        ranked = np.take_along_axis(self.credit, np.argsort(-self.scores(weights), axis=1), axis=1)
        return [float(ranked[:, :k].sum(axis=1).mean()) for k in (5, 10)]

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        """Of a smooth recall."""
        questions, evidence = np.nonzero(self.credit)
        scores = self.scores(weights)
        ahead = (1 + np.tanh((scores[questions] - scores[questions, evidence][:, None]) / (2 * SOFTNESS))) / 2
        ranks = (ahead.sum(axis=1) - 0.5) / HALF_CREDIT_RANK
        loss = self.credit[questions, evidence] * 2 * ranks / (1 + ranks**2) ** 2 / HALF_CREDIT_RANK
        pulls = loss[:, None] * ahead * (1 - ahead) / SOFTNESS
        own = pulls.sum(axis=1) @ self.features[questions, evidence]
        return (own - np.einsum("qh,qhf->f", pulls, self.features[questions])) / len(scores)


def pools(store, conversations: list[datasets.Conversation], weights: dict[str, float]) -> Pools:
    asked = list(chats.questions(conversations))
    shape = len(asked), POOL
    made = Pools(np.zeros((*shape, len(PRIOR)), np.float32), np.full(shape, -99.0), np.zeros(shape))
    for n, (question, owner) in enumerate(asked):
        for place, hit in enumerate(store.search(question.text, **owner, limit=POOL, explain=True)):
            made.features[n, place] = [hit.explain.get(name, 0) / weights[name] for name in PRIOR]
            made.rest[n, place] = sum(part for name, part in hit.explain.items() if name not in PRIOR)
            made.credit[n, place] = chats.share(question, [hit])
    return made


def fit(sets: dict[str, Pools]) -> np.ndarray:
    """By Adam."""
    prior = np.array(list(PRIOR.values()))
    weights, momentum, variance, scale = prior.copy(), 0, 0, np.maximum(abs(prior), 1)
    for step in range(1, STEPS + 1):
        gradient = sum(SHARES[name] * each.gradient(weights) for name, each in sets.items()) / 4
        gradient -= 2 * PULL * (weights - prior) / scale**2
        momentum, variance = 0.8 * momentum + 0.2 * gradient, 0.99 * variance + 0.01 * gradient**2
        weights += 0.05 * (1 - step / STEPS) * scale * momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-9)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sets = datasets.chats(parser.parse_args().data)
    sets["LoCoMo"] = [each for each in sets["LoCoMo"] if each.name in datasets.LOCOMO_TUNING]
    with own_store("recall", CACHED_MODEL) as (store, _):
        from memory.search.parameters import WEIGHTS

        for conversations in sets.values():
            chats.load(store, conversations)
        found = {name: pools(store, conversations, WEIGHTS) for name, conversations in sets.items()}
        cosine = {name: chats.recall(store, conversations, mode="vector") for name, conversations in sets.items()}
    weights = fit(found)
    table(
        ["Feature", "Fitted", "In use"],
        ([name, w, float(WEIGHTS[name])] for name, w in zip(PRIOR, weights, strict=True)),
    )
    table(
        ["R@5 / R@10", "Plain cosine", "Fitted without it", "Fitted with it"],
        (
            [
                name,
                *(
                    f"{at_5:.3f} / {at_10:.3f}"
                    for at_5, at_10 in (cosine[name], each.recall(left_out), each.recall(weights))
                ),
            ]
            for name, each in found.items()
            for left_out in [fit({other: pools for other, pools in found.items() if other != name})]
        ),
    )


if __name__ == "__main__":
    main()
