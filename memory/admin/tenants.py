"""Developers, and which of them a member of staff may see."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model

from memory.admin import access, labels
from memory.admin.base import TenantAdmin
from memory.admin.forms import TenantForm
from memory.contract.inputs.reading import ForgetDeveloper
from memory.models import StaffLimit
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import forget


class ForUnlimitedStaff(TenantAdmin):
    def has_add_permission(self, request: Any) -> bool:
        return access.developers(request) is None and super().has_add_permission(request)

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return access.developers(request) is None and super().has_delete_permission(request, obj)


class DeveloperAdmin(ForUnlimitedStaff):
    list_display = ["name", "active"]
    search_fields = ["name"]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return ["name"] if obj and obj.pk == DEFAULT_DEVELOPER else []

    def to_delete(self, rows: Any) -> list[Any]:
        return [to_delete for developer in rows for to_delete in forget.plan_for_developer(developer.pk).values()]

    def delete_warnings(self, request: Any, rows: Any) -> list[str]:
        return ["The default developer is emptied, and stays."] * rows.filter(pk=DEFAULT_DEVELOPER).exists()

    def erase(self, rows: Any) -> None:
        for developer in rows:
            forget.forget_developer(developer.pk, ForgetDeveloper())


class StaffLimitForm(TenantForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "staff_id" in self.fields:
            self.fields["staff_id"] = forms.ChoiceField(
                label="Member of staff",
                choices=[(str(user.pk), str(user)) for user in get_user_model()._default_manager.filter(is_staff=True)],
                help_text="From their first limit on, they see only what is granted here. A superuser sees all.",
            )

    def check(self, data: dict[str, Any]) -> None:
        if data.get("all_developers"):
            data["developer"] = None
        elif self.is_adding and not data.get("developer"):
            self.add_error("developer", "Choose a developer, or grant all of them.")


class StaffLimitAdmin(ForUnlimitedStaff):
    form = StaffLimitForm
    in_menu = False
    list_display = ["member", "all_developers"]

    def get_queryset(self, request: Any) -> Any:
        """Staff who are limited see no limits, or they could lift their own."""
        return super().get_queryset(request) if access.developers(request) is None else self.model.objects.none()

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        """A limit is not edited: it is added or deleted, which the log shows."""
        return ["member" if obj else "staff_id", "developer", "all_developers"]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return ["member", "developer", "all_developers"] if obj else []

    @admin.display(description="member of staff")
    def member(self, row: StaffLimit) -> str:
        return labels.name_of(row)

    def delete_warnings(self, request: Any, rows: Any) -> list[str]:
        still_limited = StaffLimit.objects.exclude(pk__in=rows).values("staff_id")
        freed = sorted({labels.name_of(row) for row in rows.exclude(staff_id__in=still_limited)})
        return [f"With no limit left, {name} sees no developer until you grant one, or all." for name in freed]
