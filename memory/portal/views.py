from collections import defaultdict
from functools import cached_property
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Left
from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.generic import FormView, ListView, TemplateView

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import parse
from memory.contract.inputs.blocks import BlockKey, BlockSave
from memory.contract.inputs.reading import Forget, Search
from memory.models import Block, Doc, Entry, Memory, Session
from memory.models.kinds import OWNED_KINDS
from memory.portal import profile
from memory.portal.base import ROLES, PortalMixin
from memory.portal.forms import CorrectionForm, EraseForm
from memory.services import blocks, chats, forget, records, search
from memory.services.common import values

HITS = 25
LEAST_RELEVANCE = 0.1


class DocumentList(PortalMixin, ListView):
    """Lists the person's docs, but not mirrors, which the host shows and changes as its own rows."""

    template_name = "memory/portal/documents.html"

    def get_queryset(self) -> Any:
        docs = self.own(Doc).filter(source=None).defer("content").annotate(start=Left("content", 400))
        return docs.order_by("-created_at", "-pk")


class SearchResults(PortalMixin, TemplateView):
    template_name = "memory/portal/search.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        query = validation.clean_text(self.request.GET.get("q", "")).strip()[: settings().MAX_QUERY_CHARS]
        options = {"limit": HITS, "min_relevance": LEAST_RELEVANCE, "roles": ROLES, "refresh_ttl": False}
        request = parse(Search, {"query": query, "user": self.principal.user, **options})
        found = search.search_with_pks(self.developer_id, request) if query else []
        sessions = dict(Entry.objects.filter(pk__in=[pk for pk, hit in found]).values_list("pk", "session_id"))
        known = defaultdict(list)
        for line in (line for topic, lines in (profile.topics_of(self) if found else ()) for line in lines):
            known[line.pk].append(line)
        hits = [{"pk": pk, "hit": hit, "known": known[pk], "session": sessions.get(pk)} for pk, hit in found]
        # No search covers these two, so they are found by their very words.
        notes = self.own(Block).filter(content__icontains=query) if query else []
        removed = [
            (id, lines)
            for id, lines in profile.withdrawals_of(self)
            if query and any(query.casefold() in each["text"].casefold() for each in lines)
        ]
        return super().get_context_data(query=query, hits=hits, notes=notes, withdrawals=removed, **context)


class ConversationMixin(PortalMixin):
    def said(self) -> Any:
        return Entry.objects.visible(self.visibility).unexpired().filter(role__in=ROLES)

    def sessions(self) -> Any:
        return chats.sessions_of(self.visibility)

    @cached_property
    def session(self) -> Session:
        return get_object_or_404(self.sessions(), pk=self.kwargs["pk"])


class ConversationList(ConversationMixin, ListView):
    template_name = "memory/portal/conversations.html"

    def get_queryset(self) -> Any:
        said = Entry.objects.unexpired().filter(session=OuterRef("pk"), role__in=ROLES)
        opening = Subquery(said.order_by("position").values(start=Left("content", 200))[:1])
        return self.sessions().filter(Exists(said)).annotate(opening=opening).order_by("-updated_at", "-pk")


