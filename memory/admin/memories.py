"""Memories, and the links between them."""

from typing import Any

from django.contrib import admin
from django.db.models import BooleanField, ExpressionWrapper
from django.http import HttpResponseRedirect

from memory.admin import access, filters, labels, markup, playground
from memory.admin.base import EdgeAdmin
from memory.admin.labels import OWNERS
from memory.admin.paging import paged
from memory.admin.records import OWNED, TIMES, RecordAdmin
from memory.contract.errors import Conflict
from memory.contract.inputs.base import parse
from memory.contract.inputs.reading import Search
from memory.contract.inputs.records import LinkTo, NewMemory, Restore
from memory.models import Entry, Link, Memory
from memory.models.validity import in_force
from memory.services import links, memories, records, search, supersession

SHOWN = 20
SIMILAR = 5


class MemoryAdmin(RecordAdmin):
    list_display = ["text", "key", "is_current", "occurred_at", "expires"]
    list_filter = [*RecordAdmin.list_filter, "memory_type", filters.CurrentFilter]
    fieldsets = [
        (None, {"fields": ["content", "seen", "memory_type", "category", "key", "pinned", "metadata", "language"]}),
        OWNED,
        TIMES,
    ]
    fixed = (*OWNERS, "key")
    id_fields = ("public_id", "key")
    panel = "memory"

    def get_queryset(self, request: Any) -> Any:
        return super().get_queryset(request).annotate(holds=ExpressionWrapper(in_force(Memory), BooleanField()))

    def get_fieldsets(self, request: Any, obj: Any = None) -> Any:
        shared = [("Shared", {"fields": ["added_by"]})] if obj and obj.added_by_id else []
        return [*super().get_fieldsets(request, obj), *shared]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return [*super().get_readonly_fields(request, obj), "added_by"]

    @admin.display(description="current", boolean=True)
    def is_current(self, row: Any) -> bool:
        return row.holds and not row.withdrawal

    def store(self, obj: Any, named: dict[str, str], given: dict[str, Any]) -> Any:
        new, theirs = parse(NewMemory, named | given), {name: getattr(obj, name) for name in OWNERS}
        alike = Memory.objects.unexpired().current().filter(**theirs, content=new.content)
        known = set(alike.values_list("public_id", flat=True))
        [record] = memories.remember(obj.developer_id, [new])
        if record.id in known:  # a repeat gives the old row, whose expiry this form would then overwrite
            raise Conflict("this is remembered already; to change it, open that memory", field="content")
        return Memory.objects.for_developer(obj.developer_id).get(public_id=record.id).pk

    def delete_warnings(self, request: Any, rows: Any) -> list[str]:
        stranded = Memory.objects.unexpired().filter(superseded_by__in=rows).exclude(pk__in=rows).count()
        warning = (
            f"Earlier memories that this superseded stay superseded: {stranded:,}. "
            "To bring one back, open it from its owner's page and choose “Make current”."
        )
        return [warning] if stranded else []

    def get_urls(self) -> list[Any]:
        ours = [
            self.route("playground/", self.playground_view),
            self.route("picker/", self.picker_view),
            self.route("<pk>/restore/<int:version>/", self.restore_view),
            self.route("<pk>/make-current/", self.make_current_view),
        ]
        return ours + super().get_urls()

    def playground_view(self, request: Any) -> Any:
        return playground.view(self, request)

    def picker_view(self, request: Any) -> Any:
        return labels.PickerView.as_view(admin_site=self.admin_site)(request)

    def restore_view(self, request: Any, pk: str, version: int) -> HttpResponseRedirect:
        memory = self.row(request, pk, "change")
        records.restore(memory.developer_id, memory.public_id, Restore(version=version))
        self.log_change(request, memory, f"Restored version {version}.")
        self.message_user(request, f"Version {version} is now the newest.")
        return HttpResponseRedirect(self.url("change", pk))

    def make_current_view(self, request: Any, pk: str) -> HttpResponseRedirect:
        memory = self.row(request, pk, "change")
        current = memories.make_current(memory.developer_id, memory.pk)
        self.log_change(request, memory, "Made current.")
        as_a_copy = "It is current again, as this copy dated now. The memories before it are kept as history."
        self.message_user(request, "It is current again." if current == memory.pk else as_a_copy)
        return HttpResponseRedirect(self.url("change", current))

    def panel_context(self, request: Any, row: Memory) -> dict[str, Any]:
        visible, edges = access.visible(request, Memory), access.visible(request, Link).order_by("pk")
        lists = {
            "predecessors": visible.filter(superseded_by=row).order_by("pk"),
            "sources": access.visible(request, Entry).filter(facts__memory=row).order_by("position"),
            "links_out": edges.filter(source=row, target__in=visible).select_related("target"),
            "links_in": edges.filter(target=row, source__in=visible).select_related("source"),
        }
        return {
            **markup.history(request, row),
            **{name: paged(request, rows, SHOWN, name) for name, rows in lists.items()},
            "has_ended": supersession.has_ended(row),
            "successor": visible.filter(pk=row.superseded_by_id).first(),
            "similar": self._similar(row),
        }

    def _similar(self, row: Memory) -> list[tuple[Any, Any]]:
        owner = next(name for name in OWNERS if getattr(row, name))
        request = Search.model_construct(
            query=row.content[:2000],
            kinds=["memory"],
            limit=SIMILAR + 1,
            refresh_ttl=False,
            **{owner: getattr(row, owner).external_id},
        )
        return [(pk, hit) for pk, hit in search.search_with_pks(row.developer_id, request) if pk != row.pk][:SIMILAR]


class LinkAdmin(EdgeAdmin):
    joins = Memory
    list_display = ["relation", "source", "target"]
    list_select_related = ["source", "target"]
    fixed = ("source", "target")

    def create(self, obj: Link, form: Any) -> None:
        to = parse(LinkTo, {"target": obj.target.public_id, "relation": obj.relation})
        links.link(obj.developer_id, obj.source.public_id, to)
        obj.pk = Link.objects.get(source=obj.source, target=obj.target, relation=obj.relation).pk
