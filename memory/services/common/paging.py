"""Pages by cursor or offset, in an order that ties cannot disturb."""

import base64
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import HistoryPaging, Paging
from memory.services.common.values import aware
from memory.types import Page

T = TypeVar("T")
BAD_CURSOR = partial(InvalidInput, "is not the `next` of an earlier page", field="cursor")


def page(rows: QuerySet[Any], paging: Paging, convert: Callable[[Any], T], direction: str = "desc") -> Page[T]:
    field = paging.sort_by
    sign, beyond = ("-", "lt") if (paging.direction or direction) == "desc" else ("", "gt")
    if paging.cursor:
        moment, pk = _decode(paging.cursor)
        past = Q(**{f"{field}__{beyond}": moment}) | Q(**{f"pk__{beyond}": pk})
        rows = rows.filter(past, **{f"{field}__{beyond}e": moment})
    return _cut(
        rows.order_by(sign + field, sign + "pk"), paging, convert, lambda last: _encode(getattr(last, field), last.pk)
    )


def numbered(rows: QuerySet[Any], paging: Paging, field: str, convert: Callable[[Any], T]) -> Page[T]:
    """Pages rows by their sequence number, which is their true order whatever the clocks said."""
    sign, beyond = ("", "gt") if paging.direction == "asc" else ("-", "lt")
    if paging.cursor:
        rows = rows.filter(**{f"{field}__{beyond}": _number(paging.cursor)})
    return _cut(rows.order_by(sign + field), paging, convert, lambda last: str(getattr(last, field)))


def versions(row: Any, paging: HistoryPaging, convert: Callable[[Any], T]) -> Page[T]:
    """A memory's or a block's earlier versions, and then the row itself."""
    after = _number(paging.cursor) if paging.cursor else 0
    earlier = row.versions.filter(version__gt=after, version__lt=row.version).order_by("version")[: paging.limit]
    found = [*earlier, *([row] if row.version > after else [])][: paging.limit]
    result = Page(map(convert, found))
    result.next = str(found[-1].version) if found and found[-1] is not row else None
    return result


def _number(cursor: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", cursor):
        raise BAD_CURSOR()
    return int(cursor)


def _cut(rows: QuerySet[Any], paging: Paging, convert: Callable[[Any], T], cursor_of: Callable[[Any], str]) -> Page[T]:
    found = list(rows[paging.offset : paging.offset + paging.limit + 1])
    result = Page(map(convert, found[: paging.limit]))
    result.next = cursor_of(found[paging.limit - 1]) if len(found) > paging.limit else None
    return result


def _encode(moment: datetime, pk: UUID) -> str:
    return base64.urlsafe_b64encode(f"{aware(moment).isoformat()} {pk}".encode()).decode()


def _decode(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, pk = base64.urlsafe_b64decode(cursor).decode().split()
        return aware(datetime.fromisoformat(moment)), UUID(pk)
    except (ValueError, OverflowError):
        raise BAD_CURSOR() from None
