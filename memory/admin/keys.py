"""API keys."""

import json
import shlex
from typing import Any

from django.contrib import admin
from django.http import HttpResponse

from memory.admin import filters, logs
from memory.admin.base import TenantAdmin
from memory.admin.deleting import Selection
from memory.admin.forms import ExpiringForm
from memory.admin.views import api_url
from memory.contract.inputs.directory import KeyFields
from memory.models import ApiKey
from memory.services import keys

REVOKED = "Revoked."


class ApiKeyForm(ExpiringForm):
    def for_the_api(self) -> dict[str, Any]:
        """Adds the key's user and agents even if they were not edited, since the API checks the rights against them."""
        user = self.cleaned_data.get("user") or self.instance.user
        granted = {"user": user.external_id, "agents": self.cleaned_data.get("agents", [])} if user else {}
        return super().for_the_api() | granted


class ApiKeyAdmin(TenantAdmin):
    form = ApiKeyForm
    api_input = KeyFields
    list_display = ["__str__", "state", "read_only", "last_used_at", "expires_at"]
    list_filter = [*filters.by("user"), "read_only", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix"]
    fixed = ("user",)
    readonly_fields = ["prefix", "last_used_at"]
    actions = ["revoke"]
    panel = "key"
    added_already = "This key was made already. Its secret cannot be shown again; if you missed it, revoke the key."

    @admin.display(description="state")
    def state(self, row: ApiKey) -> str:
        key = row.within_its_makers()
        if key.is_live and not row.developer.active:
            return "Its developer is inactive"
        return "Live" if key.is_live else "Revoked" if key.revoked_at else "Expired"

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return not (obj and obj.revoked_at) and super().has_change_permission(request, obj)

    def panel_context(self, request: Any, row: ApiKey) -> dict[str, Any]:
        return {"state": self.state(row), "revocation": logs.latest(row, REVOKED)}

    def create(self, obj: ApiKey, form: Any) -> None:
        form.request.memory_secret = keys.issue(obj)

    def response_add(self, request: Any, obj: ApiKey, post_url_continue: Any = None) -> HttpResponse:
        """Shows the new key on a page of its own, since a message would put it in a cookie or a session."""
        secret, body = request.memory_secret, json.dumps({"query": "hello", "user": obj.user_name or "ana"})
        curl = shlex.join(["curl", api_url(request, "search"), "-H", f"Authorization: Bearer {secret}", "-d", body])
        return self.page(request, "new_key", "Your new API key", secret=secret, curl=curl)

    @admin.action(description="Revoke", permissions=["change"])
    def revoke(self, request: Any, rows: Any) -> HttpResponse | None:
        if not request.POST.get("post"):
            warning = "They stop working at once, and so do the keys that they made. It cannot be undone."
            return self.page(request, "confirm", "Revoke these keys?", selection=Selection.of(request, rows, [warning]))
        revoked = keys.revoke(rows)
        logs.log(request, ApiKey, revoked, REVOKED)
        self.message_user(request, f"Revoked {len(revoked):,}.")
        return None
