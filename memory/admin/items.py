"""Key-value items, browsed as a tree of namespaces."""

import json
from typing import Any

from django.contrib import admin
from django.utils.text import Truncator

from memory import namespaces, validation
from memory.admin import access, filters
from memory.admin.expiring import ExpiringAdmin
from memory.models import Developer, Item, User
from memory.models.items import under
from memory.services import owners

BRANCHES = 40


def _labels(dotted: str | None) -> list[str]:
    return validation.clean_text(dotted).split(".") if dotted else []


class NamespaceFilter(admin.SimpleListFilter):
    """The path to the chosen namespace, and the branches below it."""

    title = parameter_name = "namespace"
    template = "admin/memory/namespace_filter.html"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        prefix = _labels(self.value())
        developers = access.limited(request, Developer.objects.all()).values_list("pk", flat=True)[:10]
        below = {label for id in developers for label in _branches(model_admin.get_queryset(request).of(id), prefix)}
        paths = [
            *(prefix[: n + 1] for n in range(len(prefix))),
            *([*prefix, label] for label in sorted(below)[:BRANCHES]),
        ]
        return [(".".join(path), {"label": path[-1], "depth": len(path)}) for path in paths]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(under(_labels(self.value()))) if self.value() else queryset


def _branches(items: Any, prefix: list[str]) -> list[str]:
    """One jump through the index for each, however many items lie under it."""
    found: list[str] = []
    deeper = items.filter(under(prefix)).order_by("namespace").values_list("namespace", flat=True)
    following = deeper.filter(namespace__gt=prefix).first()
    while following and len(found) < BRANCHES:
        found.append(following[len(prefix)])
        following = deeper.filter(namespace__gte=namespaces.after([*prefix, found[-1]])).first()
    return found


class ItemAdmin(ExpiringAdmin):
    list_display = ["path", "text", "user", "updated_at", "expires"]
    list_select_related = ["user"]
    list_filter = [NamespaceFilter, *filters.by("user"), "updated_at", filters.ExpiryFilter]
    fields = ["namespace", "key", "value", "seen", "fields", "ttl", "expires_at", "developer"]
    fixed = ("namespace", "key")

    @admin.display(description="namespace and key")
    def path(self, row: Item) -> str:
        return str(row)

    @admin.display(description="value")
    def text(self, row: Item) -> str:
        return Truncator(json.dumps(row.value, ensure_ascii=False)[:400]).chars(120)

    def get_changeform_initial_data(self, request: Any) -> Any:
        return {"fields": ["$"], **super().get_changeform_initial_data(request)}

    def save_model(self, request: Any, obj: Item, form: Any, change: bool) -> None:
        obj.value = obj.value or {}
        if user := namespaces.user_in(obj.namespace):
            obj.user_id = owners.ids_by_name(User, obj.developer_id, [user])[user]
        super().save_model(request, obj, form, change)
