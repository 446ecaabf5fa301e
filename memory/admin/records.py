"""Memories, messages and docs."""

from typing import Any

from django.contrib import admin
from django.http import HttpResponseRedirect
from django.utils.text import Truncator

from memory.admin import access, filters, markup, playground, uploads
from memory.admin.base import OWNERS, TenantAdmin, paged
from memory.admin.expiring import ExpiringAdmin
from memory.inputs.reading import Search
from memory.models import Doc, Entry, Link, Memory, Passage
from memory.services import records, search

SHOWN = 50
TIMES: Any = ("Time", {"fields": ["occurred_at", "ttl", "expires_at"]})
OWNED: Any = ("Belongs to", {"fields": ["developer", *OWNERS]})


class RecordAdmin(ExpiringAdmin):
    fixed: tuple[str, ...] = OWNERS
    list_select_related = OWNERS
    list_filter = [*filters.by(*OWNERS), "occurred_at", filters.ExpiryFilter]

    @admin.display(description="text")
    def text(self, row: Any) -> str:
        return Truncator(row.content[:400]).chars(140) or "(no text)"


class MemoryAdmin(RecordAdmin):
    list_display = ["text", "user", "agent", "category", "key", "is_current", "occurred_at", "expires"]
    list_filter = [*RecordAdmin.list_filter, "memory_type", filters.CurrentFilter]
    fieldsets = [
        (None, {"fields": ["content", "seen", "memory_type", "category", "key", "metadata", "language"]}),
        OWNED,
        TIMES,
    ]
    fixed = (*OWNERS, "key")
    panel = "memory"

    @admin.display(description="current", boolean=True)
    def is_current(self, row: Memory) -> bool:
        return row.superseded_at is None

    def get_urls(self) -> list[Any]:
        ours = [
            self.route("playground/", self.playground_view),
            self.route("<pk>/restore/<int:version>/", self.restore_view),
        ]
        return ours + super().get_urls()

    def playground_view(self, request: Any) -> Any:
        return playground.view(self, request)

    def restore_view(self, request: Any, pk: str, version: int) -> HttpResponseRedirect:
        memory = self.row(request, pk, "change")
        records.restore(memory.developer_id, memory.public_id, version)
        self.log_change(request, memory, f"Restored version {version}.")
        self.message_user(request, f"Version {version} is now the newest.")
        return HttpResponseRedirect(self.url("change", pk))

    def panel_context(self, request: Any, row: Memory) -> dict[str, Any]:
        memories, links = access.visible(request, Memory), access.visible(request, Link)
        return {
            "revisions": markup.revisions(row),
            "successor": memories.filter(pk=row.superseded_by_id).first(),
            "predecessors": memories.filter(superseded_by=row)[:SHOWN],
            "sources": access.visible(request, Entry).filter(facts__memory=row).order_by("position")[:SHOWN],
            "links_out": links.filter(source=row, target__in=memories).select_related("target")[:SHOWN],
            "links_in": links.filter(target=row, source__in=memories).select_related("source")[:SHOWN],
            "similar": self._similar(row),
        }

    def _similar(self, row: Memory) -> list[tuple[Any, Any]]:
        owner = next(name for name in OWNERS if getattr(row, name))
        request = Search.model_construct(
            query=row.content[:2000],
            kinds=["memory"],
            limit=6,
            refresh_ttl=False,
            **{owner: getattr(row, owner).external_id},
        )
        return [(pk, hit) for pk, hit in search.search_with_keys(row.developer_id, request) if pk != row.pk][:5]


class EntryAdmin(RecordAdmin):
    list_display = ["text", "name", "role", "user", "session", "occurred_at", "expires"]
    list_filter = [*RecordAdmin.list_filter, "role"]
    fieldsets = [
        (None, {"fields": ["content", "seen", "role", "name", "external_id", "tool_calls", "metadata", "language"]}),
        OWNED,
        TIMES,
    ]

    def save_model(self, request: Any, obj: Entry, form: Any, change: bool) -> None:
        if "content" in form.changed_data:
            obj.parts = None  # they hold the old text
        super().save_model(request, obj, form, change)


class DocAdmin(RecordAdmin):
    list_display = ["heading", "user", "agent", "occurred_at", "expires"]
    fieldsets = [(None, {"fields": ["title", "content", "seen", "key", "metadata", "language"]}), OWNED, TIMES]
    panel = "doc"

    @admin.display(description="title")
    def heading(self, row: Doc) -> str:
        return str(row)

    def get_queryset(self, request: Any) -> Any:
        return super().get_queryset(request).defer("content")

    def get_urls(self) -> list[Any]:
        return [self.route("upload/", self.upload_view), *super().get_urls()]

    def tools(self, request: Any) -> list[tuple[str, str]]:
        return [("Upload a file", self.url("upload"))] if uploads.is_allowed(request) else []

    def upload_view(self, request: Any) -> Any:
        return uploads.view(self, request)

    def panel_context(self, request: Any, row: Doc) -> dict[str, Any]:
        passages = Passage.objects.filter(doc=row, search_index__state="live").order_by("chunk")
        return {"passages": paged(request, passages.values("chunk", "text", "retry_at", "error"), 20)}


class LinkAdmin(TenantAdmin):
    in_menu = False
    list_display = ["relation", "source", "target"]
    list_select_related = ["source", "target"]
    search_fields = ["=relation"]
    fixed = ("source", "target")


class RelationAdmin(TenantAdmin):
    in_menu = False
    list_display = ["relation", "head", "tail"]
    list_select_related = ["head", "tail"]
    list_filter = filters.by("session")
    search_fields = ["=relation"]
    fixed = ("session", "head", "tail")
