"""The days, months and years that a query names, in English, ISO 8601 or a language of `date_words`."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice
from typing import NamedTuple

from memory.text import analysis, date_words, relative_dates

Span = tuple[datetime, datetime]


class Period(NamedTuple):
    start: datetime
    end: datetime
    written: str  # as the query has it
    is_relative: bool = False


MAX_PERIODS = 8
UNSPACED = "zh, ja"
MONTHS = "january february march april may june july august september october november december"
MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in MONTHS.split()) + r"|sept)\b\.?"
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d)\b"
LEAD = r"(?:in|during|of|since|last|this|early|late|mid)[ -]"
# From the most exact to the least; a match hides its words from the later patterns.
CALENDAR = [
    re.compile(rf"(?<![\w-]){pattern}")
    for pattern in (
        rf"{YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?![\d-])",
        rf"{DAY} (?:of )?{MONTH}(?:,? ?{YEAR})?",
        rf"{MONTH} (?:the )?{DAY}(?:,? ?{YEAR})?",
        rf"{MONTH},? (?:of )?{YEAR}",
        rf"{LEAD}{MONTH}",  # alone, "may" and "march" are usually verbs
        rf"(?:{LEAD}|summer |winter |spring |autumn |fall ){YEAR}",
    )
]


def day_of(moment: datetime, has_time: bool, zone: tzinfo, utc_offset: timedelta | None = None) -> date:
    """At the speaker's `utc_offset`, or else in the zone. A date alone keeps its day in every zone."""
    zone = timezone(utc_offset) if utc_offset else zone
    in_utc = moment.astimezone(UTC)
    return (moment.astimezone(zone) if has_time or in_utc.time() != time.min else in_utc).date()


def periods(folded: str, now: datetime, years: range, lies_ahead: bool | None = None) -> list[Period]:
    """In the time zone of `now`. A date with no year stands for that date in each of `years`.

    `lies_ahead` says whether the query asks what is coming or what has been, if it asks either.
    """
    found: list[Period] = []
    for language in _languages(folded):
        in_language, folded = _in_language(language, folded, now, years)
        found += in_language
    for days in relative_dates.find(folded, now.date(), lies_ahead):
        # "What should I cook today?" is no question about what was said today.
        if days.last < now.date() or lies_ahead is not None:
            found.append(Period(*_moments(now, days.first, days.last), days.written, is_relative=True))
    for pattern in CALENDAR:
        for match in list(pattern.finditer(folded))[:MAX_PERIODS]:
            parts = match.groupdict()
            for year in [int(parts["year"])] if parts.get("year") else years:
                with suppress(ValueError, OverflowError):  # no such day
                    span = _calendar(now.tzinfo, year, parts.get("month"), parts.get("day"))
                    found.append(Period(*span, " ".join(filter(None, parts.values()))))
        folded = pattern.sub(" ", folded)
    return found


def referred_to(text: str, today: date, lies_ahead: bool | None) -> list[relative_dates.Days]:
    """The days that a message speaks of, if it was said `today`. A plan's "on 12 June" is the next such day."""
    found = relative_dates.find(text, today, lies_ahead)
    if lies_ahead:
        noon, years = datetime.combine(today, time(12), UTC), range(today.year, today.year + 2)
        named = [each for each in periods(analysis.plain(text), noon, years) if not each.is_relative]
        if coming := min((each for each in named if each.end > noon), key=lambda each: each.end, default=None):
            # It has no words to explain, and it overrules the weekday of "Friday 20 June".
            return [relative_dates.Days(coming.start.date(), coming.end.date() - timedelta(1), "")]
    return found


def _languages(folded: str) -> list[str]:
    """Those worth trying. "Ayer" and "Julio" are names in an English sentence."""
    is_english = date_words.ENGLISH.search(folded) and not date_words.NOT_ENGLISH.search(folded)
    european = [] if is_english else [code for code in date_words.EUROPEAN if code != "ru" or not folded.isascii()]
    return european + ([UNSPACED] if date_words.HAS_IDEOGRAPHS.search(folded) else [])


