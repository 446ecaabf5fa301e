"""Dates as people write them. One that could be two days is never guessed."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil import parser

from memory.contract.errors import InvalidInput

NUMERIC = re.compile(r"(?:[A-Za-z]+,? )?(\d{1,2}) ?([/.-]) ?(\d{1,2}) ?\2 ?(\d{4}|\d\d)(?!\d)")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def order_of(values: Iterable[Any]) -> str | None:
    """`dmy` or `mdy`, if some date settles it."""
    seen = {}
    for value in values:
        if (found := NUMERIC.match(str(value).strip())) and (int(found[1]) > 12) != (int(found[3]) > 12):
            seen["dmy" if int(found[1]) > 12 else "mdy"] = value
    if len(seen) > 1:
        raise InvalidInput(
            f"{seen['dmy']!r} has the day first, but {seen['mdy']!r} the month; mend one, or use --date-order"
        )
    return next(iter(seen), None)


def read(value: Any, order: str | None = None) -> datetime:
    """In UTC unless it names a zone."""
    text = " ".join(str(value).split())[:100]
    try:
        moment = _number(text) if re.fullmatch(r"\d+([.,]\d+)?", text) else _written(text, order)
        if 1000 <= moment.year <= 9998:
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except InvalidInput:
        raise
    except (ValueError, ArithmeticError, OSError, IndexError, parser.UnknownTimezoneWarning):
        pass
    raise InvalidInput(f"{text!r} is not a whole date; write it as 2025-03-04 or 2025-03-04T10:00:00+01:00")


def _number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if len(text) in (8, 14) and text.isdigit():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 <= number <= 80_000:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _written(text: str, order: str | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = re.sub(r"^(\d{4})\s*[年년.]\s*(\d\d?)\s*[月월.]\s*(\d\d?)\s*[日일.]?", r"\1-\2-\3 ", text).strip()
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)  # dateutil reads GMT+1 as an hour behind
    if found := NUMERIC.match(text):
        first, second = int(found[1]), int(found[3])
        order = order or ("dmy" if found[2] == "." or first > 12 or first == second else "mdy" if second > 12 else None)
        if order is None:
            raise InvalidInput(
                f"{text!r} could have the day or the month first; say which with --date-order dmy or mdy"
            )
        day, month = (first, second) if order == "dmy" else (second, first)
        year = found[4] if len(found[4]) == 4 else datetime.strptime(found[4], "%y").year
        text = f"{datetime(int(year), month, day):%Y-%m-%d} {text[found.end() :].lstrip(', T')}"
    elif found := re.match(r"\d{4}[-/](\d\d?)[-/]", text):
        datetime(2000, int(found[1]), 1)  # dateutil would swap an impossible month with the day
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        # dateutil fills in whatever is missing, so we parse with two defaults and refuse a date that differs.
        one, other = (parser.parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
    if one != other:
        raise ValueError
    return one
