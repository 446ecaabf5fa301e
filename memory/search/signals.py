"""What ranks a passage besides its own words and meaning. Each signal is one line of `explain`."""

from collections import defaultdict
from datetime import datetime

import numpy as np

from memory.search import analysis, dates
from memory.search.frame import DAY, EPOCH, MICROSECOND, Floats, Mask, micros
from memory.search.fusion import standardised
from memory.search.keywords import Match, rarity
from memory.search.question import Question
from memory.search.view import View
from memory.search.weights import Weights

TOLD_WITHIN = 7 * DAY  # people speak of a thing some days after it happens
RECENCY_HALF_LIFE = 30 * DAY
MAX_YEARS = 20


def identifier(view: View, matches: list[Match]) -> Floats | None:
    """Has an id of the query exactly. Look-alikes are too close for the other arms to tell apart."""
    found = [match.rows for match in matches if match.word.is_identifier and len(match.rows)]
    if not found:
        return None
    scores = np.zeros(len(view), np.float32)
    for rows in found:
        scores[rows] += (rarity(len(rows), len(view)) / rarity(1, len(view))) ** 2
    return scores


def neighbours(view: View, own: Floats, weights: Weights) -> Floats:
    """An answer often repeats none of the question's words, so a turn shares in those around it."""
    gain = np.maximum(own, 0)
    shared = np.zeros(len(view), np.float32)
    for distance, adjacent in enumerate(view.derived(_adjacency), 1):
        shared[distance:] += weights.before[distance - 1] * adjacent * gain[:-distance]
        shared[:-distance] += weights.after[distance - 1] * adjacent * gain[distance:]
    # A memory or a doc is its own context. Without this, every message would start ahead of it.
    return np.where(view["is_message"], shared, weights.before[0] * gain)


def session(view: View, own: Floats) -> Floats:
    return np.maximum.reduceat(own, view.group_starts)[view.groups]


def speaker(view: View, question: Question) -> Floats | None:
    """Where the query names one speaker, what the others said counts for less."""
    by_word = view.derived(_speakers_by_word)
    mentions = [by_word[word] for word in analysis.spelled(question.folded).split() if word in by_word]
    named = frozenset.intersection(*mentions) if mentions else ()
    if len(named) != 1:
        return None
    return -(view["is_message"] & (view["speaker"] != next(iter(named)))).astype(np.float32)


def date(view: View, question: Question, now: datetime) -> Floats | None:
    named = dates.periods(question.folded, now, view.derived(_years))
    if not named:
        return None
    inside = np.zeros(len(view), bool)
    for start, end in named:
        inside |= (view["occurred_at"] >= micros(start)) & (view["occurred_at"] < micros(end) + TOLD_WITHIN)
    return inside.astype(np.float32)


def length(view: View) -> Floats:
    """Against turns such as "thanks!"."""
    return standardised(np.where(view["is_message"], np.log1p(view["length"], dtype=np.float32), np.nan), 0.2)


def recency(view: View, now: datetime) -> Floats:
    return np.exp2(np.minimum(view["occurred_at"] - micros(now), 0) / RECENCY_HALF_LIFE).astype(np.float32)


def _adjacency(view: View) -> list[Mask]:
    position, groups = view["position"], view.groups
    return [(groups[d:] == groups[:-d]) & (position[d:] - position[:-d] <= d) for d in (1, 2)]


def _speakers_by_word(view: View) -> dict[str, frozenset[int]]:
    present = set(np.unique(view["speaker"]).tolist())
    by_word = defaultdict(set)
    for name, number in view.frame.speakers.items():
        for word in analysis.spelled(name).split() if number in present else ():
            by_word[word].add(number)
    return {word: frozenset(numbers) for word, numbers in by_word.items() if len(word) > 1}


def _years(view: View) -> range:
    first, last = (
        (EPOCH + int(edge) * MICROSECOND).year for edge in (view["occurred_at"].min(), view["occurred_at"].max())
    )
    return range(max(first - 1, last - MAX_YEARS), last + 1)
