"""What a member of staff may see."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from memory.models import Developer, StaffLimit
from memory.services.common.lookup import as_uuid


def developers(request: Any) -> list[UUID] | None:
    """The developers that this member of staff is limited to, or `None` if they may see all."""
    if not hasattr(request, "_memory_developers"):
        limits = StaffLimit.objects.filter(staff_id=str(request.user.pk))
        sees_all = request.user.is_superuser or not limits or any(limit.all_developers for limit in limits)
        request._memory_developers = None if sees_all else [each.developer_id for each in limits if each.developer_id]
    return request._memory_developers


def limited(request: Any, rows: QuerySet[Any]) -> Any:
    """Narrows rows to the developers that this member of staff may see, and hides those that have expired."""
    rows = rows.unexpired() if hasattr(rows, "unexpired") else rows
    allowed = developers(request)
    return (
        rows
        if allowed is None
        else rows.filter(**{"pk__in" if rows.model is Developer else "developer_id__in": allowed})
    )


def has_several_developers(request: Any) -> bool:
    if not hasattr(request, "_memory_has_several"):
        request._memory_has_several = limited(request, Developer.objects.all())[1:2].exists()
    return request._memory_has_several


def chosen_developers(request: Any, most: int) -> list[UUID]:
    """The developer that the list is filtered by, or else all that this member of staff may see."""
    rows = limited(request, Developer.objects.all()).values_list("pk", flat=True)
    chosen = as_uuid(request.GET.get("developer"))
    return list((rows.filter(pk=chosen) if chosen else rows)[:most])


def may(request: Any, action: str, *models: Any) -> bool:
    actions = ("view", "change") if action == "view" else (action,)
    return all(
        any(request.user.has_perm(f"memory.{verb}_{model._meta.model_name}") for verb in actions) for model in models
    )


def require(request: Any, action: str, *models: Any) -> None:
    if not may(request, action, *models):
        raise PermissionDenied


def visible(request: Any, model: Any) -> Any:
    return limited(request, model.objects.all()) if may(request, "view", model) else model.objects.none()
