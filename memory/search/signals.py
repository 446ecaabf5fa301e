"""What ranks a passage besides its own words and meaning. Each signal is one line of `explain`."""

import re
from collections import defaultdict
from datetime import datetime

import numpy as np

from memory.search import analysis, dates
from memory.search.frame import DAY, EPOCH, MICROSECOND, Floats, micros
from memory.search.fusion import standardised
from memory.search.keywords import Match, having_all, rarity
from memory.search.question import Question
from memory.search.view import View

# People speak of a thing for some days after it happens, and less before.
TOLD_WITHIN = 10 * DAY
EARLY = 3
ASKS_WHEN = re.compile(r"^\W*(when|how long|(in |on )?(what|which) (year|month|day|date))\b")
TIME_WORDS = (
    f"yesterday today tonight tomorrow ago last next recently since week weekend month year {' '.join(dates.WEEKDAYS)}"
)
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


def speaker(view: View, question: Question) -> Floats | None:
    """Where the query names one speaker, what the others said counts for less."""
    by_word = view.derived(_speakers_by_word)
    mentions = [by_word[word] for word in analysis.spelled(question.folded).split() if word in by_word]
    named = frozenset.intersection(*mentions) if mentions else ()
    if len(named) != 1:
        return None
    return -(view["is_message"] & (view["speaker"] != next(iter(named)))).astype(np.float32)


def date(view: View, question: Question, matches: list[Match], now: datetime) -> Floats | None:
    """Is from around a date that the query names, or spells that date out."""
    named = dates.periods(question.folded, now, view.derived(_years))
    if not named:
        return None
    nearness = np.zeros(len(view), np.float32)
    for start, end, _ in named:
        away = np.maximum((micros(start) - view["occurred_at"]) * EARLY, view["occurred_at"] - micros(end))
        np.maximum(nearness, 1 / (1 + np.maximum(away, 0) / TOLD_WITHIN), out=nearness)
    for written in {period.written for period in named}:
        words = analysis.words(written)
        if spelling := [match for match in matches if match.word.text in words and not match.word.is_stop_word]:
            nearness[having_all(view, spelling)] = 1
    return nearness


def when(view: View, question: Question) -> Floats | None:
    """A question about time is answered by words about time."""
    return view.derived(_mentions_time) if ASKS_WHEN.search(question.folded) else None


def novelty(view: View) -> Floats:
    """How much a message says that its session had not. Against "thanks!", and against echoes."""
    rows, terms = view.all_terms()
    size = len(view.frame.vocabulary)
    # Sorted by session, term and row, the first of each run is a term's first mention.
    mentions = np.sort((view.groups[rows] * size + terms) * len(view) + rows)
    firsts = mentions[np.diff(mentions // len(view), prepend=-1) != 0]
    rarities = np.log1p(len(view) / np.maximum(np.bincount(terms, minlength=size), 1))
    news = np.bincount(firsts % len(view), rarities[firsts // len(view) % size], len(view))
    return standardised(np.where(view["is_message"], np.log1p(news), np.nan).astype(np.float32), 0.2)


def recency(view: View, now: datetime) -> Floats:
    return np.exp2(np.minimum(view["occurred_at"] - micros(now), 0) / RECENCY_HALF_LIFE).astype(np.float32)


def _mentions_time(view: View) -> Floats:
    found = np.zeros(len(view), np.float32)
    for term in analysis.stems(TIME_WORDS.split(), "english").values():
        found[view.postings(term)[0]] = 1
    return found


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
