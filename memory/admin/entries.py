"""Messages, and the relations between them."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import display_for_value
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.html import format_html

from memory.admin import access, filters, labels, transcripts
from memory.admin.base import EdgeAdmin
from memory.admin.forms import TenantForm
from memory.admin.labels import OWNERS
from memory.admin.paging import paged
from memory.admin.records import OWNED, TIMES, RecordAdmin, RecordForm
from memory.contract.inputs.base import parse
from memory.contract.inputs.messages import NewMessages
from memory.models import Entry, Memory, Session
from memory.services import messages
from memory.services.common import cascades

BACK = "back"  # in the query string of a page that was opened from a transcript
EDITING = "An edit erases the old text, and a model's reasoning about it. Attachments and tool calls stay."


def facts_drawn_from(entry: Entry) -> Any:
    """The facts that came from this message alone, which are deleted when its text changes."""
    return cascades.facts_only_from(Entry.objects.filter(pk=entry.pk))


class EntryForm(RecordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "content" in self.fields and not self.is_adding:
            self.facts = facts_drawn_from(self.instance).count()
            loss = f" It deletes the facts that were drawn from this message alone: {self.facts:,}." * bool(self.facts)
            self.fields["content"].help_text = EDITING + loss

    def check(self, data: dict[str, Any]) -> None:
        super().check(data)
        if self.is_adding and not {"content", "tool_calls"} & {*self.edited}:
            self.add_error("content", "A message needs a text or tool calls.")
        if (
            "content" in self.edited
            and not self.is_adding
            and self.facts
            and not access.may(self.request, "delete", Memory)
        ):
            self.add_error("content", "This would delete the facts drawn from it, and you may not delete memories.")


class EntryAdmin(RecordAdmin):
    form = EntryForm
    list_display = ["text", "speaker", "said", "expires"]
    list_filter = [*RecordAdmin.list_filter, "role"]
    fieldsets = [
        (None, {"fields": ["content", "seen", "role", "name", "external_id", "tool_calls", "metadata", "language"]}),
        OWNED,
        TIMES,
    ]
    fixed = (*OWNERS, "role", "external_id", "tool_calls")
    id_fields = ("external_id",)
    panel = "message"

    @admin.display(description="speaker")
    def speaker(self, row: Entry) -> str:
        return labels.speaker(row.name, row.role, row.user, row.agent)

    @admin.display(description="in its conversation")
    def said(self, row: Entry) -> str:
        at = display_for_value(row.occurred_at, "")
        return format_html('<a href="{}">{}</a>', transcripts.url_of(self.admin_site.name, row.session_id, row.pk), at)

    def store(self, obj: Any, named: dict[str, str], given: dict[str, Any]) -> Any:
        return messages.add_messages(obj.developer_id, parse(NewMessages, {**named, "messages": [given]}))[0].id

    def panel_context(self, request: Any, row: Entry) -> dict[str, Any]:
        facts = access.visible(request, Memory).filter(pk__in=facts_drawn_from(row)).order_by("pk")
        return {"turn": transcripts.Turn(row), "facts": paged(request, facts, 20)}

    def get_preserved_filters(self, request: Any) -> str:
        """Keeps the way back to the transcript, since Django passes this query string on to the page's links."""
        return f"{BACK}=1" if BACK in request.GET else super().get_preserved_filters(request)

    def response_post_save_change(self, request: Any, obj: Entry) -> HttpResponseRedirect:
        return self._back(request, obj) or super().response_post_save_change(request, obj)

    def delete_model(self, request: Any, obj: Entry) -> None:
        super().delete_model(request, obj)
        request.memory_deleted = obj

    def response_delete(self, request: Any, obj_display: str, obj_id: Any) -> HttpResponse:
        response = super().response_delete(request, obj_display, obj_id)
        return self._back(request, request.memory_deleted) or response

    def _back(self, request: Any, entry: Entry) -> HttpResponseRedirect | None:
        if BACK not in request.GET or not access.may(request, "view", Session):
            return None
        said = (
            Entry.objects.unexpired()
            .filter(session_id=entry.session_id)
            .order_by("position")
            .values_list("pk", flat=True)
        )
        nearest = said.filter(position__gte=entry.position).first() or said.last()
        return HttpResponseRedirect(transcripts.url_of(self.admin_site.name, entry.session_id, nearest))


class RelationForm(TenantForm):
    def check(self, data: dict[str, Any]) -> None:
        for end in ("head", "tail"):
            if end in data and data[end].session_id != data["session"].pk:
                self.add_error(end, "That message is in another session.")


class RelationAdmin(EdgeAdmin):
    form = RelationForm
    joins = Entry
    list_display = ["relation", "head", "tail"]
    list_select_related = ["head", "tail"]
    list_filter = filters.by("session")
    fixed = ("session", "head", "tail")
