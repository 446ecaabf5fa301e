"""When a passage is from, against what the query says about time."""

from datetime import date, datetime, timedelta

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import DAY, EPOCH, MICROSECOND, Floats, Mask, micros
from memory.search.index.candidates import Candidates
from memory.search.query import ParsedQuery
from memory.search.ranking.features.keywords import WordMatch, having_all_words
from memory.text import analysis, dates

MAX_YEARS = 20


def periods(candidates: Candidates, query: ParsedQuery, now: datetime) -> list[dates.Period]:
    lies_ahead = True if query.asks("agenda") else False if query.asks("recall") or query.asks("recap") else None
    return dates.periods(query.folded, now, candidates.overall(_years), lies_ahead)


def features(
    candidates: Candidates, matches: list[WordMatch], named: list[dates.Period]
) -> dict[str, Floats | Mask | None]:
    if not named:
        return {}
    one_day = [period for period in named if period.end - period.start <= timedelta(days=1)]
    return {
        "date": nearness(candidates, matches, named),
        "day": nearness(candidates, matches, one_day) == 1 if one_day else None,
    }


def nearness(candidates: Candidates, matches: list[WordMatch], named: list[dates.Period]) -> Floats:
    """1 for a passage that is from one of the periods or spells its date out, and less the further away it is."""
    found = np.zeros(len(candidates), np.float32)
    for period in named:
        offset = (period.start.utcoffset() or timedelta()) // MICROSECOND
        times = candidates["occurred_at"] + candidates.derived(_is_date_alone) * (DAY // 2 - offset)
        away = np.maximum((micros(period.start) - times) * parameters.EARLY, times - micros(period.end) + 1)
        # "Tomorrow I see the dentist" is about the day after it was said, and not about its own.
        lengths = candidates["last_day"] - candidates["first_day"]
        is_of_one_day = (candidates["last_day"] != 0) & (lengths == 0) & (period.end - period.start == timedelta(1))
        away = np.where(is_of_one_day, np.maximum(away, DAY), away)
        away[speaks_of(candidates, period) & (lengths < (period.end - period.start).days)] = 0
        np.maximum(
            found,
            np.where(away > 0, 0.999 / (1 + np.maximum(away, 0) / (parameters.TOLD_WITHIN // MICROSECOND)), 1),
            out=found,
        )
    for written in {period.written for period in named if not period.is_relative}:
        words = analysis.words(written) + analysis.grams(written)
        if spelling := [match for match in matches if match.word.text in words and not match.word.is_stop_word]:
            found[having_all_words(candidates, spelling)] = 1
    return found


def recency(candidates: Candidates, now: datetime) -> Floats:
    return np.exp2(
        np.minimum(candidates["occurred_at"] - micros(now), 0) / (parameters.RECENCY_HALF_LIFE // MICROSECOND)
    ).astype(np.float32)


def _is_date_alone(candidates: Candidates) -> Mask:
    """The rule of `dates.day_of`."""
    return (candidates["occurred_at"] % DAY == 0) & ~candidates["has_time"]


def days(moment: date) -> int:
    """As the arrays count them."""
    return (moment - EPOCH.date()).days


def speaks_of(candidates: Candidates, period: dates.Period) -> Mask:
    first, last = candidates["first_day"], candidates["last_day"]
    return (last != 0) & (first < days(period.end.date())) & (last >= days(period.start.date()))


def _years(candidates: Candidates) -> range:
    first, last = (
        (EPOCH + int(edge) * MICROSECOND).year
        for edge in (candidates["occurred_at"].min(), candidates["occurred_at"].max())
    )
    return range(max(first - 1, last - MAX_YEARS), last + 1)
