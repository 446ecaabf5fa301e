"""Users, agents and sessions. A user's page is all that is known of that person."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch

from memory.admin import access, filters
from memory.admin.base import TenantAdmin, paged
from memory.models import Block, Doc, Entry, File, Item, Memory, Participant, Session, Source, User
from memory.services import forget
from memory.services.transactions import writing
from memory.transfer import export

FACTS = 30
TIMELINE = 30
PERSONAL = (User, Memory, Entry, Session, Doc, Block, Item, File)


class OwnerAdmin(TenantAdmin):
    search_fields = ["external_id", "name"]
    list_filter = ["created_at"]
    readonly_fields = ["public_id"]

    def doomed(self, rows: Any) -> list[Any]:
        return [doomed for owner in rows for doomed in forget.plan_for(owner).values()]

    def delete_queryset(self, request: Any, queryset: Any) -> None:
        for owner in queryset:
            with writing(owner.developer_id):
                forget.erase(forget.plan_for(owner))


class UserAdmin(OwnerAdmin):
    list_display = ["external_id", "name", "created_at"]
    panel = "person"
    delete_confirmation_template = "admin/memory/forget.html"

    def get_urls(self) -> list[Any]:
        return [self.route("<pk>/export/", self.export_view), *super().get_urls()]

    def export_view(self, request: Any, pk: str) -> Any:
        access.require(request, "view", *PERSONAL)
        user = self.row(request, pk)
        return export.to_download(user.developer_id, user.external_id, as_csv=False)

    def panel_context(self, request: Any, row: User) -> dict[str, Any]:
        facts = access.visible(request, Memory).filter(user=row).order_by("-created_at", "-pk")
        return {
            "current": facts.current()[:FACTS],
            "superseded": facts.filter(superseded_at__isnull=False)[:FACTS],
            "timeline": paged(request, _Timeline(request, row), TIMELINE),
            "may_export": access.may(request, "view", *PERSONAL),
        }


class _Timeline:
    """A person's rows of every kind, in the order that they were stored, newest first."""

    def __init__(self, request: Any, user: User) -> None:
        joined = Participant.objects.filter(user=user).values("session_id")
        self.sources = [
            *(access.visible(request, model).filter(user=user) for model in (Memory, Session, Block)),
            access.visible(request, Session).filter(pk__in=joined, shared=True),
            access.visible(request, Doc).filter(user=user).defer("content"),
            access.visible(request, File).filter(user=user).defer("staged"),
            access.visible(request, Item).of(user.developer_id).of_user(user.external_id, user.pk).defer("value"),
        ]

    def __getitem__(self, page: slice) -> list[Any]:
        rows = [row for source in self.sources for row in source.order_by("-created_at", "-pk")[: page.stop]]
        return sorted(rows, key=lambda row: (row.created_at, row.pk), reverse=True)[page]


class AgentAdmin(OwnerAdmin):
    list_display = ["external_id", "name", "model", "created_at"]


class SessionAdmin(OwnerAdmin):
    list_display = ["external_id", "heading", "user", "shared", "updated_at"]
    list_select_related = ["user"]
    list_filter = [*filters.by("user"), "shared", "updated_at"]
    search_fields = ["external_id"]
    fixed = ("user",)
    panel = "transcript"

    @admin.display(description="title")
    def heading(self, row: Session) -> str:
        return str(row.metadata.get("title", ""))[:100]

    def panel_context(self, request: Any, row: Session) -> dict[str, Any]:
        facts = Source.objects.filter(memory__in=access.visible(request, Memory)).select_related("memory")
        said = access.visible(request, Entry).filter(session=row).select_related("user").order_by("position")
        return {
            "transcript": paged(request, said.prefetch_related(Prefetch("facts", facts)), 100),
            "participants": row.participants.select_related("user", "agent")[:50],
        }


class ParticipantAdmin(TenantAdmin):
    in_menu = False
    list_display = ["session", "user", "agent"]
    list_select_related = ["session", "user", "agent"]
    list_filter = filters.by("session", "user", "agent")
    search_fields = ["session__external_id"]
    fixed = ("session", "user", "agent")


class ProjectAdmin(TenantAdmin):
    in_menu = False
    list_display = ["canonical_name", "name", "created_at"]
    search_fields = ["canonical_name", "name"]
