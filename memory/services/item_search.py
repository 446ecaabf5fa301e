"""Search among key-value items. `score` keeps LangGraph's meaning unless the search is hybrid."""

from typing import Any
from uuid import UUID

from memory.contract.inputs.items import ItemSearch
from memory.contract.inputs.reading import Ranking
from memory.db import sql
from memory.embedding.encoder import validate_vector
from memory.models import Item
from memory.models.visibility import NamespacePrefix
from memory.search import pipeline
from memory.search.options import RankOptions
from memory.search.results import SearchResult
from memory.search.scope import SearchScope
from memory.services import items
from memory.services.indexing.private import PrivateIndex
from memory.types import StoredItem

ANY_STALE = "SELECT item_id FROM memory_item WHERE NOT indexed AND private AND fields <> '[]' LIMIT 1"


def search(developer_id: UUID, request: ItemSearch, how: items.Indexing, metric: str = "cosine") -> list[StoredItem]:
    """Items that are not indexed follow the ranked ones, with no score."""
    if how.fields is None or not (request.query or "").strip() or not request.limit:
        rows = [(row, None) for row in items.select(developer_id, request, request.limit, request.offset)]
    else:
        ranked = _ranked(developer_id, request, how.private, metric)
        rows = ranked[request.offset :]
        if short := request.limit - len(rows):
            skipped, without = max(request.offset - len(ranked), 0), [row[0] for row, _ in ranked]
            rows += [(row, None) for row in items.select(developer_id, request, short, skipped, without)]
    if request.refresh_ttl:
        items.renew([row for row, _ in rows])
    return [items.stored(row, score) for row, score in rows]


def _ranked(developer_id: UUID, request: ItemSearch, private: PrivateIndex | None, metric: str) -> list[Any]:
    prefix = NamespacePrefix(developer_id, tuple(request.namespace_prefix))
    filtered = {"item": _under(prefix).matching(request.filter)} if request.filter else None
    scope = SearchScope(developer_id, frozenset(["item"]), prefix, filtered)
    ranking = Ranking.model_construct(
        query=request.query or "", mode="hybrid" if request.hybrid else "vector", limit=request.offset + request.limit
    )
    options = RankOptions(metric=metric, with_relevance=False)
    if private and sql.rows(ANY_STALE, prepare=True):
        private.index_missing(developer_id, _under(prefix).filter(indexed=False, private=True))
    results = _search_private(private, scope, ranking, options) if private else pipeline.search(scope, ranking, options)
    return [
        (
            (result.pk, *result.fields.values()),
            result.score if request.hybrid or result.similarity is not None else None,
        )
        for result in results
    ]


def _search_private(
    private: PrivateIndex, scope: SearchScope, ranking: Ranking, options: RankOptions
) -> list[SearchResult]:
    vector = private.query(ranking.query)
    for fresh in (False, True):
        index = private.row(scope.developer_id, fresh=fresh)
        if index.width and (
            ranked := pipeline.rank_in_index(index, scope, ranking, validate_vector(vector, index.width), options)
        ):
            return pipeline.page(ranked, ranking, options)
    return []


def _under(prefix: NamespacePrefix) -> Any:
    return Item.objects.filter(prefix.visible()).unexpired()
