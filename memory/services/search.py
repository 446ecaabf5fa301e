"""Search across memories, messages and docs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q

from memory import tokens
from memory.db import sql
from memory.inputs.reading import Reading, Search
from memory.models import retrieval
from memory.models.passages import SOURCES
from memory.search.engine import PLAIN, Ranked, Variant
from memory.services import expiry, records, values
from memory.types import Hit, Hits

T = TypeVar("T")

ALL_KINDS = frozenset(records.MODELS)
# Subqueries, because they are planned several times faster than joins.
HITS = """
    SELECT passage_id, {source}_id, r.metadata, r.occurred_at, r.expires_at, p.position,
           (SELECT external_id FROM memory_user WHERE user_id = r.user_id),
           (SELECT external_id FROM memory_agent WHERE agent_id = r.agent_id),
           (SELECT external_id FROM memory_session WHERE session_id = r.session_id), {columns}
    FROM (SELECT passage_id, {source}_id, position, text FROM memory_passage WHERE passage_id = ANY(%s) OFFSET 0) p,
    LATERAL (SELECT {wanted} FROM memory_{source} WHERE {source}_id = p.{source}_id OFFSET 0) r
"""
SHARED = ("metadata", "occurred_at", "expires_at", "position", "user", "agent", "session")
OWN = {
    "memory": {
        "id": "public_id",
        "content": "content",
        "passage": "nullif(p.text, content)",
        "memory_type": "memory_type",
        "category": "category",
        "key": "key",
    },
    "message": {
        "id": "entry_id::text",
        "content": "content",
        "passage": "nullif(p.text, content)",
        "role": "role",
        "name": "name",
        "external_id": "external_id",
    },
    "doc": {"id": "doc_id::text", "content": "p.text", "title": "title", "key": "key"},
}
STATEMENTS = {
    kind: HITS.format(
        source=SOURCES[kind],
        columns=", ".join(own.values()),
        wanted="metadata, occurred_at, expires_at, user_id, agent_id, session_id, "
        + ", ".join(column for column in own.values() if column.isidentifier()),
    )
    for kind, own in OWN.items()
}


def search(developer_id: UUID, request: Search, variant: Variant = PLAIN) -> Hits[Hit]:
    found = search_with_keys(developer_id, request, variant)
    hits = [hit for _, hit in found]
    return Hits(_with_turns_around(developer_id, request, hits) if request.around else hits, found.degraded)


def search_with_keys(developer_id: UUID, request: Search, variant: Variant = PLAIN) -> Hits[tuple[UUID, Hit]]:
    scope = records.scope_of(developer_id, request)
    only_memories = records.memory_fields(request)
    kinds = frozenset(request.kinds or (["memory"] if only_memories else ALL_KINDS))
    narrowed = None
    if only_memories or request.filter or request.after or request.before or request.as_of:
        narrowed = {SOURCES[kind]: records.readable(developer_id, kind, request) for kind in kinds}
    ranked, degraded = retrieval.rank(developer_id, request, kinds, scope, narrowed, variant=variant)
    found = within_budget(fetch(ranked), request.max_tokens, lambda pair: pair[1])
    return Hits(_refreshed(found) if expiry.refreshes(request.refresh_ttl) else found, degraded)


def fetch(ranked: list[Ranked]) -> list[tuple[UUID, Hit]]:
    """Each hit with its record's primary key. One deleted since it was ranked is left out."""
    by_kind = defaultdict(list)
    for passage in ranked:
        by_kind[passage.kind].append(passage.passage_id)
    rows = {row[0]: row for kind, ids in by_kind.items() for row in sql.rows(STATEMENTS[kind], [ids], hot=True)}
    found = []
    for passage in ranked:
        if row := rows.get(passage.passage_id):
            fields = dict(zip((*SHARED, *OWN[passage.kind]), map(values.aware, row[2:]), strict=True))
            scores = {"score": passage.score, "similarity": passage.similarity, "explain": passage.explain}
            found.append((row[1], Hit(kind=passage.kind, **fields, **scores)))  # type: ignore[arg-type]
    return found


def within_budget(found: list[T], max_tokens: int | None, record_of: Callable[[T], Any]) -> list[T]:
    """The best that fit. One that is too long makes way for those after it."""
    if max_tokens is None:
        return found
    fitting = []
    for each in found:
        text = record_of(each).content
        if len(text) <= max_tokens * tokens.LONGEST_TOKEN and (size := tokens.count(text)) <= max_tokens:
            max_tokens -= size
            fitting.append(each)
    return fitting


def _refreshed(found: list[tuple[UUID, Hit]]) -> list[tuple[UUID, Hit]]:
    renewed: dict[UUID, Any] = {}
    for kind, model in records.MODELS.items():
        renewed |= expiry.refresh(model, (pk for pk, hit in found if hit.kind == kind and hit.expires_at))
    return [(pk, replace(hit, expires_at=values.aware(renewed.get(pk, hit.expires_at)))) for pk, hit in found]


def _with_turns_around(developer_id: UUID, request: Search, hits: list[Hit]) -> list[Hit]:
    messages = [hit for hit in hits if hit.kind == "message"]
    if not messages:
        return hits
    # From the same scope as the search, so that the turns around a hit cannot be someone else's.
    owners = Reading.model_construct(
        **{name: getattr(request, name) for name in ("user", "agent", "session", "all_users", "as_of")}
    )
    visible = records.readable(developer_id, "message", owners)
    sessions = {
        str(pk): session
        for pk, session in visible.filter(pk__in=[hit.id for hit in messages]).values_list("pk", "session_id")
    }
    spans = {
        hit.id: (sessions[hit.id], range(hit.position - request.around, hit.position + request.around + 1))
        for hit in messages
        if hit.id in sessions
    }
    near = reduce(
        or_,
        (Q(session_id=id, position__range=(span[0], span[-1])) for id, span in spans.values()),
        Q(pk=None),
    )
    turns = {(turn.session_id, turn.position): values.record(turn) for turn in values.named(visible.filter(near))}

    def around(hit: Hit) -> list[Any]:
        session, span = spans[hit.id]
        return [turns[session, at] for at in span if at != hit.position and (session, at) in turns]

    return [replace(hit, around=around(hit)) if hit.id in spans else hit for hit in hits]
