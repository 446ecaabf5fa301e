"""Which rows an export may hold."""

from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.contract.errors import NotFound
from memory.models import (
    Agent,
    Developer,
    Doc,
    Entry,
    ImportedRow,
    Item,
    Participant,
    Project,
    Session,
    User,
)
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import confinement
from memory.transfer import export_format
from memory.transfer.export_format import EXPORTED

# What a user's export keeps of rows that are not that user's alone: enough to refer to them.
BLANKED = {
    Project: {"metadata": {}},
    Agent: {"about": "", "instructions": [], "metadata": {}, "default_settings": None, "default_system_template": ""},
    Session: {"metadata": {}, "situation": None, "system_template": None, "recall_options": {}},
}


class Selection:
    """The rows to export. What has expired stays out, and so does all that depends on a row left out."""

    def __init__(self, developer_id: UUID | None, user: str | None) -> None:
        self.developer_id = developer_id
        self.user = None
        if user is not None:
            self.user = User.objects.for_developer(developer_id or DEFAULT_DEVELOPER).filter(external_id=user).first()
            if self.user is None:
                raise NotFound(f"there is no user {user!r}")
        self.rows = cache(self._rows)

    def _rows(self, model: Any) -> Any:
        rows = model.objects.all()
        if self.developer_id:
            rows = rows.filter(**{"pk" if model is Developer else "developer_id": self.developer_id})
        if hasattr(rows, "unexpired"):
            rows = rows.unexpired()
        if model is Entry:
            rows = rows.filter(confinement.readable("message"))
        if model is Doc:  # a mirror is made anew from the host's row
            rows = rows.filter(source=None)
        for field in export_format.parents(model):
            if hasattr(field.related_model, "expires_at") or (
                self.user and field.name in ("block", "session") and not hasattr(model, "metadata")
            ):
                outlives = Q(**{field.name: None}) if model is ImportedRow else Q()
                rows = rows.filter(Q(**{f"{field.name}__in": self.rows(field.related_model)}) | outlives)
        return self._of_user(model, rows, self.user) if self.user else rows

    def _of_user(self, model: Any, rows: Any, user: User) -> QuerySet[Any]:
        if model is User:
            return rows.filter(pk=user.pk)
        if model is Item:
            return rows.of_user(user.external_id, user.pk).filter(Q(user=None) | Q(user=user))
        if model is Participant:
            return rows.filter(Q(user=user) | Q(user=None))
        if model is ImportedRow:  # these are about a file, which may have other people's rows too
            return rows.none()
        if model in BLANKED:
            return rows.filter(self._referred_to(model, user))
        if hasattr(model, "added_by"):
            return rows.filter(Q(user=user) | Q(added_by=user))
        if hasattr(model, "user"):
            return rows.filter(user=user)
        follows_its_parent = {field.name for field in export_format.parents(model)} & {
            "memory",
            "source",
            "head",
            "block",
        }
        return rows if follows_its_parent or model is Developer else rows.none()

    def _referred_to(self, target: Any, user: User) -> Q:
        found = Q(user=user) if target is Session else Q(pk__in=[])
        for model in EXPORTED:
            for field in export_format.parents(model):
                if field.related_model is target and (hasattr(model, "user") or target is Project):
                    rows = model.objects.filter(user=user) if target is Session else self.rows(model)
                    found |= Q(pk__in=rows.values(field.attname))
        return found
