"""What a member of staff may see."""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from memory.models import Developer, StaffLimit


def developers(request: Any) -> list[UUID] | None:
    """`None` if they are not limited to some."""
    if not hasattr(request, "_memory_developers"):
        limits = StaffLimit.objects.filter(staff_id=str(request.user.pk)).values_list("developer_id", flat=True)
        request._memory_developers = None if request.user.is_superuser else list(limits) or None
    return request._memory_developers


def limited(request: Any, rows: QuerySet[Any]) -> Any:
    """What has expired is hidden here as everywhere."""
    rows = rows.unexpired() if hasattr(rows, "unexpired") else rows
    allowed = developers(request)
    return (
        rows
        if allowed is None
        else rows.filter(**{"pk__in" if rows.model is Developer else "developer_id__in": allowed})
    )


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
