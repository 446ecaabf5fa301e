"""Deletes. The preview, the check of permissions and the deletion all start from `to_delete`."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.contrib.auth import get_permission_codename
from django.db.models import QuerySet
from django.http import HttpResponse

from memory import models
from memory.admin import labels
from memory.admin.views import ViewsMixin, reason
from memory.contract.errors import Conflict
from memory.db import connections
from memory.models import Recall, Window
from memory.services.common import deletion

LISTED = 100
# These belong to another row as its text does, so the permission to delete that row covers them.
PARTS = (
    Recall,
    Window,
    models.AccountLink,
    models.BlockVersion,
    models.MemoryVersion,
    models.Passage,
    models.Receipt,
    models.SearchIndex,
    models.Source,
    models.Step,
    models.TaskVersion,
    models.Transition,
    models.Workflow,
)


@dataclass
class Selection:
    """What a page that asks for confirmation says of the chosen rows."""

    names: list[str]
    unlisted: int
    warnings: list[str]

    @classmethod
    def of(cls, request: Any, rows: Any, warnings: list[str]) -> "Selection":
        names = [labels.label(request, row) for row in labels.with_owners(rows)[:LISTED]]
        return cls(names, rows.count() - len(names), warnings)


class DeletingMixin(ViewsMixin):
    delete_confirmation_template = "admin/memory/delete.html"
    delete_selected_confirmation_template = "admin/memory/delete_selected.html"

    def to_delete(self, rows: Any) -> list[Any]:
        """What is deleted for these rows, children first. The database deletes the rest."""
        return [rows]

    def delete_warnings(self, request: Any, rows: Any) -> list[str]:
        """Warnings about the effects of this deletion that the counts do not show."""
        return []

    def delete_obstacles(self, rows: Any) -> list[str]:
        return []

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        """Counts the rows that would be deleted, where Django would load and list every one."""
        rows = objs if isinstance(objs, QuerySet) else self.model.objects.filter(pk__in=[row.pk for row in objs])
        try:
            counts, obstacles = deletion.preview(*self.to_delete(rows)), self.delete_obstacles(rows)
        except Conflict as error:
            counts, obstacles = {}, [reason(error)]
        return (
            Selection.of(request, rows, self.delete_warnings(request, rows)),
            {model._meta.verbose_name_plural: count for model, count in counts.items()},
            {model._meta.verbose_name_plural for model in counts if not self._may_delete(request, model)},
            obstacles,
        )

    def _may_delete(self, request: Any, model: Any) -> bool:
        meta = model._meta
        # As Django does, we ask no permission for a host's model that has no admin.
        is_free = model in PARTS or (meta.app_label != "memory" and not self.admin_site.is_registered(model))
        return is_free or request.user.has_perm(f"{meta.app_label}.{get_permission_codename('delete', meta)}")

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        return self.guarded(super().delete_view)(request, object_id, extra_context)

    def delete_model(self, request: Any, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: Any, queryset: Any) -> None:
        warnings = self.delete_warnings(request, queryset)
        self.erase(queryset)
        # Check the deferred constraints now, or the commit could fail after we have reported success.
        connections.connection().check_constraints()
        for warning in warnings:
            self.message_user(request, warning, messages.WARNING)

    def erase(self, rows: Any) -> None:
        deletion.delete(*self.to_delete(rows))
