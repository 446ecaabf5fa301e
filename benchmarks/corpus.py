"""Any number of rows, from LoCoMo's turns and their real vectors plus seeded noise."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.vectors import CachedModel
from harness import datasets

NOISE = 0.02  # for each of 384 numbers, which leaves a copy at a cosine of 0.93 from its turn
EMBEDDER = "benchmarks.corpus.embed"


class Corpus:
    def __init__(self, data: Path) -> None:
        conversations = list(datasets.locomo(data / "locomo"))
        turns = [turn for each in conversations for session in each.sessions.values() for turn in session]
        self.turns = [f"{turn['name']}: {turn['content'].strip()}" for turn in turns]
        self.questions = [question.text for each in conversations for question in each.questions]
        np.random.default_rng(0).shuffle(self.turns)
        np.random.default_rng(0).shuffle(self.questions)
        self.model = CachedModel()
        self.bases = np.array(self.model.embed(self.turns))
        self.known = dict(zip(self.questions, self.model.embed(self.questions), strict=True))
        self.real_queries = False

    def text(self, row: int) -> str:
        return f"{self.turns[row % len(self.turns)]} #{row}"

    def vector(self, row: int) -> np.ndarray:
        noisy = self.bases[row % len(self.turns)] + NOISE * np.random.default_rng(row).standard_normal(384, np.float32)
        return noisy / np.linalg.norm(noisy)

    def prepare(self, rows: range) -> None:
        """So that making their vectors is not timed."""
        self.known |= {self.text(row): self.vector(row) for row in rows}

    def embed(self, text: str) -> np.ndarray:
        if self.real_queries:
            return next(iter(self.model.model.loaded().embed([text])))  # past the model's recent vectors
        if text in self.known:
            return self.known[text]
        return self.vector(row_of(text)) if text.rpartition("#")[2].isdigit() else self.model.embed([text])[0]


def row_of(text: str) -> int:
    return int(text.rpartition("#")[2])


@cache
def corpus() -> Corpus:
    return Corpus(Path(os.environ["BENCHMARK_DATA"]))


def embed(texts: list[str]) -> list[np.ndarray]:
    return [corpus().embed(text) for text in texts]
