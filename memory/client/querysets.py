"""`memory.hybrid_search`. What needs the models is imported when it is called."""

from typing import TypeVar, Unpack

from django.db.models import Model, QuerySet

from memory.contract.arguments import RankingOptions
from memory.contract.inputs.base import parse
from memory.contract.inputs.reading import Ranking
from memory.db import connections
from memory.db.executor import async_twin
from memory.types import Hits

M = TypeVar("M", bound=Model)


def hybrid_search(queryset: QuerySet[M], query: str, **options: Unpack[RankingOptions]) -> Hits[M]:
    """The best rows of a registered model's queryset, each with `score`, `similarity`, `relevance` and `passage`."""
    from memory.services.integration import querysets

    with connections.unit_of_work():
        return querysets.hybrid_search(queryset.all(), parse(Ranking, {"query": query, **options}))


ahybrid_search = async_twin(hybrid_search)
