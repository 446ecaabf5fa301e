"""Search across memories, messages and docs."""

from dataclasses import replace
from datetime import tzinfo
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.conf import settings
from memory.errors import InvalidInput
from memory.inputs.reading import RecordQuery, Search
from memory.kinds import KINDS, OWNED_KINDS
from memory.models import Item
from memory.search import pipeline
from memory.search.options import DEFAULT_OPTIONS, RankOptions
from memory.search.results import SearchResult
from memory.search.scope import SearchScope
from memory.services import expiry, owners, records
from memory.services.common import values
from memory.services.integration import mirrors
from memory.text import budget, dates, json_paths, markers
from memory.types import Hit, Hits


def search(developer_id: UUID, request: Search, options: RankOptions = DEFAULT_OPTIONS) -> Hits[Hit]:
    found = search_with_pks(developer_id, request, options)
    hits = [hit for _, hit in found]
    return Hits(_with_turns_around(developer_id, request, hits) if request.around else hits, found.degraded)


def search_with_pks(
    developer_id: UUID, request: Search, options: RankOptions = DEFAULT_OPTIONS
) -> Hits[tuple[UUID, Hit]]:
    """Each hit with its record's primary key."""
    results, objects = mirrors.verified(
        lambda: pipeline.search(scope_of(developer_id, request), request, options), mirrors.among_results
    )
    found = [(result.pk, as_hit(result, request.zone)) for result in results]
    found = budget.within(found, request.max_tokens, lambda pair: pair[1].content)
    return Hits(with_objects(refreshed(found, request.refresh_ttl), objects), results.degraded)


def scope_of(developer_id: UUID, request: Search) -> SearchScope:
    only_memories = records.memory_fields(request)
    kinds = frozenset((["memory"] if only_memories else OWNED_KINDS) if request.kinds is None else request.kinds)
    if "item" in kinds and not settings().NAMESPACE_USERS:
        raise InvalidInput(
            "items belong to no user until the setting NAMESPACE_USERS says whose they are", field="kinds"
        )
    filtered = None
    if only_memories or request.filter or request.after or request.before or request.as_of or request.roles:
        filtered = {
            kind: _items(developer_id, request) if kind == "item" else records.readable(developer_id, kind, request)
            for kind in kinds
        }
        if request.roles and "message" in filtered:
            filtered["message"] = filtered["message"].filter(role__in=request.roles)
    excluded = request.exclude_session and owners.find_session(developer_id, request.user, request.exclude_session)
    return SearchScope(developer_id, kinds, records.visibility_of(developer_id, request), filtered, excluded or None)


def _items(developer_id: UUID, request: Search) -> Any:
    """The scope decides whose they are. The filter is on the value, and the times are those of the last put."""
    if only_memories := records.memory_fields(request):
        raise InvalidInput("applies to memories, not to an item", field=next(iter(only_memories)))
    given = {"updated_at__gte": request.after, "updated_at__lt": request.before, "updated_at__lte": request.as_of}
    bounds = {lookup: moment for lookup, moment in (given | {"user__external_id": request.user}).items() if moment}
    return Item.objects.for_developer(developer_id).unexpired().matching(request.filter).filter(**bounds)


def as_hit(result: SearchResult, zone: tzinfo) -> Hit:
    fields = {name: values.aware(value) for name, value in result.fields.items()}
    fields["day"] = dates.day_of(fields["occurred_at"], fields.pop("has_time"), zone)
    if result.kind.name == "item":
        fields["content"] = json_paths.as_prose(fields["content"])
    elif (
        result.kind.name != "doc"
        and (spoken := markers.spoken(fields["content"], fields.get("role"))) != fields["content"]
    ):
        # A context that was stored may quote what has been deleted since. An old index even has passages of it.
        is_part = result.passage != spoken and result.passage in spoken
        fields |= {"content": spoken, "passage": result.passage if is_part else None}
    scores = {name: getattr(result, name) for name in ("score", "similarity", "relevance", "explain")}
    return Hit(**fields, **scores, kind=result.kind.name)


def refreshed(found: list[tuple[UUID, Hit]], asked: bool | None) -> list[tuple[UUID, Hit]]:
    if not expiry.refreshes(asked):
        return found
    renewed: dict[UUID, Any] = {}
    for name, kind in KINDS.items():
        renewed |= expiry.renew(kind.model, (pk for pk, hit in found if hit.kind == name and hit.expires_at))
    return [(pk, replace(hit, expires_at=values.aware(renewed.get(pk, hit.expires_at)))) for pk, hit in found]


def with_objects(found: list[tuple[UUID, Hit]], objects: dict[UUID, Any]) -> list[tuple[UUID, Hit]]:
    """Gives the mirrors among them their `object`."""
    for pk, hit in found:
        if pk in objects:
            vars(hit)["_object"] = objects[pk]
    return found


def _with_turns_around(developer_id: UUID, request: Search, hits: list[Hit]) -> list[Hit]:
    messages = [hit for hit in hits if hit.kind == "message"]
    if not messages:
        return hits
    # From the same scope as the search, so that the turns around a hit cannot be someone else's.
    same = RecordQuery.model_construct(
        **{name: getattr(request, name) for name in ("user", "agent", "session", "all_users", "as_of")}
    )
    visible = records.readable(developer_id, "message", same)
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
    turns = {
        (turn.session_id, turn.position): values.record(turn) for turn in values.with_owner_names(visible.filter(near))
    }

    def around(hit: Hit) -> list[Any]:
        session, span = spans[hit.id]
        return [turns[session, at] for at in span if at != hit.position and (session, at) in turns]

    return [replace(hit, around=around(hit)) if hit.id in spans else hit for hit in hits]