def _in_language(language: str, folded: str, now: datetime, years: range) -> tuple[list[Period], str]:
    """The periods, and the query without their words."""
    patterns = date_words.unspaced() if language == UNSPACED else date_words.european(language)
    found, rest = [], folded
    calendar = patterns.calendar if date_words.DIGIT.search(folded) else patterns.without_digits
    for pattern in [*calendar, patterns.relative]:
        for match in list(islice(pattern.finditer(rest), MAX_PERIODS)):
            with suppress(ValueError, OverflowError):  # no such number
                if pattern is not patterns.relative:
                    if not _is_a_date(language, match):
                        continue
                    found += _dated(language, match, now, years)
                elif not _is_relative(language, match, folded):
                    continue
                else:
                    span = _back(now, *_distance(language, match, now))
                    if span[1] <= now or patterns.past.search(folded):
                        found.append(Period(*span, match[0], is_relative=True))
            rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
    return found, rest


def _is_a_date(language: str, match: re.Match[str]) -> bool:
    parts = match.groupdict()
    if language == UNSPACED or parts["lead"]:
        return True
    month, day, year = parts["month"], parts.get("day"), parts["year"]
    if month.isdigit():  # only the language says that the day comes first
        return language == "ru" and bool(re.search("[а-я]", match.string))
    if month in MONTHS.split():
        return False  # left to the English patterns
    return bool(parts["of"] or (day and year) or not date_words.ALSO_NAMES.fullmatch(month))


def _is_relative(language: str, match: re.Match[str], folded: str) -> bool:
    if match[0] == "hier":
        return bool(date_words.FRENCH.search(folded))
    if not match["unit"] or language == UNSPACED:
        return True
    is_whole = not date_words.START_OF_A_NUMBER.search(folded[max(match.start() - 12, 0) : match.start()])
    return is_whole and bool(match["count"] or match["unit"] in date_words.ONE_OF_A_UNIT)


def _dated(language: str, match: re.Match[str], now: datetime, years: range) -> list[Period]:
    parts = match.groupdict()
    year, month, day = (parts.get(name) for name in ("year", "month", "day"))
    written = match[0] if language == UNSPACED else " ".join(filter(None, [day, month, year]))
    if month and (language == UNSPACED or month.isdigit()):
        month = str(date_words.number(month))
    elif month:
        month = str(date_words.position(month, date_words.EUROPEAN[language].months) + 1)
    if year or parts.get("back"):
        only = date_words.number(year) if year else now.year - (parts["back"] != "今年")
        years = range(only, only + 1)
    found = []
    for each in years:
        with suppress(ValueError, OverflowError):  # no such day
            found.append(Period(*_calendar(now.tzinfo, each, month, day and str(date_words.number(day))), written))
    return found


def _distance(language: str, match: re.Match[str], now: datetime) -> tuple[str, int]:
    """A unit, and how many of them back."""
    count, unit, weekday = match.group("count", "unit", "weekday")
    if not unit and not weekday:
        return str(match.lastgroup)[:-1], int(str(match.lastgroup)[-1])
    if language == UNSPACED:
        if weekday:  # that day of last week
            day = next((days.index(weekday) for days in ("一二三四五六日", "月火水木金土") if weekday in days), 6)
            return "day", now.weekday() + 7 - day
        units = " ".join(date_words.UNSPACED_UNITS)
        return date_words.UNITS[date_words.position(unit, units)], date_words.number(count)
    words = date_words.EUROPEAN[language]
    if weekday:
        return "day", (now.weekday() - date_words.position(weekday, words.weekdays) - 1) % 7 + 1
    count = count or "1"
    back = int(count) if count.isdigit() else date_words.position(count, words.numbers) + 1
    return date_words.UNITS[date_words.position(unit, words.units)], back


def _calendar(zone: tzinfo | None, year: int, month: str | int | None = None, day: str | None = None) -> Span:
    if month is None:
        return datetime(year, 1, 1, tzinfo=zone), datetime(year + 1, 1, 1, tzinfo=zone)
    number = int(month) if str(month).isdigit() else [name[:3] for name in MONTHS.split()].index(str(month)[:3]) + 1
    start = datetime(year, number, int(day or 1), tzinfo=zone)
    return start, start + timedelta(days=1 if day else monthrange(year, number)[1])


def _back(now: datetime, unit: str, back: int) -> Span:
    return _moments(now, *relative_dates.shifted(now.date(), unit, -back))


def _moments(now: datetime, first: date, last: date) -> Span:
    return datetime.combine(first, time.min, now.tzinfo), datetime.combine(last, time.min, now.tzinfo) + timedelta(1)
