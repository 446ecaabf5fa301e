"""List filters whose cost does not grow with the table."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.db.models.functions import Now

from memory.admin import access, labels
from memory.models import Participant
from memory.services.common.lookup import as_uuid


class OwnerFilter(admin.SimpleListFilter):
    """An autocomplete, where Django's own filter would list every row."""

    template = "admin/memory/owner_filter.html"

    def __init__(self, request: Any, params: Any, model: Any, model_admin: Any) -> None:
        field = model._meta.get_field(self.title)
        self.may_choose = access.may(request, "view", field.related_model)
        self.field: Any = forms.ModelChoiceField(
            None, required=False, widget=labels.Picker(field, model_admin.admin_site)
        )
        labels.offer(request, self.field, access.visible(request, field.related_model))
        self.others = [(name, value) for name, value in request.GET.items() if name not in (self.parameter_name, "p")]
        super().__init__(request, params, model, model_admin)

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return []

    def has_output(self) -> bool:
        return True

    def queryset(self, request: Any, queryset: Any) -> Any:
        if not self.value():
            return queryset
        pk = as_uuid(self.value())
        return queryset.filter(**{f"{self.title}_id": pk}) if pk else queryset.none()

    def widget(self) -> str:
        attrs = {"id": f"filter-{self.title}", "data-width": "100%"}
        return self.field.widget.render(self.parameter_name, as_uuid(self.value()), attrs)


def by(*fields: str) -> list[Any]:
    return [type(f"By{field}", (OwnerFilter,), {"title": field, "parameter_name": field}) for field in fields]


class SessionsByUser(OwnerFilter):
    """Their own, and the shared ones that they take part in."""

    title = parameter_name = "user"

    def queryset(self, request: Any, queryset: Any) -> Any:
        if not (pk := as_uuid(self.value())):
            return super().queryset(request, queryset)
        return queryset.filter(Q(user=pk) | Q(pk__in=Participant.objects.filter(user=pk).values("session")))


class ExpiryFilter(admin.SimpleListFilter):
    title = parameter_name = "expiry"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return [("1", "Within a day"), ("7", "Within a week"), ("30", "Within 30 days"), ("never", "Never")]

    def queryset(self, request: Any, queryset: Any) -> Any:
        if self.value() in ("1", "7", "30"):
            return queryset.filter(expires_at__lt=Now() + timedelta(days=int(str(self.value()))))
        return queryset.filter(expires_at=None) if self.value() == "never" else queryset


class CurrentFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return [("current", "Current"), ("superseded", "Superseded")]

    def queryset(self, request: Any, queryset: Any) -> Any:
        chosen = {"current": queryset.current(), "superseded": queryset.filter(superseded_at__lte=Now())}
        return chosen.get(str(self.value()), queryset)
