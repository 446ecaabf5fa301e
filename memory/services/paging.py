"""Pages by cursor or offset, in an order that ties cannot disturb."""

import base64
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.errors import InvalidInput
from memory.inputs.base import Paging
from memory.services.values import aware
from memory.types import Page

T = TypeVar("T")


def page(rows: QuerySet[Any], paging: Paging, convert: Callable[[Any], T], direction: str = "desc") -> Page[T]:
    field = paging.sort_by
    sign, beyond = ("-", "lt") if (paging.direction or direction) == "desc" else ("", "gt")
    if paging.cursor:
        moment, pk = _decode(paging.cursor)
        past = Q(**{f"{field}__{beyond}": moment}) | Q(**{f"pk__{beyond}": pk})
        rows = rows.filter(past, **{f"{field}__{beyond}e": moment})
    found = list(rows.order_by(sign + field, sign + "pk")[paging.offset : paging.offset + paging.limit + 1])
    result = Page(map(convert, found[: paging.limit]))
    if len(found) > paging.limit:
        last = found[paging.limit - 1]
        result.next = base64.urlsafe_b64encode(f"{aware(getattr(last, field)).isoformat()} {last.pk}".encode()).decode()
    return result


def _decode(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, pk = base64.urlsafe_b64decode(cursor).decode().split()
        return aware(datetime.fromisoformat(moment)), UUID(pk)
    except (ValueError, OverflowError):
        raise InvalidInput("is not the `next` of an earlier page", field="cursor") from None