class Conversation(ConversationMixin, ListView):
    template_name = "memory/portal/conversation.html"
    paginate_by = 50

    def get_queryset(self) -> Any:
        return values.with_owner_names(self.said().filter(session=self.session).exclude(content="")).order_by(
            "position"
        )

    def get(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        """`at` opens the page that has the message with that position. By default it opens at its end."""
        if not request.GET:
            self.kwargs["page"] = "last"
        if (at := request.GET.get("at", "")).isdecimal() and len(at) < 10:
            before = self.get_queryset().filter(position__lte=int(at)).count()
            self.kwargs["page"] = max(before - 1, 0) // self.paginate_by + 1
        return super().get(request, *args, **kwargs)


class ChangeMixin(PortalMixin):
    def get_form(self, *args: Any) -> Any:
        if self.principal.read_only:
            raise PermissionDenied
        return super().get_form(*args)  # type: ignore[misc]

    def form_valid(self, form: Any) -> Any:
        try:
            return self.change(**form.cleaned_data)
        except (InvalidInput, Conflict) as error:
            form.add_error(None, error.reason)
            return self.form_invalid(form)  # type: ignore[attr-defined]

    def change(self, **fields: Any) -> HttpResponse:
        raise NotImplementedError


class DeleteMixin(PortalMixin):
    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        """A second press of the button finds nothing. Another person's row gets the same answer."""
        try:
            return super().dispatch(request, *args, **kwargs)
        except Http404:
            return self.done(_("That has been deleted already."), "memory_portal:index")


class RecordMixin(ChangeMixin):
    models: dict[str, Any] = {"memory": Memory, "message": Entry, "block": Block}

    @cached_property
    def row(self) -> Any:
        if self.kwargs["kind"] not in self.models:
            raise Http404
        rows = self.own(self.models[self.kwargs["kind"]])
        shown = {Doc: Q(source=None), Entry: Q(role__in=ROLES), Block: Q(read_only=False)}.get(rows.model, Q())
        return get_object_or_404(rows, shown, pk=self.kwargs["pk"])

    @property
    def block_key(self) -> BlockKey:
        return parse(BlockKey, {"scope": self.row.scope, "owner": self.principal.user, "key": self.row.key})

    @property
    def back(self) -> str:
        if self.row.kind == "message":
            return f"{reverse('memory_portal:conversation', args=[self.row.session_id])}?at={self.row.position}"
        return reverse("memory_portal:documents" if self.row.kind == "doc" else "memory_portal:index")


class Correct(RecordMixin, FormView):
    template_name = "memory/portal/correct.html"
    form_class = CorrectionForm

    def get_initial(self) -> dict[str, Any]:
        if getattr(self.row, "role", "user") != "user":
            raise Http404
        return {"content": self.row.content}

    def change(self, **fields: Any) -> HttpResponse:
        if self.row.kind == "block":
            blocks.save(self.developer_id, self.block_key, parse(BlockSave, fields))
        else:
            change = parse(OWNED_KINDS[self.row.kind].change_type, fields)
            records.update(self.developer_id, self.row.kind, values.public_id(self.row), change)
        return self.done(_("It has been corrected."), self.back)


class Delete(DeleteMixin, RecordMixin, FormView):
    template_name = "memory/portal/delete.html"
    form_class = Form
    models = {**RecordMixin.models, "doc": Doc}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(text=self.row.content, back=self.back, **context)

    def change(self, **fields: Any) -> HttpResponse:
        if self.row.kind == "block":
            blocks.delete(self.developer_id, self.block_key)
        else:
            records.delete(self.developer_id, self.row.kind, values.public_id(self.row))
        return self.done(_("It has been deleted."), self.back)


class DeleteConversation(DeleteMixin, ConversationMixin, ChangeMixin, FormView):
    """Deletes a conversation. If it is shared, only this person's part is deleted."""

    template_name = "memory/portal/delete_conversation.html"
    form_class = Form

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(conversation=self.session, **context)

    def change(self, **fields: Any) -> HttpResponse:
        if self.session.shared:
            records.delete_all(self.developer_id, self.own(Entry).filter(session=self.session))
        else:
            forget.forget_owner(self.session)
        return self.done(_("The conversation has been deleted."), "memory_portal:conversations")


class Erase(ChangeMixin, FormView):
    template_name = "memory/portal/erase.html"
    form_class = EraseForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(counts=forget.count(forget.plan(self.visibility)), **context)

    def change(self, **fields: Any) -> HttpResponse:
        forget.forget(self.developer_id, parse(Forget, {"user": self.principal.user}))
        return self.done(_("Everything has been erased."), "memory_portal:index")
