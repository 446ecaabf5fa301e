"""Users, agents and sessions. A user's page is all that is known of that person, and an agent's all that it has."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef, Value
from django.db.models.functions import Now
from django.http import HttpResponseRedirect
from django.urls import reverse
from django.utils.text import Truncator

from memory.admin import access, filters, labels, recalls, transcripts, uploads
from memory.admin.base import TenantAdmin
from memory.admin.paging import Paged, paged
from memory.contract.inputs.directory import AgentFields, SessionFields, UserFields
from memory.contract.inputs.reading import Withdrawals
from memory.contract.principal import Principal, acting_as
from memory.models import Agent, Block, Doc, Entry, File, Item, Memory, Participant, Session, Task, Tool, User
from memory.services import forget
from memory.services.context import profile
from memory.services.withdrawals import hiding
from memory.transfer import export

FACTS = 30
TIMELINE = 30
OF_AN_AGENT = 15
PERSONAL = (User, Memory, Entry, Session, Doc, Block, Item, File)
LARGE_FIELDS = {Doc: ["content"], File: ["staged"], Item: ["value"]}


def listed(request: Any, model: Any) -> Any:
    """The rows that this member of staff may see, newest first, without the large fields that no list shows."""
    return access.visible(request, model).defer(*LARGE_FIELDS.get(model, ())).order_by("-created_at", "-pk")


class OwnerAdmin(TenantAdmin):
    search_fields = ["external_id", "name", "=public_id"]
    list_filter = ["created_at"]
    readonly_fields = ["public_id"]

    def to_delete(self, rows: Any) -> list[Any]:
        return [to_delete for owner in rows for to_delete in forget.plan_for(owner).values()]

    def erase(self, rows: Any) -> None:
        for owner in rows:
            forget.forget_owner(owner)

    def panel_context(self, request: Any, row: Any) -> dict[str, Any]:
        developer = f" of {row.developer}" if access.has_several_developers(request) else ""
        subtitle = f"The {self.opts.verbose_name} “{row.external_id}”{developer}"
        return {"title": row.name or row.external_id, "subtitle": subtitle, "may_upload": uploads.is_allowed(request)}


class UserAdmin(OwnerAdmin):
    list_display = ["external_id", "name", "created_at"]
    api_input = UserFields
    panel = "person"

    def get_urls(self) -> list[Any]:
        return [
            self.route("<pk>/export/", self.export_view),
            self.route("<pk>/undo/<id>/", self.undo_view),
            *super().get_urls(),
        ]

    def export_view(self, request: Any, pk: str) -> Any:
        access.require(request, "view", *PERSONAL)
        user = self.row(request, pk)
        return export.to_download(user.developer_id, user.external_id, as_csv=False)

    def undo_view(self, request: Any, pk: str, id: str) -> Any:
        access.require(request, "change", Memory, Entry)
        user = self.row(request, pk, "change")
        with acting_as(Principal(user=user.external_id)):
            hiding.undo(user.developer_id, id)
        self.log_change(request, user, "Undid a withdrawal.")
        self.message_user(request, "It can be recalled again.")
        return HttpResponseRedirect(self.url("change", pk))

    def delete_warnings(self, request: Any, rows: Any) -> list[str]:
        shares = Participant.objects.filter(user__in=rows, session__shared=True).exists()
        return ["In a shared session, the other people's messages stay."] if shares else []

    def panel_context(self, request: Any, row: User) -> dict[str, Any]:
        facts, person = listed(request, Memory).filter(user=row), Withdrawals.model_construct(user=row.external_id)
        may_view_profile = access.may(request, "view", Memory, Entry)
        saved, said = (
            Exists(model._default_manager.filter(user=row, agent=OuterRef("pk"))) for model in (Memory, Entry)
        )
        return super().panel_context(request, row) | {
            "accounts": self._accounts(request, row),
            "current": paged(request, facts.current(), FACTS, "current"),
            "superseded": paged(request, facts.filter(superseded_at__lte=Now()), FACTS, "superseded"),
            "timeline": _timeline(request, row),
            "may_view_facts": access.may(request, "view", Memory),
            "agents": access.visible(request, Agent).filter(saved | said)[:OF_AN_AGENT],
            "profile": profile.by_topic(row.developer_id, row.external_id) if may_view_profile else None,
            "withdrawn": hiding.listing(row.developer_id, person)[:FACTS] if may_view_profile else [],
            "may_undo": access.may(request, "change", User, Memory, Entry),
            "may_export": access.may(request, "view", *PERSONAL),
        }

    def _accounts(self, request: Any, row: User) -> list[tuple[Any, str]]:
        """The host's accounts that this person is linked to, with their pages, if this member of staff may see them."""
        model = get_user_model()
        if not (
            self.admin_site.is_registered(model)
            and (ids := list(row.account_links.values_list("account_id", flat=True)))
        ):
            return []
        theirs, page = (
            self.admin_site.get_model_admin(model),
            f"admin:{model._meta.app_label}_{model._meta.model_name}_change",
        )
        return [
            (account, reverse(page, args=[quote(account.pk)], current_app=self.admin_site.name))
            for account in theirs.get_queryset(request).filter(pk__in=ids)
            if theirs.has_view_or_change_permission(request, account)
        ]


