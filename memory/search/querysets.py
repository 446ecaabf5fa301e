"""Search within any queryset of records. It names no scope that could be cached, so it is read each time."""

from typing import Any
from uuid import UUID

from memory.contract.errors import InvalidInput
from memory.contract.inputs.reading import Ranking
from memory.search import pipeline
from memory.search.results import SearchResult
from memory.search.scope import SearchScope
from memory.types import Hits


def require_instances(rows: Any) -> None:
    if rows.query.is_sliced:
        raise InvalidInput("pass `limit` to hybrid_search rather than slicing before it")
    if rows.query.has_select_fields:
        raise InvalidInput("hybrid_search gives model instances, so it cannot follow values() or values_list()")


def annotated(row: Any, result: SearchResult) -> Any:
    """Sets the result's scores and passage on a row, but leaves alone a host's field that has one of those names."""
    for name in ("score", "similarity", "relevance", "explain", "passage"):
        if not hasattr(type(row), name):
            setattr(row, name, getattr(result, name))
    return row


def search_within(developer_id: UUID, records: Any, request: Ranking) -> Hits[SearchResult]:
    kind = records.model.kind
    return pipeline.search(SearchScope(developer_id, frozenset([kind]), None, {kind: records.order_by()}), request)
