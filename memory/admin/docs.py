from typing import Any

from django.contrib import admin
from django.utils.text import Truncator

from memory.admin import uploads
from memory.admin.labels import OWNERS
from memory.admin.paging import paged
from memory.admin.records import OWNED, TIMES, RecordAdmin, RecordForm
from memory.contract.inputs.base import parse
from memory.contract.inputs.records import NewDoc
from memory.models import Doc, Passage
from memory.services import docs

PASSAGES = 20


class DocForm(RecordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "content" in self.fields and (lengths := self.instance.snippet_lengths):
            joining = f"It was stored as {len(lengths):,} snippets. An edit of the text joins them into one."
            self.fields["content"].help_text = joining


class DocAdmin(RecordAdmin):
    form = DocForm
    list_display = ["heading", "occurred_at", "expires"]
    fieldsets = [(None, {"fields": ["title", "content", "seen", "key", "metadata", "language"]}), OWNED, TIMES]
    fixed = (*OWNERS, "key")
    id_fields = ("key",)
    panel = "doc"

    @admin.display(description="title")
    def heading(self, row: Doc) -> str:
        return Truncator(row.title[:400]).chars(140)

    def get_queryset(self, request: Any) -> Any:
        return super().get_queryset(request).defer("content")

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        """A doc that mirrors a host's row cannot be edited here, since it follows that row."""
        return not (obj and obj.source) and super().has_change_permission(request, obj)

    def store(self, obj: Any, named: dict[str, str], given: dict[str, Any]) -> Any:
        return docs.add(obj.developer_id, parse(NewDoc, named | given)).pk

    def get_urls(self) -> list[Any]:
        return [self.route("upload/", self.upload_view), *super().get_urls()]

    def tools(self, request: Any) -> list[tuple[str, str]]:
        return [("Upload a file", self.url("upload"))] if uploads.is_allowed(request) else []

    def upload_view(self, request: Any) -> Any:
        return uploads.view(self, request)

    def panel_context(self, request: Any, row: Doc) -> dict[str, Any]:
        passages = Passage.objects.filter(doc=row, search_index__state="live").order_by("chunk")
        return {"passages": paged(request, passages.values("chunk", "text", "retry_at", "error"), PASSAGES)}
