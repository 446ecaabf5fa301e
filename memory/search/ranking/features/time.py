"""When a passage is from, against what the query says about time."""

from datetime import datetime, timedelta

import numpy as np

from memory.search.index.arrays import DAY, EPOCH, MICROSECOND, Floats, Mask, micros
from memory.search.index.candidates import Candidates
from memory.search.query import ParsedQuery
from memory.search.ranking.features.keywords import WordMatch, having_all_words
from memory.text import analysis, cues, dates

# People speak of a thing for some days after it happens, and less before.
TOLD_WITHIN = 10 * DAY
EARLY = 3
TIME_WORDS = (
    f"yesterday today tonight tomorrow ago last next recently since week weekend month year {' '.join(dates.WEEKDAYS)}"
)
RECENCY_HALF_LIFE = 30 * DAY
MAX_YEARS = 20


def periods(candidates: Candidates, query: ParsedQuery, now: datetime) -> list[dates.Period]:
    return dates.periods(query.folded, now, candidates.overall(_years))


def features(
    candidates: Candidates, query: ParsedQuery, matches: list[WordMatch], named: list[dates.Period]
) -> dict[str, Floats | Mask | None]:
    if not named:
        return {"when": when(candidates, query)}
    days = [period for period in named if period.end - period.start <= timedelta(days=1)]
    return {
        "when": when(candidates, query),
        "date": nearness(candidates, matches, named),
        "day": nearness(candidates, matches, days) == 1 if days else None,
    }


def nearness(candidates: Candidates, matches: list[WordMatch], named: list[dates.Period]) -> Floats:
    """1 for a passage that is from one of the periods or spells its date out, and less the further away it is."""
    found = np.zeros(len(candidates), np.float32)
    for period in named:
        offset = (period.start.utcoffset() or timedelta()) // MICROSECOND
        times = candidates["occurred_at"] + candidates.derived(_is_date_alone) * (DAY // 2 - offset)
        away = np.maximum((micros(period.start) - times) * EARLY, times - micros(period.end) + 1)
        np.maximum(found, np.where(away > 0, 0.999 / (1 + np.maximum(away, 0) / TOLD_WITHIN), 1), out=found)
    for written in {period.written for period in named if not period.is_relative}:
        words = analysis.words(written) + analysis.grams(written)
        if spelling := [match for match in matches if match.word.text in words and not match.word.is_stop_word]:
            found[having_all_words(candidates, spelling)] = 1
    return found


def when(candidates: Candidates, query: ParsedQuery) -> Floats | None:
    """A question about time is answered by words about time."""
    return (
        candidates.derived(_mentions_time) if candidates.has_messages and cues.ASKS_WHEN.search(query.folded) else None
    )


def recency(candidates: Candidates, now: datetime) -> Floats:
    return np.exp2(np.minimum(candidates["occurred_at"] - micros(now), 0) / RECENCY_HALF_LIFE).astype(np.float32)


def _is_date_alone(candidates: Candidates) -> Mask:
    """The rule of `dates.day_of`."""
    return (candidates["occurred_at"] % DAY == 0) & ~candidates["has_time"]


def _mentions_time(candidates: Candidates) -> Floats:
    found = np.zeros(len(candidates), np.float32)
    for term in analysis.stems(TIME_WORDS.split(), "english").values():
        found[candidates.postings(term)[0]] = 1
    return found


def _years(candidates: Candidates) -> range:
    first, last = (
        (EPOCH + int(edge) * MICROSECOND).year
        for edge in (candidates["occurred_at"].min(), candidates["occurred_at"].max())
    )
    return range(max(first - 1, last - MAX_YEARS), last + 1)
