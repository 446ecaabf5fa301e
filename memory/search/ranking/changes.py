"""Finds the later statements that may have changed an earlier one. They often share no word with it or the query."""

import numpy as np

from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.ranking.features import keywords
from memory.search.ranking.ranked import Ranked
from memory.text.traits import NOT_FROM_USER, Trait

# What a later statement's likeness to the earlier one gains.
NEAR_THE_QUERY = 0.55
SHARED_WORDS = 0.25
BY_WORDS_ALONE = 1.5
SAYS_IT_CHANGED = 0.15
ANOTHER_FIGURE = 0.12
SURE = 1.0  # likeness
AS_RELEVANT = 1.0  # in the logarithm of the odds


def likeness(ranked: Ranked, rows: list[int]) -> list[Floats]:
    """For each of these rows, how likely every other is to change it: about 0 if unrelated, and -inf if it cannot."""
    candidates, closeness = ranked.candidates, ranked.cosine_range.closeness
    if rows and candidates.width and ranked.features.similarities:
        nears = list(closeness(candidates.cosines(candidates.vectors_of(rows)).T))  # in one pass over the vectors
        by_words, shared = SHARED_WORDS, NEAR_THE_QUERY * np.nan_to_num(closeness(ranked.features.similarities.values))
    else:
        nears, by_words, shared = [0] * len(rows), BY_WORDS_ALONE, NEAR_THE_QUERY * ranked.relevance
    shared += np.float32(SAYS_IT_CHANGED) * candidates.having(Trait.CHANGE)
    found, has_figure = [], candidates.having(Trait.FIGURE)
    for row, near in zip(rows, nears, strict=True):
        near = near + shared + by_words * _having_words(candidates, set(candidates.terms_of(row)))
        near += np.float32(ANOTHER_FIGURE * has_figure[row]) * has_figure
        found.append(np.where(_later(candidates, row) & candidates.derived(_statements), near, -np.inf))
    return found


def correction(ranked: Ranked) -> Floats | None:
    """For a query about the present: what to add to the scores, to put a sure change before the best hit."""
    candidates, scores = ranked.candidates, ranked.scores
    best = int(scores.argmax())
    # A name that both share with the query does not make one a change to the other.
    asked = {term for match in ranked.features.matches for term in match.word.terms}
    shares_more = _having_words(candidates, set(candidates.terms_of(best)) - asked) > 0
    says_so = candidates.having(Trait.CHANGE)
    is_sure = (says_so & shares_more) | (ranked.odds >= ranked.odds[best] - np.where(says_so, 2, 1) * AS_RELEVANT)
    sure = np.flatnonzero(is_sure & (likeness(ranked, [best])[0] >= SURE))
    if candidates["is_doc"][best] or not len(sure):
        return None
    found, latest = np.zeros_like(scores), sure[candidates["occurred_at"][sure].argmax()]
    found[latest] = scores[best] - scores[latest] + 0.5
    return found


def _later(candidates: Candidates, row: int) -> Mask:
    times, digest = candidates["occurred_at"], candidates["digest"][row]
    in_turn = (candidates.groups == candidates.groups[row]) & (candidates.records > candidates.records[row])
    later = (times > times[row]) | (in_turn & (times == times[row]))
    return later & (candidates["digest"] != digest) if digest else later


def _statements(candidates: Candidates) -> Mask:
    """The user's, and memories. A question counts if it says that something changed."""
    return candidates.having(Trait.STATEMENT | Trait.CHANGE) & ~candidates.having(NOT_FROM_USER | Trait.SMALL_TALK)


def _having_words(candidates: Candidates, wanted: set[str]) -> Floats:
    """The square root of the share of these terms that each row has, by rarity."""
    found, whole = np.zeros(len(candidates), np.float32), 1e-9
    for term in sorted(wanted):
        rows, _ = candidates.postings(term)
        found[rows] += (worth := keywords.rarity(len(rows), len(candidates)))
        whole += worth
    return np.sqrt(found / whole)
