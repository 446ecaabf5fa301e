"""The days that words such as "tomorrow" and "next Wednesday" stand for, in English. A week starts on Monday."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
NAMED_DAYS = {
    **{"day before yesterday": -2, "yesterday": -1, "last night": -1, "day after tomorrow": 2},
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **dict.fromkeys(["tomorrow", "tommorow", "tomorow", "tmrw", "tmr"], 1),
}
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
STEPS = {"last": -1, "this": 0, "next": 1}
STEP, COUNT, UNIT = "|".join(STEPS), rf"\d{{1,3}}|{'|'.join(NUMBERS)}", "day|week|month|year"
# "Sat" and "sun" are words too, so a short name needs a word such as "next" before it.
WEEKDAY = rf"{'|'.join(WEEKDAYS)}|(?:(?<=next )|(?<=this )|(?<=last )|(?<=on ))(?:mon|tues?|weds?|thu(?:rs?)?|fri|sat)"
RELATIVE = re.compile(
    rf"\b(?:(?P<named>{'|'.join(NAMED_DAYS)})"
    rf"|(?:(?P<week>{STEP}) week,? (?:on )?|(?P<step>{STEP}) )?(?P<weekday>{WEEKDAY})"
    rf"(?: (?:of )?(?P<its_week>{STEP}) week)?"
    rf"|(?P<which>{STEP}) (?P<unit>weekend|week|month|year)"
    rf"|in (?P<ahead>{COUNT}) (?P<units_ahead>{UNIT})s?|(?P<back>{COUNT}) (?P<units_back>{UNIT})s? ago)\b",
    re.IGNORECASE | re.ASCII,
)
MOST = 8


class Days(NamedTuple):
    first: date
    last: date
    written: str


def find(text: str, today: date, lies_ahead: bool | None = None) -> list[Days]:
    """A bare weekday, and "in two weeks", count only if `lies_ahead` says which way the text looks."""
    found = []
    for match in list(RELATIVE.finditer(text))[:MOST]:
        with suppress(ValueError, OverflowError):  # beyond the calendar
            parts = {name: part.lower() for name, part in match.groupdict().items() if part}
            if span := _span(parts, today, lies_ahead):
                found.append(Days(*span, match[0]))
    return found


def shifted(today: date, unit: str, count: int) -> tuple[date, date]:
    """The first and the last day of the day, week, month or year that is so many from today's."""
    starts = {
        "day": today,
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    one = relativedelta(**{f"{unit}s": 1})  # type: ignore[arg-type]
    return starts[unit] + one * count, starts[unit] + one * (count + 1) - timedelta(1)


def _span(parts: dict[str, str], today: date, lies_ahead: bool | None) -> tuple[date, date] | None:
    if "named" in parts:
        return shifted(today, "day", NAMED_DAYS[parts["named"]])
    if "weekday" in parts:
        distance = _days_to_weekday(parts, today, lies_ahead)
        return None if distance is None else shifted(today, "day", distance)
    if parts.get("unit") == "weekend":
        _, sunday = shifted(today, "week", STEPS[parts["which"]])
        return sunday - timedelta(1), sunday
    if "unit" in parts:
        return shifted(today, parts["unit"], STEPS[parts["which"]])
    if "back" in parts:
        return shifted(today, parts["units_back"], -int(NUMBERS.get(parts["back"], parts["back"])))
    return (
        shifted(today, parts["units_ahead"], int(NUMBERS.get(parts["ahead"], parts["ahead"]))) if lies_ahead else None
    )


def _days_to_weekday(parts: dict[str, str], today: date, lies_ahead: bool | None) -> int | None:
    within_week = [name[:3] for name in WEEKDAYS].index(parts["weekday"][:3]) - today.weekday()
    step = parts.get("step")
    if week := parts.get("week") or parts.get("its_week") or (step == "next" and step):
        return within_week + 7 * STEPS[week]
    if step == "last" or lies_ahead is False:
        return within_week % 7 - 7 if step == "last" else -(-within_week % 7)
    return within_week % 7 if step or lies_ahead else None
