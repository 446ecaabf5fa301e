"""From rows to the frozen values that callers get."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from django.db.models import F, QuerySet
from django.utils import timezone

from memory.services.owners import Names
from memory.types import DocRecord, MemoryRecord, MessageRecord

T = TypeVar("T")
RECORD_TYPES: dict[str, Any] = {"memory": MemoryRecord, "message": MessageRecord, "doc": DocRecord}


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


def value(value_type: type[T], row: Any, **given: Any) -> T:
    """Each field that is not given comes from the attribute of that name."""
    given.setdefault("id", public_id(row))
    names = _field_names(value_type)  # type: ignore[arg-type]
    return value_type(**{name: aware(given[name] if name in given else getattr(row, name)) for name in names})


def named(records: QuerySet[Any]) -> QuerySet[Any]:
    """With what `record` needs of the owners."""
    return records.annotate(**{f"{owner}_name": F(f"{owner}__external_id") for owner in ("user", "agent", "session")})


def with_names(row: T, names: Names) -> T:
    """What `named` adds, for a row that was just written."""
    vars(row).update(zip(("user_name", "agent_name", "session_name"), names, strict=True))
    return row


def record(row: Any) -> Any:
    return value(RECORD_TYPES[row.kind], row, user=row.user_name, agent=row.agent_name, session=row.session_name)


def versions(row: Any) -> list[Any]:
    """A memory's or a block's earlier versions, and then the row itself."""
    return [*row.versions.filter(version__lt=row.version).order_by("version"), row]
