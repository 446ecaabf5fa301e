"""Facts and statements as mem0's memories. Both are read from their passages, so that one query filters them all."""

from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import CharField, Exists, F, Func, JSONField, OuterRef, Q, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Coalesce, Now

from memory.api.mem0 import inputs
from memory.api.mem0.filters import Filter
from memory.classifiers.labels import TOPICS
from memory.contract import principal, statement_ids
from memory.contract.errors import NotFound
from memory.contract.inputs.base import default_session
from memory.contract.inputs.reading import ContextRequest
from memory.models import Passage
from memory.models.visibility import Visibility
from memory.search.context import profile
from memory.search.scope import SearchScope
from memory.services.common import lookup, values
from memory.services.context import builder, queries
from memory.text.traits import Trait
from memory.types import Json

TOPIC = f"""(SELECT topic FROM unnest(ARRAY{list(TOPICS)}) WITH ORDINALITY AS topics (topic, n)
             ORDER BY get_byte(%(expressions)s, n::int + 1) DESC, n LIMIT 1)"""
BATCH = 2000


def current(developer_id: UUID) -> Any:
    rows = Passage.objects.filter(developer_id=developer_id, search_index__state="live")
    rows = rows.alias(is_stated=F("traits").bitand(int(Trait.PERSONAL)))
    rows = rows.filter(Q(kind="memory") | Q(kind="statement", is_stated__gt=0, entry__pending=False))
    rows = rows.exclude(expires_at__lte=Now()).exclude(superseded_at__lte=Now())
    return values.with_owner_names(rows).annotate(
        public_id=F("memory__public_id"),
        words=Coalesce("memory__content", "text", output_field=TextField()),
        given=Coalesce("memory__metadata", "entry__metadata", output_field=JSONField()),
        app=KeyTextTransform(inputs.APP, "given"),
        created=Coalesce("memory__created_at", "entry__created_at"),
        updated=Coalesce("memory__updated_at", "entry__updated_at"),
        category=Coalesce("memory__category", Func("scores", template=TOPIC), output_field=CharField()),
    )


def matching(developer_id: UUID, request: inputs.Filtered) -> tuple[Any, list[Visibility]]:
    rows = current(developer_id)
    wanted = Filter(developer_id, lambda ids: [row.pk for row in with_ids(developer_id, ids)])
    condition, scopes = wanted.read(request.condition), wanted.scopes()
    return rows.filter(condition, Q(*(scope.visible(False) for scope in scopes), _connector=Q.OR)), scopes


def once_each(rows: Any) -> Any:
    """A long fact has several passages, and a statement may have been made several times."""
    again = rows.filter(kind="statement", user=OuterRef("user"), text=OuterRef("text"), pk__gt=OuterRef("pk"))
    return rows.filter(Q(kind="memory", chunk=0) | Q(~Exists(again), kind="statement"))


def with_ids(developer_id: UUID, ids: list[str]) -> list[Any]:
    """Those of them that the caller may change."""
    messages = filter(None, (lookup.as_uuid(statement_ids.message_of(id)) for id in ids))
    rows = current(developer_id)
    if user := principal.current().user_id:
        rows = rows.filter(Q(user__external_id=user) | Q(memory__added_by__external_id=user))
    found = [*rows.filter(public_id__in=ids, chunk=0), *rows.filter(entry__in=list(messages))]
    return [row for row in found if id_of(row) in ids]


def one(developer_id: UUID, id: str) -> Any:
    if not (found := with_ids(developer_id, [lookup.validate_id(id, "memory_id")])):
        raise NotFound(f"there is no memory {id[:100]!r}")
    return found[0]


def search(developer_id: UUID, request: inputs.Search) -> list[Json]:
    """In the order in which a context would take them, so that a request finds what it needs."""
    (rows, scopes), scores = matching(developer_id, request), dict[UUID, float]()
    asked = ContextRequest.model_construct(query=request.query)
    need = queries.need_of(developer_id, asked)
    for visibility in scopes:
        scope = SearchScope(developer_id, frozenset(["memory", "statement"]), visibility)
        if ranked := builder.rank(scope, asked, need, of_the_profile=True)[0]:
            chances = 1 / (1 + np.exp(-profile.worth_of(ranked, need, builder.today_of(asked))))
            enough = np.flatnonzero(chances >= request.threshold)
            scores |= zip(ranked.candidates.passage_ids(enough), chances[enough].tolist(), strict=True)
    best, found = sorted(scores, key=scores.__getitem__, reverse=True), dict[Any, Json]()
    for start in range(0, len(best), BATCH):
        for row in sorted(rows.filter(pk__in=best[start : start + BATCH]), key=lambda row: -scores[row.pk]):
            found.setdefault(row.memory_id or (row.user_id, row.text), shown(row) | {"score": round(scores[row.pk], 4)})
        if len(found) >= request.top_k:
            break
    return list(found.values())[: request.top_k]


def id_of(row: Any) -> str:
    return row.public_id or statement_ids.of(row.entry_id, row.text)


def shown(row: Any) -> Json:
    is_default = not row.session_name or row.session_name == default_session(row.agent_name)
    run = None if is_default else row.session_name
    return {
        "id": id_of(row),
        "memory": row.words,
        "user_id": row.user_name,
        "agent_id": row.agent_name,
        "app_id": row.app,
        "run_id": run,
        "session_id": run,
        "metadata": {key: value for key, value in row.given.items() if key != inputs.APP} or None,
        "categories": [row.category],
        "created_at": values.aware(row.created),
        "updated_at": values.aware(row.updated),
        "expiration_date": row.expires_at and values.aware(row.expires_at).date(),
    }
