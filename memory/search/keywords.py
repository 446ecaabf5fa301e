"""BM25 over a view, with the statistics of that view alone."""

from dataclasses import dataclass
from math import log

import numpy as np

from memory.search import typos, windows
from memory.search.frame import Floats, Ints, Mask
from memory.search.question import Question, Word
from memory.search.view import NO_POSTINGS, View
from memory.search.weights import Weights

MAX_TYPOS = 6


@dataclass(frozen=True)
class Match:
    """Where one word of the query occurs."""

    word: Word
    rows: Ints
    counts: Floats
    weight: float
    is_sure: bool = True


def exactly(view: View, word: Word) -> Match:
    return Match(word, *_postings(view, word.terms), 1.0)


def find(view: View, question: Question, weights: Weights, typo_threshold: float | None) -> list[Match]:
    """A word that the scope lacks is taken for a typo."""
    matches = [exactly(view, word) for word in question.words]
    lacking = [i for i, match in enumerate(matches) if match.word.may_be_a_typo and not len(match.rows)]
    for i in lacking[:MAX_TYPOS] if weights.typo else ():
        word = matches[i].word
        meant, closeness = typos.closest(view, {word.text, *word.terms})
        is_sure = closeness >= (typos.MISSPELLED if typo_threshold is None else typo_threshold)
        matches[i] = Match(word, *_postings(view, meant), weights.typo * closeness, is_sure)
    return matches


def rarity(having: int, total: int) -> float:
    return log(1 + (total - having + 0.5) / (having + 0.5))


def bm25(view: View, matches: list[Match], weights: Weights) -> Floats:
    scores = np.zeros(len(view), np.float32)
    lengths = view.derived(_relative_lengths)
    for match in matches:
        gain = saturated(match.counts, lengths[match.rows], weights)
        scores[match.rows] += match.weight * rarity(len(match.rows), len(view)) * gain
    return scores


def bm25_of_windows(view: View, matches: list[Match], weights: Weights) -> Floats:
    around, lengths = view.derived(windows.Windows.of, weights), view.derived(windows.relative_lengths, weights)
    scores = np.zeros(len(view), np.float32)
    for match in matches:
        rows, counts = around.of_sparse(match.rows, match.counts)
        scores[rows] += match.weight * rarity(len(match.rows), len(view)) * saturated(counts, lengths[rows], weights)
    return scores


def bm25_of_groups(view: View, matches: list[Match], weights: Weights) -> Floats:
    """One score for each whole session or doc."""
    lengths = view.derived(_relative_group_lengths)
    scores = np.zeros(len(lengths), np.float32)
    for match in matches:
        counts = np.bincount(view.groups[match.rows], match.counts).astype(np.float32)
        having = np.flatnonzero(counts)
        gain = saturated(counts[having], lengths[having], weights)
        scores[having] += match.weight * rarity(len(having), len(lengths)) * gain
    return scores


def saturated(counts: Floats, relative_lengths: Floats, weights: Weights) -> Floats:
    k1, b = weights.saturation, weights.length_penalty
    return counts * (k1 + 1) / (counts + k1 * (1 - b + b * relative_lengths))


def having_any(view: View, matches: list[Match]) -> Mask:
    found = np.zeros(len(view), bool)
    for match in matches:
        found[match.rows] |= match.is_sure
    return found


def having_all(view: View, matches: list[Match]) -> Mask:
    required = [match.rows if match.is_sure else match.rows[:0] for match in matches if not match.word.is_stop_word]
    return np.bincount(np.concatenate([*required, np.empty(0, np.intp)]), minlength=len(view)) == len(required)


def _relative_lengths(view: View) -> Floats:
    return (view["length"] / max(view["length"].mean(), 1)).astype(np.float32)


def _relative_group_lengths(view: View) -> Floats:
    lengths = np.add.reduceat(view["length"], view.group_starts)
    return (lengths / max(lengths.mean(), 1)).astype(np.float32)


def _postings(view: View, terms: frozenset[str] | list[str]) -> tuple[Ints, Floats]:
    if len(terms) == 1:
        return view.postings(*terms)
    if not terms:
        return NO_POSTINGS
    counts = np.zeros(len(view), np.float32)
    for rows, found in map(view.postings, terms):
        counts[rows] += found
    rows = np.flatnonzero(counts)
    return rows, counts[rows]
