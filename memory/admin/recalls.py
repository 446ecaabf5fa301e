"""What a reply was based on, and what has become of it since."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.utils.http import content_disposition_header

from memory.admin import access, labels
from memory.contract import statement_ids
from memory.contract.inputs.reading import Withdraw
from memory.models import Block, Doc, Entry, Memory, Passage, Recall
from memory.search.context.reasons import WHY_IN
from memory.services.common import lookup, values
from memory.services.prompts import recorded
from memory.services.withdrawals import hiding

QUOTED = (Entry, Memory, Doc, Block)
RECENT = 10
STATES = {
    "edited": "Edited since",
    "superseded": "Superseded since",
    "expired": "Expired since",
    "withdrawn": "Withdrawn since",
    "deleted": "Deleted since",
}


class CaseForm(forms.Form):
    """A case for `memoryctl eval`."""

    asked = forms.JSONField(widget=forms.HiddenInput)
    must = forms.CharField(label="The context must have", required=False, widget=forms.Textarea({"rows": 2}))
    must_not = forms.CharField(label="It must not have", required=False, widget=forms.Textarea({"rows": 2}))


def case_file(request: Any) -> HttpResponse:
    if not (form := CaseForm(request.POST)).is_valid() or not isinstance(asked := form.cleaned_data["asked"], dict):
        raise Http404
    texts = {
        name: [line.strip() for line in form.cleaned_data[name].splitlines() if line.strip()]
        for name in ("must", "must_not")
    }
    headers = {"Content-Disposition": content_disposition_header(True, "case.jsonl")}
    return HttpResponse(json.dumps(asked | texts) + "\n", "application/jsonl", headers=headers)


def visible(request: Any, developer_id: UUID) -> Any:
    """A recall quotes records of every kind, so it takes the permission to view them all."""
    rows = access.limited(request, recorded.kept(developer_id))
    return rows if access.may(request, "view", *QUOTED) else rows.none()


def behind(request: Any, entries: list[Entry]) -> dict[UUID, Recall]:
    """For each of the assistant's messages among these, the recall of the turn that it replies to."""
    if not entries:
        return {}
    before = Entry.objects.filter(session=entries[0].session_id, role="user", position__lt=entries[0].position)
    said = [*before.order_by("-position")[:1], *entries]
    made = visible(request, entries[0].developer_id).filter(entry__in=said).exclude(turn__startswith="before")
    by_turn, found, last = {recall.entry_id: recall for recall in made.order_by("pk")}, {}, None
    for entry in said:
        last = by_turn.get(entry.pk) if entry.role == "user" else last
        if entry.role == "assistant" and last:
            found[entry.pk] = last
    return found


def that_quote(request: Any, record: Any) -> list[Recall]:
    recent = visible(request, record.developer_id).filter(records__contains=[record.pk]).select_related("entry")
    return list(recent.order_by("-pk")[:RECENT])


def page(model_admin: Any, request: Any, session: Any, id: str) -> Any:
    rows = visible(request, session.developer_id).filter(session=session)
    if not (recall := rows.filter(pk=lookup.as_uuid(id)).first()):
        raise Http404
    if request.method == "POST":
        return _withdraw(model_admin, request, recall)
    said = access.visible(request, Entry).filter(session=session).order_by("position")
    asked = said.filter(pk=recall.entry_id).first()
    case = {name: owner.external_id for name in ("user", "agent") if (owner := getattr(recall, name))}
    case |= {"query": asked.words() if asked else "", "exclude_session": session.external_id}
    return model_admin.page(
        request,
        "recall",
        "What the assistant was given",
        subtitle=labels.label(request, session),
        recall=recall,
        asked=asked,
        reply=asked and said.filter(position__gt=asked.position, role="assistant").exclude(content="").first(),
        lines=_lines(request, recall),
        earlier=[line for each in rows.filter(pk__in=recall.earlier).order_by("pk") for line in _lines(request, each)],
        case=CaseForm(initial={"asked": case}, label_suffix=""),
    )


def _lines(request: Any, recall: Recall) -> list[dict[str, Any]]:
    found = []
    for stored, line in zip(recall.lines, recorded.info(recall).lines, strict=True):
        record = access.visible(request, recorded.MODELS[line.kind]).filter(pk=line.id).first()
        may_change = record and access.may(request, "change", type(record))
        is_a_persons = line.kind in ("message", "memory") and record and record.user_id
        found.append(
            {
                "line": line,
                "record": record,
                "why": WHY_IN.get(stored["reason"]),
                "state": STATES.get(line.state),
                "may_change": may_change,
                "to_withdraw": may_change and is_a_persons and line.state == "unchanged" and _id_of(record, stored),
            }
        )
    return found


def _id_of(record: Any, stored: dict[str, Any]) -> str:
    """Of the statement that a line is, or else of its record."""
    stated = Passage.objects.filter(entry=record.pk, kind="statement", chunk=stored["part"]).first()
    return statement_ids.of(record.pk, stated.text) if stated else values.public_id(record)


def _withdraw(model_admin: Any, request: Any, recall: Recall) -> HttpResponseRedirect:
    all_of_them = [recall, *Recall.objects.filter(pk__in=recall.earlier)]
    offered = {each["to_withdraw"]: each["record"] for one in all_of_them for each in _lines(request, one)}
    if record := offered.get(id := request.POST.get("id", "")):
        hiding.withdraw(recall.developer_id, Withdraw.model_construct(user=record.user.external_id, ids=[id]))
        model_admin.log_change(request, record, "Withdrawn.")
        model_admin.message_user(request, "It is withdrawn. The person's page can undo that.")
    return HttpResponseRedirect(request.path)
