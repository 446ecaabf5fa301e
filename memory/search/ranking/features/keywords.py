"""BM25, with the statistics of the candidates alone."""

from dataclasses import dataclass
from math import log

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import Floats, Ints, Mask
from memory.search.index.candidates import NO_POSTINGS, Candidates
from memory.search.query import ParsedQuery, QueryWord
from memory.search.ranking.features import typos, windows
from memory.search.ranking.features.scaling import standardised

MAX_TYPOS = 6


@dataclass(frozen=True, eq=False)
class WordMatch:
    """Where one word of the query occurs."""

    word: QueryWord
    rows: Ints
    counts: Floats
    weight: float
    is_sure: bool = True


def features(candidates: Candidates, matches: list[WordMatch], scores: Floats) -> dict[str, Floats | None]:
    """`scores` is their BM25."""
    found = {"keyword": standardised(scores, parameters.NOISE), "identifier": identifier(candidates, matches)}
    if candidates.has_messages:
        found["window_keyword"] = standardised(bm25_of_windows(candidates, matches), parameters.NOISE)
    if len(candidates.group_starts) < len(candidates) and candidates["is_doc"].any():
        found["group_keyword"] = standardised(bm25_of_groups(candidates, matches), parameters.NOISE)[candidates.groups]
    return found


def exactly(candidates: Candidates, word: QueryWord) -> WordMatch:
    return WordMatch(word, *_postings(candidates, word.terms), 1.0)


def find(candidates: Candidates, query: ParsedQuery, typo_threshold: float | None) -> list[WordMatch]:
    """A word that the scope lacks is taken for a typo."""
    matches = [exactly(candidates, word) for word in query.words]
    absent = [i for i, match in enumerate(matches) if match.word.may_be_a_typo and not len(match.rows)]
    for i in absent[:MAX_TYPOS]:
        word = matches[i].word
        meant, closeness = typos.closest(candidates, {word.text, *word.terms})
        is_sure = closeness >= (parameters.MISSPELLED if typo_threshold is None else typo_threshold)
        matches[i] = WordMatch(word, *_postings(candidates, meant), closeness, is_sure)
    return matches


def rarity(having: int, total: int) -> float:
    return log(1 + (total - having + 0.5) / (having + 0.5))


def bm25(candidates: Candidates, matches: list[WordMatch]) -> Floats:
    scores = np.zeros(len(candidates), np.float32)
    lengths = candidates.overall(_relative_lengths)
    for match in matches:
        gain = saturated(match.counts, lengths[match.rows])
        scores[match.rows] += match.weight * rarity(len(match.rows), len(candidates)) * gain
    return scores


def bm25_of_windows(candidates: Candidates, matches: list[WordMatch]) -> Floats:
    around, lengths = windows.Windows.of(candidates), candidates.overall(windows.relative_lengths)
    scores = np.zeros(len(candidates), np.float32)
    for match in matches:
        rows, counts = around.of_sparse(match.rows, match.counts)
        scores[rows] += match.weight * rarity(len(match.rows), len(candidates)) * saturated(counts, lengths[rows])
    return scores


def bm25_of_groups(candidates: Candidates, matches: list[WordMatch]) -> Floats:
    """One score for each whole session or doc."""
    lengths = candidates.overall(_relative_group_lengths)
    scores = np.zeros(len(lengths), np.float32)
    for match in matches:
        counts = np.bincount(candidates.groups[match.rows], match.counts).astype(np.float32)
        having = np.flatnonzero(counts)
        gain = saturated(counts[having], lengths[having])
        scores[having] += match.weight * rarity(len(having), len(lengths)) * gain
    return scores


def best_coverage(candidates: Candidates, matches: list[WordMatch]) -> float:
    """The largest share of the query that any one passage has, with rare words counting for more."""
    covered, whole = np.zeros(len(candidates), np.float32), 1e-9
    for match in matches:
        worth = rarity(len(match.rows), len(candidates))
        covered[match.rows] += match.weight * worth
        whole += worth
    return float(covered.max()) / whole


def identifier(candidates: Candidates, matches: list[WordMatch]) -> Floats | None:
    """Has an id of the query exactly. Look-alikes are too close for BM25 and cosines to tell apart."""
    found = [match.rows for match in matches if match.word.is_identifier and len(match.rows)]
    if not found:
        return None
    scores = np.zeros(len(candidates), np.float32)
    for rows in found:
        scores[rows] += (rarity(len(rows), len(candidates)) / rarity(1, len(candidates))) ** 2
    return scores


def saturated(counts: Floats, relative_lengths: Floats) -> Floats:
    return (
        counts * (parameters.K1 + 1) / (counts + parameters.K1 * (1 - parameters.B + parameters.B * relative_lengths))
    )


def having_any_word(candidates: Candidates, matches: list[WordMatch]) -> Mask:
    found = np.zeros(len(candidates), bool)
    for match in matches:
        found[match.rows] |= match.is_sure
    return found


def having_all_words(candidates: Candidates, matches: list[WordMatch]) -> Mask:
    required = [match.rows if match.is_sure else match.rows[:0] for match in matches if not match.word.is_stop_word]
    return np.bincount(np.concatenate([*required, np.empty(0, np.intp)]), minlength=len(candidates)) == len(required)


def _relative_lengths(candidates: Candidates) -> Floats:
    return (candidates["length"] / max(candidates["length"].mean(), 1)).astype(np.float32)


def _relative_group_lengths(candidates: Candidates) -> Floats:
    lengths = np.add.reduceat(candidates["length"], candidates.group_starts)
    return (lengths / max(lengths.mean(), 1)).astype(np.float32)


def _postings(candidates: Candidates, terms: frozenset[str] | list[str]) -> tuple[Ints, Floats]:
    if len(terms) == 1:
        return candidates.postings(*terms)
    if not terms:
        return NO_POSTINGS
    counts = np.zeros(len(candidates), np.float32)
    for rows, found in map(candidates.postings, terms):
        counts[rows] += found
    rows = np.flatnonzero(counts)
    return rows, counts[rows]
