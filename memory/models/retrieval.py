"""Ranks passages in a developer's live index. `hybrid_search` and `store.search` both start here."""

import logging
import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol
from uuid import UUID

from django.db.models import Exists, Q, QuerySet

from memory.db import connections, sql
from memory.embedding.base import Vector
from memory.errors import EmbeddingError, InvalidInput
from memory.inputs.reading import Ranking
from memory.metrics import DEGRADED_SEARCHES
from memory.models.indexes import SearchIndex
from memory.models.passages import SOURCES, Passage, Tally
from memory.models.scope import Scope
from memory.search import engine
from memory.search.cache import Corpus
from memory.search.chunking import clip
from memory.search.sources import Source
from memory.types import Hits

logger = logging.getLogger("memory")

REREAD_SECONDS = 10
_live: dict[tuple[str, UUID], tuple[SearchIndex, float]] = {}


class Visibility(Hashable, Protocol):
    def visible(self, is_message: Q | bool) -> Q: ...


@dataclass(frozen=True)
class Slice:
    """The passages of one index that a scope sees; with no scope, all of them."""

    alias: str
    index_id: UUID
    kinds: frozenset[str]
    scope: Visibility | None = None

    def passages(self) -> QuerySet[Passage]:
        return Passage.objects.filter(self._condition())

    def tallies(self) -> QuerySet[Any, Any]:
        # A retired index looks empty, which sends the search back for the live one.
        in_use = SearchIndex.objects.filter(id=self.index_id).exclude(state=SearchIndex.State.RETIRED)
        return Tally.objects.filter(self._condition(), Exists(in_use)).values("passages", "checksum")

    def select(self, table: str) -> str:
        """The SQL of either. The ORM takes longer to build it than a search takes, so owners share a template."""
        if not isinstance(self.scope, Scope):
            return sql.compiled(getattr(self, table)())
        names = {f"\x00{owner}": name for owner in ("user", "agent", "session") if (name := getattr(self.scope, owner))}
        marks: dict[str, Any] = {mark[1:]: mark for mark in names}
        template, params = _template(replace(self, scope=replace(self.scope, **marks)), table)
        return sql.bound(template, [names.get(value, value) if isinstance(value, str) else value for value in params])

    def _condition(self) -> Q:
        visible = self.scope.visible(Q(kind="message")) if self.scope else Q()
        return Q(search_index_id=self.index_id, kind__in=sorted(self.kinds)) & visible


@lru_cache(1024)
def _template(shape: Slice, table: str) -> tuple[str, Any]:
    return sql.unbound(getattr(shape, table)())


def live_index(developer_id: UUID, *, fresh: bool = False) -> SearchIndex | None:
    key = (connections.alias(), developer_id)
    index, read_at = _live.get(key, (None, 0.0))
    incomplete = index is None or (index.has_vectors and not index.width)
    if fresh or incomplete or read_at < time.monotonic() - REREAD_SECONDS:
        index = SearchIndex.objects.of(developer_id).filter(state=SearchIndex.State.LIVE).first()
        if index:
            _live[key] = (index, time.monotonic())
    return index


def query_vector(index: SearchIndex, request: Ranking) -> Vector | None:
    """`None` where the search needs none."""
    wants_cosines = request.min_similarity is not None
    if not request.query.strip() or (request.mode == "text" and not wants_cosines):
        return None
    if not index.has_vectors:
        if request.mode == "vector" or wants_cosines:
            field = "min_similarity" if wants_cosines else "mode"
            raise InvalidInput("needs vectors, but the embedder is 'none'", field=field)
        return None
    connections.release()
    return index.encoder().query(clip(request.query.strip(), index.chunk_tokens))


def source_of(index: SearchIndex, corpus: Corpus, **options: Any) -> Source:
    return Source(corpus, index.width or 0, index.has_hnsw, index.language, **options)


def rank(
    developer_id: UUID,
    request: Ranking,
    kinds: frozenset[str],
    scope: Visibility | None,
    narrowed: dict[str, QuerySet[Any]] | None,
    *,
    vector: Vector | None = None,
    variant: engine.Variant = engine.PLAIN,
) -> tuple[list[engine.Ranked], bool]:
    """The ranked passages, and whether the model failed us."""
    index = live_index(developer_id, fresh=scope is None)
    while index:
        degraded = False
        try:
            embedded = query_vector(index, request) if vector is None else vector
        except EmbeddingError as error:
            logger.warning("Searching by keyword only (%s)", type(error).__name__)
            DEGRADED_SEARCHES.inc()
            embedded, degraded = None, True
        corpus = Slice(connections.alias(), index.id, kinds, scope)
        source = source_of(index, corpus, narrowed=narrowed, cached=scope is not None)
        if embedded is not None and not index.width:  # nothing has been embedded yet
            embedded, degraded = None, True
        ranked = engine.rank(source, request, embedded, variant)
        if ranked is not None:
            return ranked, degraded
        searched, index = index, live_index(developer_id, fresh=True)
        if index == searched:
            break
    return [], False


def rank_records(
    developer_id: UUID, records: Any, request: Ranking
) -> tuple[list[tuple[engine.Ranked, UUID, str]], bool]:
    """Each with its record's key and its passage. A queryset names no scope to cache, so it is read each time."""
    field = SOURCES[records.model.kind]
    ranked, degraded = rank(developer_id, request, frozenset([records.model.kind]), None, {field: records.order_by()})
    passages = Passage.objects.filter(id__in=[hit.passage_id for hit in ranked]).values_list("id", field, "text")
    found = {id: (pk, text) for id, pk, text in passages}
    return [(hit, *found[hit.passage_id]) for hit in ranked if hit.passage_id in found], degraded


def search_queryset(records: Any, request: Ranking) -> Hits[Any]:
    if records.query.is_sliced:
        raise InvalidInput("pass `limit` to hybrid_search rather than slicing before it")
    if records._fields is not None:
        raise InvalidInput("hybrid_search gives model instances, so it cannot follow values() or values_list()")
    with connections.unit(records.db):
        allowed = records.narrowed(request)
        developers = allowed.order_by().values_list("developer_id", flat=True)
        developer_id = next(iter(developers[:1]), None)
        if (
            developer_id
            and developers.filter(Q(developer_id__lt=developer_id) | Q(developer_id__gt=developer_id)).exists()
        ):
            raise InvalidInput("these rows belong to several developers; filter by one", field="developer")
        ranked, degraded = rank_records(developer_id, allowed, request) if developer_id else ([], False)
        by_id = {record.pk: record for record in records.filter(pk__in=[pk for _, pk, _ in ranked])}
    for hit, pk, text in ranked:
        if pk in by_id:
            vars(by_id[pk]).update(score=hit.score, similarity=hit.similarity, explain=hit.explain, passage=text)
    return Hits((by_id[pk] for _, pk, _ in ranked if pk in by_id), degraded)
