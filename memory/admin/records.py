"""What the admins of memories, messages and docs share. They write through the services that the API calls."""

from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.utils.text import Truncator

from memory.admin import filters
from memory.admin.expiring import ExpiringAdmin
from memory.admin.forms import ExpiringForm
from memory.admin.labels import OWNERS
from memory.contract.inputs.base import parse
from memory.models.kinds import OWNED_KINDS
from memory.services import owners, records

TIMES: Any = ("Time", {"fields": ["occurred_at", "ttl", "expires_at"]})
OWNED: Any = ("Belongs to", {"fields": ["developer", *OWNERS]})


class RecordForm(ExpiringForm):
    def for_the_api(self) -> dict[str, Any]:
        """Leaves out an empty `language`. Here it means the site's default, which the API has no way to ask for."""
        return {name: value for name, value in super().for_the_api().items() if (name, value) != ("language", "")}

    def check(self, data: dict[str, Any]) -> None:
        super().check(data)
        user, session = data.get("user"), data.get("session")
        if (
            session
            and owners.find_session(session.developer_id, user and user.external_id, session.external_id) != session.pk
        ):
            whose = f"is {session.user}’s own" if session.user else f"does not have {user} in it"
            self.add_error("session", f"That session {whose}. Choose a user who takes part in it.")


class RecordAdmin(ExpiringAdmin):
    form = RecordForm
    fixed: tuple[str, ...] = OWNERS
    list_filter = [*filters.by(*OWNERS), "occurred_at", filters.ExpiryFilter]
    id_fields: tuple[str, ...] = ()  # those that hold a caller's own id

    def __init__(self, model: Any, admin_site: Any) -> None:
        super().__init__(model, admin_site)
        self.api_input = OWNED_KINDS[model.kind].change_type

    @admin.display(description="text")
    def text(self, row: Any) -> str:
        return Truncator(row.content[:400]).chars(140) or "(no text)"

    def named_by(self, text: str) -> list[Q]:
        return [Q(**{field: text}) for field in (*self.id_fields, *(f"{owner}__external_id" for owner in OWNERS))]

    def store(self, obj: Any, named: dict[str, str], given: dict[str, Any]) -> Any:
        """Stores a new record for the owners of these names, and gives its primary key."""
        raise NotImplementedError

    def create(self, obj: Any, form: Any) -> None:
        given = {name: form.cleaned_data[name] for name in form.edited if name not in ("developer", "expires_at")}
        named = {name: given.pop(name).external_id for name in OWNERS if name in given}
        obj.pk = self.store(obj, named, given)
        self.set_expiry(obj, form)
        obj.refresh_from_db()
        obj._state.adding = False

    def update(self, obj: Any, form: Any) -> None:
        if "language" in form.edited and not obj.language:
            self.model.objects.filter(pk=obj.pk).update(language="")
        change = parse(OWNED_KINDS[obj.kind].change_type, form.for_the_api())
        records.update(obj.developer_id, obj.kind, getattr(obj, "public_id", obj.pk), change)
        self.set_expiry(obj, form)
