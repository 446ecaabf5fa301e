"""The text that a memory or a block had at some time."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID


def texts_at(versions: Any, parent: str, pks: Collection[UUID], moment: datetime | None) -> dict[UUID, str]:
    """Of those rows that were edited since. One that was stored later has no text of that time, and is left out."""
    if not (moment and pks):
        return {}
    earlier = versions.objects.filter(**{f"{parent}__in": pks}, changed_at__lte=moment).select_related(parent)
    then = earlier.order_by(f"{parent}_id", "-version").distinct(f"{parent}_id")
    rows = ((getattr(version, parent), version.content) for version in then)
    return {row.pk: text for row, text in rows if row.changed_at.timestamp() > moment.timestamp()}
