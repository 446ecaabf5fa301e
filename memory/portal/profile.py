"""The pages on which a person sees what the assistant knows, and changes it in one step."""

from itertools import groupby
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.generic import ListView, TemplateView, View

from memory.contract import statement_ids
from memory.contract.errors import Conflict, InvalidInput, NotFound
from memory.contract.inputs.base import parse
from memory.contract.inputs.reading import Withdraw, Withdrawals
from memory.contract.inputs.records import MemoryChange, NewMemory
from memory.models import Block, Memory
from memory.portal.base import PortalMixin
from memory.portal.forms import CorrectionForm
from memory.services import confinement, memories, records
from memory.services.context import profile
from memory.services.withdrawals import hiding, statements

TOPICS = {
    "instructions": gettext_lazy("How to answer you"),
    "identity": gettext_lazy("About you"),
    "health": gettext_lazy("Health"),
    "food": gettext_lazy("Food"),
    "family": gettext_lazy("Family"),
    "pets": gettext_lazy("Pets"),
    "home": gettext_lazy("Home"),
    "location": gettext_lazy("Where you are"),
    "work": gettext_lazy("Work"),
    "education": gettext_lazy("Education"),
    "money": gettext_lazy("Money"),
    "schedule": gettext_lazy("Schedule"),
    "travel": gettext_lazy("Travel"),
    "transport": gettext_lazy("Transport"),
    "fitness": gettext_lazy("Fitness"),
    "sports": gettext_lazy("Sports"),
    "hobbies": gettext_lazy("Hobbies"),
    "media": gettext_lazy("Media"),
    "style": gettext_lazy("Style"),
    "shopping": gettext_lazy("Shopping"),
    "tech": gettext_lazy("Tech"),
    "beliefs": gettext_lazy("Beliefs"),
}


def topics_of(view: PortalMixin) -> list[tuple[Any, list[profile.Known]]]:
    return [
        (TOPICS[topic], lines) for topic, lines in profile.by_topic(view.developer_id, view.principal.user_id).items()
    ]


def withdrawals_of(view: PortalMixin) -> list[tuple[str, list[Any]]]:
    found = hiding.listing(view.developer_id, Withdrawals.model_construct(user=str(view.principal.user_id)))
    pks = dict(view.own(Memory).filter(withdrawal__isnull=False).values_list("public_id", "pk"))
    lines = [vars(each) | {"pk": pks.get(each.id) if each.kind == "memory" else each.id} for each in found]
    return [(id, list(group)) for id, group in groupby(lines, lambda line: line["withdrawal"])]


class Profile(PortalMixin, ListView):
    """The list is of the facts that were replaced, since we still hold them."""

    template_name = "memory/portal/profile.html"

    def get_queryset(self) -> Any:
        is_current = Exists(Memory.objects.filter(pk=OuterRef("pk")).current())
        return self.own(Memory).filter(~is_current, withdrawal=None).order_by("-occurred_at", "-pk")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        shared = self.own(Memory).current().filter(user=None).order_by("-pk")
        notes = self.own(Block).order_by("key")
        return super().get_context_data(topics=topics_of(self), shared=shared, notes=notes, **context)


class Withdrawn(PortalMixin, TemplateView):
    template_name = "memory/portal/withdrawn.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(withdrawals=withdrawals_of(self), **context)


class Change(PortalMixin, View):
    """Takes the `id` of a statement, a fact or a withdrawal, and `content` where there is a text."""

    def post(self, request: Any, action: str) -> HttpResponse:
        if self.principal.read_only:
            raise PermissionDenied
        try:
            messages.success(request, getattr(self, f"_{action}")(request.POST.get("id", "")), fail_silently=True)
        except NotFound:
            messages.info(request, _("That has been changed or removed already."), fail_silently=True)
        except (InvalidInput, Conflict) as error:
            messages.error(request, _("Nothing was saved: %s") % error.reason, fail_silently=True)
        return redirect("memory_portal:withdrawn" if action == "undo" else "memory_portal:index")

    @property
    def _text(self) -> str:
        if not (form := CorrectionForm(self.request.POST)).is_valid():
            raise InvalidInput(str(form.errors["content"][0]))
        return form.cleaned_data["content"]

    def _add(self, id: str) -> str:
        memories.remember(
            self.developer_id, [confinement.parse(NewMemory, {"content": self._text, "user": self.principal.user})]
        )
        return _("It will be remembered.")

    def _correct(self, id: str) -> str:
        if statement_ids.message_of(id):
            statements.correct(self.developer_id, str(self.principal.user_id), id, self._text)
        else:
            records.update(self.developer_id, "memory", id, parse(MemoryChange, {"content": self._text}))
        return _("It has been corrected.")

    def _pin(self, id: str) -> str:
        if statement_ids.message_of(id):
            statements.pin(self.developer_id, str(self.principal.user_id), id)
        else:
            records.update(self.developer_id, "memory", id, parse(MemoryChange, {"pinned": True}))
        return _("The assistant will always be told this.")

    def _unpin(self, id: str) -> str:
        records.update(self.developer_id, "memory", id, parse(MemoryChange, {"pinned": False}))
        return _("The assistant will be told this when it matters.")

    def _remove(self, id: str) -> str:
        hiding.withdraw(self.developer_id, parse(Withdraw, {"user": self.principal.user, "ids": [id]}))
        return _("The assistant will no longer be told this. You can undo that under “Removed”.")

    def _undo(self, id: str) -> str:
        hiding.undo(self.developer_id, id)
        return _("It is remembered again.")