def _timeline(request: Any, user: User) -> Paged:
    """A person's rows of every kind, in the order that they were stored, newest first."""
    joined = Participant.objects.filter(user=user).values("session_id")
    sources = [
        *(listed(request, model).filter(user=user) for model in (Memory, Session, Block, Doc, File)),
        listed(request, Session).filter(pk__in=joined, shared=True),
        listed(request, Item).for_developer(user.developer_id).of_user(user.external_id, user.pk),
    ]
    first, *rest = (rows.order_by().values_list("created_at", "id", Value(n)) for n, rows in enumerate(sources))
    timeline = paged(request, first.union(*rest, all=True).order_by("-created_at", "-id"), TIMELINE)
    shown = list(timeline.page)
    loaded = {n: sources[n].in_bulk([pk for _, pk, of in shown if of == n]) for n in {n for _, _, n in shown}}
    timeline.page.object_list = [loaded[n][pk] for _, pk, n in shown if pk in loaded[n]]
    return timeline


class AgentAdmin(OwnerAdmin):
    list_display = ["external_id", "name", "model", "created_at"]
    api_input = AgentFields
    panel = "agent"

    def panel_context(self, request: Any, row: Agent) -> dict[str, Any]:
        """Its own docs and memories, which all its users see. What it knows of one person is on their page."""
        sections = []
        for model in (Doc, Memory, Block, Tool, Task):
            if access.may(request, "view", model):
                rows = listed(request, model).filter(agent=row)
                rows = rows.filter(user=None, session=None) if model in (Doc, Memory) else rows
                rows = rows.current() if model is Memory else rows
                rows = labels.with_names(rows) if model is Task else rows
                may_add = model is not Task and access.may(request, "add", model)
                sections.append((model._meta, paged(request, rows, OF_AN_AGENT, model.__name__.lower()), may_add))
        return super().panel_context(request, row) | {"sections": sections}


class SessionAdmin(OwnerAdmin):
    list_display = ["external_id", "heading", "shared", "updated_at"]
    list_filter = [filters.SessionsByUser, "shared", "updated_at"]
    search_fields = ["external_id", "=public_id", "user__external_id", "metadata__title"]
    api_input = SessionFields
    fixed = ("user",)
    panel = "transcript"

    def get_urls(self) -> list[Any]:
        return [
            self.route("case/", self.case_view),
            self.route("<pk>/recall/<id>/", self.recall_view),
            *super().get_urls(),
        ]

    def recall_view(self, request: Any, pk: str, id: str) -> Any:
        return recalls.page(self, request, self.row(request, pk), id)

    def case_view(self, request: Any) -> Any:
        return recalls.case_file(request)

    @admin.display(description="title")
    def heading(self, row: Session) -> str:
        return Truncator(str(row.metadata.get("title", ""))).chars(100)

    def panel_context(self, request: Any, row: Session) -> dict[str, Any]:
        return {"subtitle": labels.label(request, row), **transcripts.context(request, row)}


class ParticipantAdmin(TenantAdmin):
    in_menu = False
    list_display = ["__str__"]
    list_filter = filters.by("session", "user", "agent")
    search_fields = ["session__external_id"]
    fixed = ("session", "user", "agent")

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        sharing = "They can recall all that was said in the session. Someone's own session becomes shared, for good."
        return super().get_form(request, obj, change, help_texts={"user": sharing}, **kwargs)

    def response_add(self, request: Any, obj: Participant, post_url_continue: Any = None) -> Any:
        # `obj.session` was loaded before the save, so it still names the user who had it alone.
        if obj.user and obj.session.user not in (None, obj.user):
            shared = f"That session was {obj.session.user}’s own. It is now shared with {obj.user}."
            self.message_user(request, shared, messages.WARNING)
        return super().response_add(request, obj, post_url_continue)
