"""Records a chat's context as a recall, and shows a recall with what has become of its lines."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, Subquery
from django.db.models.functions import Coalesce, Now

from memory.contract import principal
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.reading import ContextRequest, RecallListing
from memory.models import Block, Doc, Entry, Item, Memory, Recall
from memory.models.visibility import Visibility
from memory.search.context import rendering
from memory.services import owners
from memory.services.common import lookup, paging, values
from memory.services.common.transactions import write
from memory.services.context import builder
from memory.services.prompts import recalls
from memory.text import tokens
from memory.types import Context, Json, Page, RecallInfo, RecallLine

MODELS: dict[str, Any] = {"message": Entry, "memory": Memory, "doc": Doc, "item": Item, "block": Block}


def context(developer_id: UUID, request: ContextRequest) -> Context:
    found = builder.explain(developer_id, request, None)
    is_recorded = request.for_session and not principal.current().read_only
    if not (is_recorded or request.only_new):
        return found.context
    lines, sources = recalls.lines_of(developer_id, found, request.user)
    made = found.context
    if request.only_new:
        given = _given_before(developer_id, request)
        lines = [line for line in lines if recalls.identity(line) not in given]
        rows = [recalls.row_of(line, recalls.text_of(line["sources"], sources)) for line in lines]
        text = rendering.render(list(filter(None, rows)), builder.today_of(request))
        made = replace(made, text=text, tokens=tokens.count(text))
    return replace(made, id=_record(developer_id, request, lines)) if is_recorded else made


def _given_before(developer_id: UUID, request: ContextRequest) -> set[tuple[Any, ...]]:
    """Since the chat's history was last replaced, as by a compaction."""
    chat = Visibility(developer_id, request.user, session=request.for_session).owned_by_all()
    start = Entry.objects.filter(chat, starts_history=True).order_by("-position").values("position")[:1]
    given = Recall.objects.filter(chat, entry__position__gte=Coalesce(Subquery(start), 0))
    return {recalls.identity(line) for lines in given.values_list("lines", flat=True) for line in lines}


@write
def _record(developer_id: UUID, request: ContextRequest, lines: list[Json]) -> str | None:
    """A chat that has no message of the user's has no turn to record it for."""
    said = Entry.objects.filter(Visibility(developer_id, request.user, session=request.for_session).owned_by_all())
    entry = said.filter(role="user").order_by("-position").select_for_update(no_key=True, of=["self"]).first()
    if entry is None:
        return None
    ids = owners.resolve_one(developer_id, (request.user, request.agent, request.for_session))._asdict()
    expires_at = datetime.now(UTC) + settings().RECALL_TTL
    recall = recalls.new(
        developer_id, lines, **ids, entry=entry, today=builder.today_of(request), expires_at=expires_at
    )
    Recall.objects.bulk_create([recall])
    return str(recall.pk)


def kept(developer_id: UUID) -> Any:
    rows = Recall.objects.for_developer(developer_id).filter(Q(expires_at=None) | Q(expires_at__gt=Now()))
    user = principal.current().user_id
    return (rows.filter(user__external_id=user) if user else rows).select_related("user", "agent", "session")


def get(developer_id: UUID, id: Any) -> RecallInfo:
    return info(lookup.one(lookup.by_id(kept(developer_id), id), id))


def listing(developer_id: UUID, request: RecallListing) -> Page[RecallInfo]:
    if not (request.user or request.session):
        raise InvalidInput("name a user or a session", field="user")
    whose = Visibility(developer_id, request.user, request.agent, request.session).owned_by_all()
    return paging.page(kept(developer_id).filter(whose), request, info)


def info(recall: Any) -> RecallInfo:
    agent = recall.agent and recall.agent.external_id
    shown = [line for line in recall.lines if principal.current().may_read(agent) or not line["is_the_agents"]]
    sources = recalls.load(recall.developer_id, recalls.keys_in([recall]))
    found = [_line(line, sources) for line in shown]
    return values.value(
        RecallInfo,
        recall,
        user=recall.user and recall.user.external_id,
        agent=agent,
        session=recall.session.external_id,
        message_id=recall.entry_id and str(recall.entry_id),
        text=rendering.render([row for _, row in found if row], recall.today),
        lines=[line for line, _ in found],
        earlier=list(map(str, recall.earlier)),
    )


def _line(line: Json, sources: recalls.Sources) -> tuple[RecallLine, rendering.Row | None]:
    kind, id = line["sources"][0].split(":")[:2]
    row = recalls.row_of(line, recalls.text_of(line["sources"], sources))
    state: Any = next(filter(None, (sources[key].ended for key in line["sources"])), "unchanged") if row else None
    if not row:
        state, row = _since(line, MODELS[kind].objects.filter(pk=id).first())
    row = None if state == "expired" else row
    return RecallLine(kind=kind, id=id, text=row and row.text, reason=line["reason"], state=state), row


def _since(line: Json, record: Any) -> tuple[str, rendering.Row | None]:
    """What has become of a line that its source no longer gives. Only a fact or a block keeps its older texts."""
    if record is None:
        return "deleted", None
    if getattr(record, "expires_at", None) and values.aware(record.expires_at) <= datetime.now(UTC):
        return "expired", None
    if getattr(record, "withdrawal", None) or getattr(record, "withdrawn", None):
        return "withdrawn", None
    older = record.versions.values_list("content", flat=True) if record.kind in ("memory", "block") else ()
    texts = (f"{record.key}\n{text}" if record.kind == "block" else text.strip() for text in older)
    return "edited", next(filter(None, (recalls.row_of(line, text) for text in texts)), None)
