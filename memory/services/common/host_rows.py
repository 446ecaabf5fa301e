"""Reads the rows of a registered model through the host's own functions."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.db import DatabaseError
from django.db.models import (
    CharField,
    Exists,
    IntegerField,
    OuterRef,
    TextField,
    UUIDField,
    Value,
    prefetch_related_objects,
)
from django.db.models.functions import Cast, Collate, Concat

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.db import connections
from memory.db.registry import Registration, RowOwners, registrations
from memory.models import Doc

logger = logging.getLogger("memory")

T = TypeVar("T")

PLAIN_KEYS = (IntegerField, UUIDField, CharField, TextField)  # PostgreSQL writes these as `str` does


class HostRow(NamedTuple):
    instance: Any
    owners: RowOwners
    texts: dict[str, str]  # its mirror's title and content


def read(registration: Registration, pks: Iterable[Any]) -> dict[str, HostRow]:
    """The rows with these keys, by source, if they are in the registered queryset, have an owner and have a text."""
    rows, found = list(registration.rows().filter(pk__in=list(pks))), {}
    for n, row in enumerate(rows):
        if mirrored := guarded(registration, row, partial(_host_row, registration)):
            found[registration.source(row.pk)] = mirrored
        if not n:  # prefetch for all rows the relations that the host's functions followed for the first
            prefetch_related_objects(rows, *_followed(row))
    return found


def _host_row(registration: Registration, row: Any) -> HostRow | None:
    if not (owners := registration.owners(row)):
        return None
    title, text = (str(registration.option(name, row) or "") for name in ("title", "text"))
    texts = Doc.screened({"title": validation.content(title), "content": validation.document(text)})
    return HostRow(row, owners, texts) if text.strip() else None


def _followed(row: Any, depth: int = 3) -> Iterator[str]:
    for name, related in row._state.fields_cache.items() if depth else ():
        yield name
        yield from (f"{name}__{path}" for path in (_followed(related, depth - 1) if related else ()))


def guarded(registration: Registration, row: Any, function: Callable[[Any], T]) -> T | None:
    try:
        return function(row)
    except DatabaseError:
        raise
    except Exception as error:  # the host's functions may raise anything, and one row must not stop the rest
        reason = error if isinstance(error, InvalidInput) else type(error).__name__
        logger.warning("%s is not indexed (%s)", registration.source(row.pk), reason)
        return None


def by_registration(docs: Iterable[Any]) -> Iterator[tuple[Registration, dict[str, Any]]]:
    """Groups mirrors by their registration, and within each by the key of the host's row."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for doc in docs:
        label, _, pk = doc.source.partition(":")
        found[label][pk] = doc
    return ((registrations[label], mirrors) for label, mirrors in found.items() if label in registrations)


def source_in_sql(registration: Registration, rows: Any) -> Any:
    """An expression for `registration.source` of these rows, if our database can work it out."""
    key = rows.model._meta.pk
    while key.is_relation:
        key = key.target_field
    is_plain = isinstance(key, PLAIN_KEYS) and type(key).__module__.startswith("django.")
    if not is_plain or rows.db != connections.alias():
        return None
    return Collate(Concat(Value(registration.source("")), Cast("pk", CharField())), "C")


def unmirrored(registration: Registration) -> list[Any]:
    """The keys of the rows that have no mirror."""
    rows = registration.rows().order_by()
    if source := source_in_sql(registration, rows):
        mirror = Doc.objects.filter(source=OuterRef("memory_source"))
        return list(rows.annotate(memory_source=source).exclude(Exists(mirror)).values_list("pk", flat=True))
    sources = set(Doc.objects.filter(source__startswith=registration.source("")).values_list("source", flat=True))
    return [pk for pk in rows.values_list("pk", flat=True).iterator() if registration.source(pk) not in sources]
