"""From rows to the frozen values that callers get."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from django.db.models import F, QuerySet
from django.utils import timezone

from memory.contract import principal
from memory.contract.inputs import payloads
from memory.models.kinds import KINDS
from memory.services.owners import Names

T = TypeVar("T")

_shown: ContextVar[list[Any] | None] = ContextVar("shown", default=None)


def aware(value: Any) -> Any:
    """Times are in UTC, even where the host has USE_TZ off."""
    if not isinstance(value, datetime) or value.tzinfo is UTC:
        return value
    return (value if value.tzinfo else value.replace(tzinfo=timezone.get_default_timezone())).astimezone(UTC)


@cache
def _field_names(value_type: Any) -> Sequence[str]:
    return [field.name for field in fields(value_type)]


def public_id(row: Any) -> str:
    return getattr(row, "public_id", None) or str(row.pk)


@contextmanager
def rows_shown(collect: bool = True) -> Iterator[list[Any]]:
    """Collects the rows that become values meanwhile."""
    shown: list[Any] = []
    token = _shown.set(shown if collect else None)
    try:
        yield shown
    finally:
        _shown.reset(token)


def note_shown(row: Any) -> None:
    if (shown := _shown.get()) is not None:
        shown.append(row)


def value(value_type: type[T], row: Any, **given: Any) -> T:
    """Each field that is not given comes from the attribute of that name."""
    note_shown(row)
    given.setdefault("id", public_id(row))
    names = _field_names(value_type)  # type: ignore[arg-type]
    return value_type(**{name: aware(given[name] if name in given else getattr(row, name)) for name in names})


def with_owner_names(records: QuerySet[Any]) -> QuerySet[Any]:
    """Annotates the records with their owners' names, which `record` needs."""
    return records.annotate(**{f"{owner}_name": F(f"{owner}__external_id") for owner in ("user", "agent", "session")})


def set_owner_names(row: T, names: Names) -> T:
    """What `with_owner_names` adds, for a row that was just written."""
    plain = (name and str(name) for name in names)  # an id that is handed back must not link to an account
    vars(row).update(zip(("user_name", "agent_name", "session_name"), plain, strict=True))
    return row


def record(row: Any) -> Any:
    given = {"user": row.user_name, "agent": row.agent_name, "session": row.session_name}
    if row.kind == "memory":
        given["added_by"] = row.added_by and row.added_by.external_id
    if row.kind == "message" and row.parts and principal.current().user_id:
        given["parts"] = payloads.without_instructions({"parts": row.parts})["parts"]
    return value(KINDS[row.kind].value_type, row, **given)
