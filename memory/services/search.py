"""Search across memories, messages and docs."""

import json
from dataclasses import replace
from datetime import tzinfo
from functools import reduce
from operator import or_
from typing import Any, get_args
from uuid import UUID

from django.db.models import Q

from memory.contract import principal
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs import payloads
from memory.contract.inputs.reading import RecordQuery, Search
from memory.models import Entry, Item
from memory.models.kinds import KINDS, OWNED_KINDS
from memory.search import pipeline
from memory.search.options import DEFAULT_OPTIONS, RankOptions
from memory.search.results import SearchResult
from memory.search.scope import SearchScope
from memory.services import expiry, owners, records
from memory.services.common import values
from memory.services.integration import mirrors
from memory.text import budget, dates, json_paths
from memory.text.credentials import mask_credentials
from memory.text.traits import BY_ROLE, Trait
from memory.types import Hit, Hits, MessageRecord, Role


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
    zone = request.zone
    found = [(result.pk, as_hit(result, zone)) for result in results]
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
    narrows = request.filter or request.after or request.before or request.as_of or request.roles
    if only_memories or narrows or mirrors.has_met_unregistered.get():
        filtered = {
            kind: _items(developer_id, request) if kind == "item" else records.readable(developer_id, kind, request)
            for kind in kinds
        }
        if request.roles and "message" in filtered:
            # User and assistant messages can carry tool results beside their own words.
            carriers = ["user", "assistant"] if "tool" in request.roles else []
            filtered["message"] = filtered["message"].filter(role__in=[*request.roles, *carriers])
    excluded = request.exclude_session and owners.find_session(developer_id, request.user, request.exclude_session)
    visibility = records.visibility_of(developer_id, request)
    return SearchScope(
        developer_id,
        kinds,
        visibility,
        filtered,
        excluded or None,
        request.as_of,
        excluded_speakers=_excluded_speakers(request),
    )


def _excluded_speakers(request: Search) -> frozenset[int]:
    speakers = {role: int(BY_ROLE.get(role, 0)) for role in get_args(Role)}
    excluded = set(speakers.values()) - {speakers[role] for role in request.roles or speakers}
    # A user does not read the operator's instructions.
    return frozenset(excluded | ({int(Trait.FROM_SYSTEM)} if principal.current().user_id else set()))


def _items(developer_id: UUID, request: Search) -> Any:
    """The items that pass the search's filters. The scope decides whose they are.

    The filter applies to the value, and the times are those of the last put.
    """
    if only_memories := records.memory_fields(request):
        raise InvalidInput("applies to memories, not to an item", field=next(iter(only_memories)))
    given = {"updated_at__gte": request.after, "updated_at__lt": request.before, "updated_at__lte": request.as_of}
    bounds = {lookup: moment for lookup, moment in (given | {"user__external_id": request.user}).items() if moment}
    return Item.objects.for_developer(developer_id).unexpired().matching(request.filter).filter(**bounds)


def as_hit(result: SearchResult, zone: tzinfo) -> Hit:
    fields = {name: values.aware(value) for name, value in result.fields.items()}
    fields.pop("source", None)
    fields.pop("utc_offset", None)
    fields["day"] = dates.day_of(fields["occurred_at"], fields.pop("has_time"), zone)
    if result.kind.name == "item":
        fields["content"] = json_paths.as_prose(fields["content"])
    elif (traits := fields.pop("traits", 0)) & Trait.ALTERED:
        fields |= {"content": result.passage, "passage": None}
        if traits & Trait.FROM_TOOL and fields["role"] != "function":
            fields["role"] = "tool"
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
        (turn.session_id, turn.position): _as_recalled(turn)
        for turn in values.with_owner_names(visible.filter(near, pending=False))
    }

    def around(hit: Hit) -> list[Any]:
        session, span = spans[hit.id]
        return [turns[session, at] for at in span if at != hit.position and (session, at) in turns]

    return [replace(hit, around=around(hit)) if hit.id in spans else hit for hit in hits]


def _as_recalled(turn: Entry) -> MessageRecord:
    record, text = values.record(turn), "\n".join(text.body for text in turn.texts())
    parts, calls = (payloads.mapped(each, _masked) for each in (record.parts, record.tool_calls))
    return replace(
        record,
        content=text,
        parts=parts if text == turn.content else None,
        tool_calls=None if turn.withdrawn else calls,
    )


def _masked(value: Any) -> Any:
    """Masks credentials in a value. JSON is masked as a whole, since its keys show which values are passwords."""
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return value if (masked := mask_credentials(written)) == written else masked
