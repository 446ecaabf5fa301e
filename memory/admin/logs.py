"""The admin's log. Django would copy a row's text into it, where it would outlive an edit or an expiry."""

import json
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.utils.text import capfirst


def log(request: Any, model: Any, pks: Iterable[UUID], message: Any, flag: int = CHANGE) -> list[LogEntry]:
    shared = {
        "user_id": request.user.pk,
        "content_type": get_content_type_for_model(model),
        "action_flag": flag,
        "change_message": message if isinstance(message, str) else json.dumps(message, default=str),
    }
    name = capfirst(model._meta.verbose_name)
    entries = (LogEntry(**shared, object_id=str(pk), object_repr=f"{name} …{pk.hex[-8:]}") for pk in pks)
    return LogEntry.objects.bulk_create(entries, 1000)


def latest(row: Any, message: str) -> LogEntry | None:
    entries = LogEntry.objects.filter(content_type=get_content_type_for_model(row), object_id=str(row.pk))
    return entries.filter(change_message=message).order_by("action_time").last()


class LoggingMixin(admin.ModelAdmin):
    def log_addition(self, request: Any, obj: Any, message: Any) -> Any:
        return log(request, self.model, [obj.pk], message, ADDITION)[0]

    def log_change(self, request: Any, obj: Any, message: Any) -> Any:
        return log(request, self.model, [obj.pk], message)[0]

    def log_deletions(self, request: Any, queryset: Any) -> Any:
        return log(request, self.model, (row.pk for row in queryset), "", DELETION)
