"""Names that say whose a row is, for pickers and lists. Two developers may each have an agent "helpdesk"."""

from functools import partial
from typing import Any

from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.contrib.admin.widgets import AutocompleteSelect
from django.contrib.auth import get_user_model
from django.db.models import OuterRef

from memory.admin import access
from memory.models import Agent, Developer, Session, StaffLimit, Task, TaskVersion, User
from memory.services.common.lookup import as_uuid

OWNERS = ("user", "agent", "session")


def owner_fields(model: Any) -> list[str]:
    return [name for name in OWNERS if hasattr(model, f"{name}_id")]


def with_owners(rows: Any) -> Any:
    """Joins the developer and the owners, which `label` reads."""
    rows = with_names(rows) if rows.model is Task else rows
    return rows if rows.model is Developer else rows.select_related("developer", *owner_fields(rows.model))


def with_names(tasks: Any) -> Any:
    """Annotates each task with its newest version's name, since its canonical name is often just an id."""
    newest = TaskVersion.objects.filter(task=OuterRef("pk"), version=OuterRef("version"))
    return tasks.annotate(task_name=newest.values("name"))


def name_of(row: Any) -> str:
    if isinstance(row, User | Agent) and row.name not in ("", row.external_id):
        return f"{row.name} ({row.external_id})"
    if isinstance(row, StaffLimit):
        return str(get_user_model()._default_manager.filter(pk=row.staff_id).first() or row)
    return getattr(row, "task_name", None) or str(row)


def label(request: Any, row: Any) -> str:
    whose = [getattr(row, name) for name in owner_fields(type(row))]
    if isinstance(row, Session) and not row.user_id:
        whose.append("shared" if row.shared else "no user")
    if not isinstance(row, Developer) and access.has_several_developers(request):
        whose.append(row.developer)
    return " · ".join([name_of(row), *map(str, filter(None, whose))])


def speaker(name: str | None, role: str, user: Any, agent: Any) -> str:
    """Who said a message."""
    owner = {"user": user, "assistant": agent}.get(role)
    return name or getattr(owner, "name", "") or str(owner or role)


class PickerView(AutocompleteJsonView):
    def get_queryset(self) -> Any:
        return with_owners(super().get_queryset())

    def serialize_result(self, obj: Any, to_field_name: str) -> dict[str, str]:
        return {"id": str(obj.pk), "text": label(self.request, obj)}


class Picker(AutocompleteSelect):
    url_name = "%s:memory_memory_picker"

    def optgroups(self, name: str, value: Any, attrs: Any = None) -> Any:
        """Drops values that are not UUIDs. Django would fail on them, and a URL can hold anything."""
        return super().optgroups(name, [pk for pk in value if as_uuid(pk)], attrs)


def offer(request: Any, field: Any, rows: Any) -> Any:
    """Gives a field of a form these rows to choose from."""
    field.queryset, field.label_from_instance = with_owners(rows), partial(label, request)
    return field
