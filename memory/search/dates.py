"""The days, months and years that a query names, in English or ISO 8601."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

Span = tuple[datetime, datetime]


class Period(NamedTuple):
    start: datetime
    end: datetime
    written: str = ""  # as the query has it, if it is a calendar date


MAX_PERIODS = 8
MONTHS = "january february march april may june july august september october november december"
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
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
LOOKS_BACK = re.compile(r"\b(did|was|were|had|happened|said|told|asked|mentioned|discussed|earlier)\b")
RELATIVE = re.compile(
    rf"\b(?:(?P<word>today|yesterday)|last (?P<weekday>{'|'.join(WEEKDAYS)})"
    r"|(?P<which>last|this) (?P<unit>week|month|year)"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)}) (?P<units>day|week|month|year)s? ago)\b"
)


def periods(folded: str, now: datetime, years: range) -> list[Period]:
    """A date with no year stands for that date in each of `years`."""
    spans = filter(None, (_relative(match, now) for match in list(RELATIVE.finditer(folded))[:MAX_PERIODS]))
    # "What should I cook today?" is no question about what was said today.
    found = [Period(*span) for span in spans if span[1] <= now or LOOKS_BACK.search(folded)]
    for pattern in CALENDAR:
        for match in list(pattern.finditer(folded))[:MAX_PERIODS]:
            parts = match.groupdict()
            for year in [int(parts["year"])] if parts.get("year") else years:
                with suppress(ValueError, OverflowError):  # no such day
                    span = _calendar(year, parts.get("month"), parts.get("day"))
                    found.append(Period(*span, " ".join(filter(None, parts.values()))))
        folded = pattern.sub(" ", folded)
    return found


def _calendar(year: int, month: str | int | None = None, day: str | None = None) -> Span:
    if month is None:
        return datetime(year, 1, 1, tzinfo=UTC), datetime(year + 1, 1, 1, tzinfo=UTC)
    number = int(month) if str(month).isdigit() else [name[:3] for name in MONTHS.split()].index(str(month)[:3]) + 1
    start = datetime(year, number, int(day or 1), tzinfo=UTC)
    return start, start + timedelta(days=1 if day else monthrange(year, number)[1])


def _relative(match: re.Match[str], now: datetime) -> Span | None:
    unit = match["unit"] or match["units"] or "day"
    if match["count"]:
        back = NUMBERS.get(match["count"]) or int(match["count"])
    elif match["weekday"]:
        back = (now.weekday() - WEEKDAYS.index(match["weekday"]) - 1) % 7 + 1
    else:
        back = int(match["which"] == "last" or match["word"] == "yesterday")
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    with suppress(ValueError, OverflowError):  # before year 1
        if unit == "year":
            return _calendar(now.year - back)
        if unit == "month":
            year, month = divmod(now.year * 12 + now.month - 1 - back, 12)
            return _calendar(year, month + 1)
        days = 7 if unit == "week" else 1
        start = today - timedelta(days=back * days + (today.weekday() if unit == "week" else 0))
        return start, start + timedelta(days=days)
    return None
