"""A session's messages in Julep's shape, and the relations between them."""

from dataclasses import dataclass
from datetime import datetime

from memory.api.base import Endpoints, endpoint
from memory.contract.inputs.directory import SessionOwner
from memory.infos import RelationInfo
from memory.julep.services.relations import RelationResource
from memory.models import Entry, Session
from memory.services.common import lookup, values
from memory.services.directory import SessionResource
from memory.text import tokens
from memory.types import Json


@dataclass
class HistoryEntry:
    id: str
    role: str
    name: str | None
    content: list[Json]
    source: str
    tokenizer: str
    token_count: int
    model: str
    tool_calls: list[Json] | None
    tool_call_id: str | None
    timestamp: datetime
    created_at: datetime


@dataclass
class History:
    session_id: str
    created_at: datetime
    entries: list[HistoryEntry]
    relations: list[RelationInfo]


def _entry(row: Entry) -> HistoryEntry:
    return values.value(
        HistoryEntry,
        row,
        role={"developer": "system", "function": "tool"}.get(row.role, row.role),
        name=row.name or None,
        content=row.parts or [{"type": "text", "text": row.content}],
        source="api_response" if row.role == "assistant" else "api_request",
        tokenizer=tokens.ENCODING,
        token_count=tokens.count(row.content),
        model=str(row.metadata.get("model", "")),
        tool_call_id=row.tool_call_id or None,
        timestamp=row.occurred_at,
    )


class HistoryViewSet(Endpoints):
    tag = "sessions"

    @endpoint("GET sessions/<id>/history", query=SessionOwner, reply=History)
    def retrieve(self, id: str, query: SessionOwner) -> History:
        """Every message, in order."""
        id = SessionResource(self.developer_id).public_id(id, query.user)
        session = lookup.get(Session, self.developer_id, id)
        relations = RelationResource(self.developer_id, session=session)
        return History(
            id,
            values.aware(session.created_at),
            list(map(_entry, Entry.objects.filter(session=session).unexpired().order_by("position"))),
            list(map(relations.value, relations.shown(relations.rows()).order_by("pk"))),
        )
