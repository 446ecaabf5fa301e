"""Key-value items, browsed as a tree of namespaces."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.utils.text import Truncator

from memory import namespaces
from memory.admin import access, filters
from memory.admin.base import COUNTED
from memory.admin.expiring import MOST_DEVELOPERS, ExpiringAdmin
from memory.admin.forms import ExpiringForm
from memory.admin.paging import paged
from memory.contract import validation
from memory.contract.inputs.items import ItemPut
from memory.models import Item, User
from memory.models.visibility import under
from memory.services import items, owners

BRANCHES = 40  # on a page


class NamespaceFilter(admin.SimpleListFilter):
    """The path to the chosen namespace, and a page of the branches below it."""

    title = parameter_name = "namespace"
    page_name = "branches"
    template = "admin/memory/namespace_filter.html"

    def __init__(self, request: Any, params: Any, model: Any, model_admin: Any) -> None:
        params.pop(self.page_name, None)
        super().__init__(request, params, model, model_admin)

    def expected_parameters(self) -> list[Any]:
        return [self.parameter_name, self.page_name]

    @property
    def prefix(self) -> list[str]:
        return validation.clean_text(dotted).split(".") if (dotted := self.value()) else []

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        prefix, developers = self.prefix, access.chosen_developers(request, MOST_DEVELOPERS + 1)
        self.needs_a_developer = len(developers) > MOST_DEVELOPERS
        below = {
            label for id in developers * (not self.needs_a_developer) for label in items.branches(id, prefix, COUNTED)
        }
        self.has_more = len(below) >= COUNTED
        self.branches = paged(request, sorted(below), BRANCHES, self.page_name)
        above = (prefix[:depth] for depth in range(len(prefix) + 1))
        paths = [*above, *([*prefix, label] for label in self.branches.page)]
        return [(".".join(path), path) for path in paths]

    def choices(self, changelist: Any) -> Iterator[Any]:
        for dotted, path in self.lookup_choices:
            query = changelist.get_query_string({self.parameter_name: dotted or None, self.page_name: None})
            yield {"selected": path == self.prefix, "query_string": query, "path": path}

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(under(self.prefix)) if self.value() else queryset


class ItemForm(ExpiringForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "namespace" in self.fields:
            self.fields["namespace"].help_text = "Its labels, with commas between them."

    def clean_value(self) -> Any:
        return {} if self.cleaned_data["value"] is None else self.cleaned_data["value"]

    def clean_fields(self) -> Any:
        return [] if self.cleaned_data["fields"] is False else self.cleaned_data["fields"]

    def for_the_api(self) -> dict[str, Any]:
        """Leaves out `ttl`, which the API takes as a number of minutes, and passes `fields` as `index`."""
        given = {name: value for name, value in super().for_the_api().items() if name != "ttl"}
        return given | ({"index": self.cleaned_data["fields"]} if "fields" in self.edited else {})

    def field_for(self, api_field: str) -> str:
        return "fields" if api_field == "index" else api_field


class ItemAdmin(ExpiringAdmin):
    form = ItemForm
    api_input = ItemPut
    list_display = ["path", "text", "updated_at", "expires"]
    list_filter = [NamespaceFilter, *filters.by("user"), "updated_at", filters.ExpiryFilter]
    fields = ["namespace", "key", "value", "seen", "fields", "ttl", "expires_at", "developer"]
    fixed = ("namespace", "key")
    search_help_text = "Words, best match first, or a key or a namespace."

    @admin.display(description="namespace and key")
    def path(self, row: Item) -> str:
        return str(row)

    @admin.display(description="value")
    def text(self, row: Item) -> str:
        return Truncator(json.dumps(row.value, ensure_ascii=False)[:400]).chars(120)

    def named_by(self, text: str) -> list[Q]:
        *above, last = labels = re.split(r"\s*[./,]\s*", text)
        return [Q(key=text), Q(namespace=above, key=last), under(labels), Q(namespace__contains=[text])]

    def get_changeform_initial_data(self, request: Any) -> Any:
        return {"fields": ["$"], **super().get_changeform_initial_data(request)}

    def create(self, obj: Item, form: Any) -> None:
        if user := namespaces.user_in(obj.namespace):
            obj.user_id = owners.ids_by_name(User, obj.developer_id, [user])[user]
        super().create(obj, form)
        self.set_expiry(obj, form)

    def update(self, obj: Item, form: Any) -> None:
        super().update(obj, form)
        self.set_expiry(obj, form)
