"""Search among key-value items. `score` keeps LangGraph's meaning unless the search is hybrid."""

from typing import Any
from uuid import UUID

from memory.db import connections, sql
from memory.embedding.encoder import checked
from memory.inputs.items import ItemSearch
from memory.inputs.reading import Ranking
from memory.models import Item, retrieval
from memory.models.items import Prefix
from memory.search import engine
from memory.services import items
from memory.services.private_index import PrivateIndex
from memory.types import StoredItem

KINDS = frozenset(["item"])
BY_PASSAGE = f"""
    SELECT passage_id, found.* FROM memory_passage p,
    LATERAL (SELECT {items.COLUMNS} FROM memory_item WHERE item_id = p.item_id LIMIT 1) found
    WHERE passage_id = ANY(%s)
"""
CHANGED_BEHIND_ITS_BACK = "SELECT item_id FROM memory_item WHERE NOT indexed AND private AND fields <> '[]' LIMIT 1"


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
        items.refresh([row for row, _ in rows])
    return [items.stored(row, score) for row, score in rows]


def _ranked(developer_id: UUID, request: ItemSearch, private: PrivateIndex | None, metric: str) -> list[Any]:
    prefix = Prefix(developer_id, tuple(request.namespace_prefix))
    ranking = Ranking.model_construct(
        query=request.query or "", mode="hybrid" if request.hybrid else "vector", limit=request.offset + request.limit
    )
    narrowed = {"item": _within(prefix).matching(request.filter)} if request.filter else None
    variant = engine.Variant(metric=metric)
    if private:
        found = _rank_privately(private, prefix, ranking, narrowed, variant)
    else:
        found, _ = retrieval.rank(developer_id, ranking, KINDS, prefix, narrowed, variant=variant)
    rows = {row[0]: row[1:] for row in sql.rows(BY_PASSAGE, [[passage.passage_id for passage in found]], hot=True)}
    return [
        (rows[passage.passage_id], passage.score if request.hybrid or passage.similarity is not None else None)
        for passage in found
        if passage.passage_id in rows
    ]


def _rank_privately(
    private: PrivateIndex, prefix: Prefix, ranking: Ranking, narrowed: Any, variant: engine.Variant
) -> list[engine.Ranked]:
    vector = private.query(ranking.query)
    if sql.rows(CHANGED_BEHIND_ITS_BACK, hot=True):
        private.catch_up(prefix.developer_id, _within(prefix).filter(indexed=False, private=True))
    for fresh in (False, True):
        index = private.row(prefix.developer_id, fresh=fresh)
        if index.width:
            corpus = retrieval.Slice(connections.alias(), index.pk, KINDS, prefix)
            found = engine.rank(
                retrieval.source_of(index, corpus, narrowed=narrowed), ranking, checked(vector, index.width), variant
            )
            if found is not None:
                return found
    return []


def _within(prefix: Prefix) -> Any:
    return Item.objects.filter(prefix.visible()).unexpired()
