"""Logistic regression on a text's vector and on its words and pairs of words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np

from memory.classifiers.labels import Example
from memory.text import analysis

TOKEN = re.compile(r"[^\W\d_\u3000-\ud7af]+|\d+|\S")  # a character of Chinese, Japanese or Korean stands alone
MOST_TOKENS = 200
STEM = 5  # letters, so that a word's endings and its typos still count
STEPS = 150
PENALTIES = (2.0, 0.1)  # on the weights of the vector, and of the words
PENALTIES_BY_WORDING = (8.0, 0.02)  # where one small word decides, as in "don't forget my code"
WORDING = "## "

Groups = list[tuple[str, ...]]
Scores = dict[str, float]  # a probability for each label


def tokens_of(text: str) -> list[str]:
    folded = analysis.fold(text).replace("’", "").replace("'", "")
    return ["0" if token.isdigit() else token for token in TOKEN.findall(folded)[:MOST_TOKENS]]


def features(text: str, common: Collection[str]) -> set[str]:
    """With `common` words, also its wording: "forget my _" is the same whatever is to be forgotten."""
    tokens = tokens_of(text)
    pairs = map(" ".join, pairwise(["^", *tokens, "$"]))
    found = {*tokens, *pairs, *(f"{token[:STEM]}~" for token in tokens if len(token) >= STEM)}
    if common:
        wording = ["^", *(token for token, _ in groupby(each if each in common else "_" for each in tokens)), "$"]
        found |= {WORDING + " ".join(wording[n : n + size]) for size in (2, 3) for n in range(len(wording) - size + 1)}
    return found


@dataclass(frozen=True)
class Linear:
    groups: Groups
    vocabulary: list[str]
    word_weights: Any  # a row for each feature of the vocabulary, and a column for each label
    vector_weights: Any  # it has no rows in a model that reads only words
    bias: Any

    @classmethod
    def fit(cls, groups: Groups, examples: list[Example], vectors: Any = None, common: Collection[str] = ()) -> Self:
        found = [features(example.text, common) for example in examples]
        counts = Counter(feature for each in found for feature in each)
        vocabulary = sorted(feature for feature, count in counts.items() if count > 1)
        words = _Sparse(found, {feature: n for n, feature in enumerate(vocabulary)})
        # Centred and scaled, so that one penalty suits every embedder.
        dense = np.zeros((len(examples), 0), np.float32) if vectors is None else _unit(vectors)
        mean = dense.mean(axis=0)
        scale = 3 / (float(np.linalg.norm(dense - mean, axis=1).mean()) or 1)
        dense = (dense - mean) * scale

        wanted = np.array([[label in each.labels for group in groups for label in group] for each in examples], "f4")
        counted = np.ones_like(wanted)
        for columns in _softmax_columns(groups):  # an example with none of a group's labels says nothing of that group
            counted[:, columns] = (total := wanted[:, columns].sum(axis=1, keepdims=True)) > 0
            wanted[:, columns] /= np.maximum(total, 1)

        vector_penalty, word_penalty = PENALTIES_BY_WORDING if common else PENALTIES
        ends = [len(vocabulary), -1]
        weights = np.zeros((len(vocabulary) + dense.shape[1] + 1, wanted.shape[1]), np.float32)
        (by_word, by_vector, bias), momentum, variance = np.split(weights, ends), 0.0, 0.0
        for step in range(1, STEPS + 1):  # by Adam
            errors = (_probabilities(groups, words.times(by_word) + dense @ by_vector + bias) - wanted) * counted
            gradient = np.vstack(
                [
                    words.transposed_times(errors) + word_penalty * by_word,
                    dense.T @ errors + vector_penalty * by_vector,
                    errors.sum(axis=0),
                ]
            )
            momentum, variance = 0.9 * momentum + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
            weights -= 0.2 * (1 - step / STEPS) * momentum / (np.sqrt(variance / (1 - 0.99**step)) + 1e-3)
        return cls(groups, vocabulary, by_word, by_vector * scale, bias[0] - mean @ by_vector * scale)

    @property
    def reads_vectors(self) -> bool:
        return bool(len(self.vector_weights))

    def scores(self, texts: Sequence[str], vectors: Any = None) -> list[Scores]:
        if not texts:
            return []
        odds = (
            _Sparse([features(text, self._common) for text in texts], self._numbers).times(self.word_weights)
            + self.bias
        )
        if self.reads_vectors:
            # Not `@`, whose BLAS threads go on spinning after the call.
            odds += np.einsum("nd,dl->nl", _unit(vectors), self.vector_weights)
        labels = [label for group in self.groups for label in group]
        return [dict(zip(labels, row, strict=True)) for row in _probabilities(self.groups, odds).tolist()]

    @cached_property
    def _common(self) -> set[str]:
        return {word for feature in self.vocabulary if feature.startswith(WORDING) for word in feature.split()[1:]}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {feature: n for n, feature in enumerate(self.vocabulary)}


class _Sparse:
    """A matrix with a row for each text and a column for each known feature. Each row has a length of at most 1."""

    def __init__(self, texts: list[set[str]], numbers: dict[str, int]) -> None:
        known = [sorted(numbers[feature] for feature in each if feature in numbers) for each in texts]
        self.shape = len(texts), len(numbers)
        self.rows = np.repeat(np.arange(len(texts)), list(map(len, known)))
        self.columns = np.array([number for each in known for number in each], np.intp)
        self.scale = np.array([[len(each) ** -0.5] for each in texts], np.float32)

    def times(self, weights: Any) -> Any:
        return self.scale * _sums(self.rows, weights[self.columns], self.shape[0])

    def transposed_times(self, values: Any) -> Any:
        columns, rows = self._by_column
        return _sums(columns, (values * self.scale)[rows], self.shape[1])

    @cached_property
    def _by_column(self) -> tuple[Any, Any]:
        order = np.argsort(self.columns, kind="stable")
        return self.columns[order], self.rows[order]


def _sums(places: Any, values: Any, size: int) -> Any:
    """Adds up the rows of `values` that have the same place. The places are in ascending order."""
    found, starts = np.zeros((size, values.shape[1]), np.float32), np.flatnonzero(np.diff(places, prepend=-1))
    found[places[starts]] = np.add.reduceat(values, starts)
    return found


def _unit(vectors: Any) -> Any:
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _softmax_columns(groups: Groups) -> list[slice]:
    ends = np.cumsum(list(map(len, groups))).tolist()
    return [slice(end - len(group), end) for group, end in zip(groups, ends, strict=True) if len(group) > 1]


def _probabilities(groups: Groups, odds: Any) -> Any:
    raised = np.exp(np.clip(odds, -30, 30))
    found = raised / (1 + raised)
    for columns in _softmax_columns(groups):
        found[:, columns] = raised[:, columns] / raised[:, columns].sum(axis=1, keepdims=True)
    return found
