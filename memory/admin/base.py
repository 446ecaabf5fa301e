"""What all of our admins share: tenants kept apart, bounded pages, and a log that holds no text."""

import json
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.paginator import Paginator
from django.db import IntegrityError, models
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.text import capfirst

from memory.admin import access, filters
from memory.admin.forms import TenantForm
from memory.db import connections
from memory.errors import MemoryStoreError
from memory.models import Developer
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import erasure
from memory.services.transactions import writing

COUNTED = 5000  # rows of a list; filters and search reach the rest
OWNERS = ("user", "agent", "session")


class BoundedPaginator(Paginator):
    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:COUNTED].count()  # type: ignore[attr-defined]


class TenantAdmin(admin.ModelAdmin):
    form = TenantForm
    paginator = BoundedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ["-pk"]  # which is by time, and has an index
    sortable_by = ()
    change_form_template = "admin/memory/change_form.html"
    change_list_template = "admin/memory/change_list.html"

    fixed: tuple[str, ...] = ()  # besides the developer, the fields that are set once
    panel = ""  # a template above the form, which `panel_context` fills
    in_menu = True  # otherwise the overview links to it

    def panel_context(self, request: Any, row: Any) -> dict[str, Any]:
        return {}

    def tools(self, request: Any) -> list[tuple[str, str]]:
        """Links above the list."""
        return []

    @property
    def media(self) -> forms.Media:
        autocomplete = AutocompleteSelect(None, self.admin_site).media
        return (
            super().media
            + autocomplete
            + forms.Media(css={"all": ["memory/admin.css"]}, js=["admin/js/autocomplete.js", "memory/admin.js"])
        )

    def get_model_perms(self, request: Any) -> dict[str, bool]:
        return super().get_model_perms(request) if self.in_menu else {}

    def get_queryset(self, request: Any) -> Any:
        return access.limited(request, super().get_queryset(request))

    def get_object(self, request: Any, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        if row and request.method == "POST" and connections.connection().in_atomic_block:
            # So that nothing changes between the check for a concurrent edit and the save.
            return self.model.objects.filter(pk=row.pk).select_for_update(no_key=True).first()
        return row

    def get_list_filter(self, request: Any) -> Any:
        has_several = self.model is not Developer and access.limited(request, Developer.objects.all())[1:2].exists()
        return [*super().get_list_filter(request), *(filters.by("developer") if has_several else ())]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        tenant = () if self.model is Developer else ("developer",)
        return (*tenant, *self.fixed, *self.readonly_fields) if obj else ()

    def get_autocomplete_fields(self, request: Any) -> Any:
        return [field.name for field in self.opts.concrete_fields if field.is_relation and field.name != "developer"]

    def get_changeform_initial_data(self, request: Any) -> Any:
        return {
            "developer": (access.developers(request) or [DEFAULT_DEVELOPER])[0],
            **super().get_changeform_initial_data(request),
        }

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.is_relation:
            kwargs["queryset"] = access.limited(request, db_field.related_model.objects.all())
        elif isinstance(db_field, models.TextField | models.JSONField):
            kwargs["widget"] = forms.Textarea(
                {"rows": 8 if db_field.name in ("content", "value") else 3, "class": "vLargeTextField"}
            )
        if isinstance(db_field, models.TextField | models.CharField) and not db_field.choices:
            kwargs["strip"] = False
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.guarded(super().changeform_view)(request, *args, **kwargs)

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        obj = kwargs.get("obj")
        if obj and not obj._state.adding and self.panel:
            context |= {"title": capfirst(self.opts.verbose_name), "panel": f"admin/memory/panels/{self.panel}.html"}
            context |= self.panel_context(request, obj)
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        context = {"tools": self.tools(request), "counted": COUNTED, "title": capfirst(self.opts.verbose_name_plural)}
        return self.guarded(super().changelist_view)(request, context | (extra_context or {}))

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        with writing(getattr(obj, "developer_id", obj.pk)):
            obj.save(using=connections.alias())

    def doomed(self, rows: Any) -> list[Any]:
        """What deleting these rows takes, children first."""
        return [rows]

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        """Counts, where Django would load and list every row."""
        rows = objs if isinstance(objs, models.QuerySet) else self.model.objects.filter(pk__in=[row.pk for row in objs])
        counts: dict[Any, int] = {}
        for doomed in self.doomed(rows):
            if count := doomed.count():
                counts[doomed.model] = counts.get(doomed.model, 0) + count
        lacking = {model._meta.verbose_name for model in counts if not access.may(request, "delete", model)}
        return (
            list(map(str, rows[:100])),
            {model._meta.verbose_name_plural: n for model, n in counts.items()},
            lacking,
            [],
        )

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        return self.guarded(super().delete_view)(request, object_id, extra_context)

    def delete_model(self, request: Any, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: Any, queryset: Any) -> None:
        erasure.delete_with_traces(*self.doomed(queryset))

    def log_addition(self, request: Any, obj: Any, message: Any) -> Any:
        return self._log(request, [obj], ADDITION, message)[0]

    def log_change(self, request: Any, obj: Any, message: Any) -> Any:
        return self._log(request, [obj], CHANGE, message)[0]

    def log_deletions(self, request: Any, queryset: Any) -> Any:
        return self._log(request, queryset[:1000], DELETION, "")

    def _log(self, request: Any, rows: Any, flag: int, message: Any) -> list[LogEntry]:
        """Django would copy the row's text into the log, where it outlives an edit or an expiry."""
        entry = {
            "user_id": request.user.pk,
            "content_type": get_content_type_for_model(self.model),
            "action_flag": flag,
        }
        text = message if isinstance(message, str) else json.dumps(message, default=str)
        return LogEntry.objects.bulk_create(
            LogEntry(
                **entry,
                object_id=str(row.pk),
                object_repr=f"{capfirst(self.opts.verbose_name)} …{row.pk.hex[-8:]}",
                change_message=text,
            )
            for row in rows
        )

    def guarded(self, view: Callable[..., Any]) -> Callable[..., Any]:
        """A refusal from a service or the database becomes a message."""

        def run(request: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                with connections.bound(through="admin"):
                    return view(request, *args, **kwargs)
            except (MemoryStoreError, IntegrityError) as error:
                self.message_user(request, f"Nothing was changed: {self._reason(error)}", messages.ERROR)
                return HttpResponseRedirect(self.url("changelist"))

        return run

    def _reason(self, error: Exception) -> str:
        if isinstance(error, MemoryStoreError):
            return str(error)
        if connections.sqlstate(error) == "23505":
            return f"such a {self.opts.verbose_name} exists already."
        return re.sub(r"\s*DETAIL.*", "", str(error), flags=re.DOTALL)

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"{self.admin_site.name}:memory_{self.opts.model_name}_{name}", args=args)

    def route(self, pattern: str, view: Callable[..., Any]) -> Any:
        name = f"memory_{self.opts.model_name}_{view.__name__.removesuffix('_view')}"
        return path(pattern, self.admin_site.admin_view(self.guarded(view)), name=name)

    def row(self, request: Any, pk: str, action: str = "view") -> Any:
        """For a view of our own. One that changes something takes only a POST."""
        access.require(request, action, self.model)
        if (action != "view" and request.method != "POST") or not (row := self.get_object(request, pk)):
            raise Http404
        return row

    def page(self, request: Any, template: str, title: str, **context: Any) -> TemplateResponse:
        request.current_app = self.admin_site.name
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title, "media": self.media}
        if form := context.get("form"):
            shared["media"] += form.media
        return TemplateResponse(request, f"admin/memory/{template}.html", shared | context)


class ReadOnlyAdmin(TenantAdmin):
    """For rows that the database or a service writes."""

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        hidden = ("embedding", "search_vector", "packed", "stamp", "stamped_at")
        return [field.name for field in self.opts.concrete_fields if field.name not in hidden]


def paged(request: Any, rows: Any, size: int) -> dict[str, Any]:
    """A page of a panel, with no count."""
    number = int(found[0]) if (found := re.fullmatch("[1-9][0-9]{0,6}", request.GET.get("page", ""))) else 1
    shown = list(rows[(number - 1) * size : number * size + 1])
    return {"rows": shown[:size], "previous": number - 1, "next": number + 1 if len(shown) > size else 0}
