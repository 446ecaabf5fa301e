"""What all of our admins share: tenants kept apart, lists of bounded cost, and a panel above the form."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db import DataError
from django.http import HttpResponse
from django.utils.html import format_html_join
from django.utils.text import capfirst

from memory.admin import access, filters, labels, recalls
from memory.admin.deleting import DeletingMixin
from memory.admin.editing import EditingMixin
from memory.admin.logs import LoggingMixin
from memory.contract import validation
from memory.db import connections
from memory.models import Developer
from memory.services.common import lookup

COUNTED = 5000  # the most rows that a list counts; filters and search reach the rest


class BoundedPaginator(Paginator):
    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:COUNTED].count()  # type: ignore[attr-defined]


class TenantAdmin(EditingMixin, DeletingMixin, LoggingMixin):
    paginator = BoundedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ["-pk"]  # the key is a UUIDv7, so this is newest first, and has an index
    sortable_by = ()
    change_form_template = "admin/memory/change_form.html"
    change_list_template = "admin/memory/change_list.html"

    panel = ""  # a template above the form, which `panel_context` fills
    in_menu = True  # otherwise the overview links to it

    def panel_context(self, request: Any, row: Any) -> dict[str, Any]:
        return {}

    def tools(self, request: Any) -> list[tuple[str, str]]:
        """Links above the list."""
        return []

    @property
    def media(self) -> forms.Media:
        ours = forms.Media(css={"all": ["memory/admin.css"]}, js=["admin/js/autocomplete.js", "memory/admin.js"])
        return super().media + labels.Picker(None, self.admin_site).media + ours

    def get_model_perms(self, request: Any) -> dict[str, bool]:
        return super().get_model_perms(request) if self.in_menu else {}

    def get_queryset(self, request: Any) -> Any:
        return access.limited(request, super().get_queryset(request))

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if (pk := lookup.as_uuid(search_term.strip())) and queryset.filter(pk=pk).exists():
            return queryset.filter(pk=pk), False
        return super().get_search_results(request, queryset, validation.clean_text(search_term))

    def _tells_developers_apart(self, request: Any) -> bool:
        return self.model is not Developer and access.has_several_developers(request)

    def get_list_filter(self, request: Any) -> Any:
        return [*super().get_list_filter(request), *(filters.by("developer") * self._tells_developers_apart(request))]

    def get_list_display(self, request: Any) -> Any:
        """`belongs_to` names a row's owners, and its developer where there are several."""
        fields = [*labels.owner_fields(self.model), *["developer"] * self._tells_developers_apart(request)]

        @admin.display(description="belongs to")
        def belongs_to(row: Any) -> str:
            owners = ((name, owner) for name in fields if (owner := getattr(row, name)))
            return format_html_join("", '<div><span class="memory-quiet">{}</span> {}</div>', owners)

        first, *rest = self.list_display
        return [first, *[belongs_to] * bool(fields), *rest]

    def get_list_select_related(self, request: Any) -> Any:
        more = list(self.list_select_related or ())  # type: ignore[arg-type]
        return more if self.model is Developer else [*more, "developer", *labels.owner_fields(self.model)]

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        obj = kwargs.get("obj")
        if obj and not obj._state.adding and self.panel and not context["errors"]:
            context |= {"title": capfirst(self.opts.verbose_name), "panel": f"admin/memory/panels/{self.panel}.html"}
            context |= self.panel_context(request, obj)
            context["recalls"] = recalls.that_quote(request, obj) if isinstance(obj, recalls.QUOTED) else []
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        context = {"tools": self.tools(request), "counted": COUNTED, "title": capfirst(self.opts.verbose_name_plural)}
        return self.guarded(super().changelist_view)(request, context | (extra_context or {}))

    def get_changelist_instance(self, request: Any) -> Any:
        try:
            return super().get_changelist_instance(request)
        except DataError as error:  # a filter's value that Postgres cannot hold, such as a NUL
            raise IncorrectLookupParameters from error

    def response_action(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not all(map(lookup.as_uuid, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            raise BadRequest("A chosen row is not named by its id.")
        with connections.atomic():  # an action and its entries in the log go together
            return super().response_action(request, *args, **kwargs)


class EdgeAdmin(TenantAdmin):
    """For rows that join two others. Their pages quote both, so it takes the permission to view those too."""

    in_menu = False
    joins: Any
    search_fields = ["=relation"]

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return access.may(request, "view", self.joins) and super().has_view_permission(request, obj)

    def has_add_permission(self, request: Any) -> bool:
        return access.may(request, "view", self.joins) and super().has_add_permission(request)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return access.may(request, "view", self.joins) and super().has_change_permission(request, obj)


class ReadOnlyAdmin(TenantAdmin):
    """For rows that the database or a service writes."""

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        hidden = ("embedding", "stamp", "stamped_at")
        return [field.name for field in self.opts.concrete_fields if field.name not in hidden]
