"""`memory.hybrid_search`: ranks the rows of a host's queryset by their mirrors."""

from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.contract.errors import InvalidInput
from memory.contract.inputs.reading import Ranking
from memory.db import connections, registry
from memory.models import Doc
from memory.search import querysets
from memory.services.common.host_rows import source_in_sql
from memory.services.integration import mirrors
from memory.types import Hits


def hybrid_search(rows: Any, request: Ranking) -> Hits[Any]:
    querysets.require_instances(rows)
    if not (found := registry.of_model(rows.model)):
        raise InvalidInput(f"{rows.model.__name__} is not registered; call memory.register first", field="queryset")
    docs = Doc.objects.filter(source__in=_sources(found[0], rows)).narrowed(request)
    results, objects = mirrors.verified(lambda: _across_developers(docs, request), mirrors.among_results)
    by_pk = {row.pk: row for row in rows.filter(pk__in=[row.pk for row in objects.values()])}
    ranked = [(by_pk.get(objects[result.pk].pk), result) for result in results if result.pk in objects]
    return Hits((querysets.annotated(row, result) for row, result in ranked if row), results.degraded)


def _sources(registration: registry.Registration, rows: Any) -> Any:
    """These rows' sources, as a subquery if possible, so that the keys of a large table stay in the database."""
    pks = rows.order_by().values_list("pk", flat=True)
    if source := source_in_sql(registration, rows):
        return rows.model._base_manager.filter(pk__in=pks).values_list(source)
    return [registration.source(pk) for pk in pks]


def _across_developers(docs: Any, request: Ranking) -> Hits[Any]:
    """Searches each developer's own index, and merges by relevance, the only value that compares between indexes."""
    developers = list(docs.order_by().values_list("developer_id", flat=True).distinct())
    if len(developers) == 1:
        return querysets.search_within(developers[0], docs, request)
    end = request.offset + request.limit
    whole = request.model_copy(update={"offset": 0, "limit": end})
    found = [querysets.search_within(id, docs.for_developer(id), whole) for id in developers]
    merged = sorted((result for results in found for result in results), key=lambda result: -result.relevance)
    return Hits(merged[request.offset : end], any(results.degraded for results in found))


def search_records(records: Any, request: Ranking) -> Hits[Any]:
    """`hybrid_search` on a queryset of ours."""
    querysets.require_instances(records)
    with connections.unit_of_work(records.db):
        allowed = records.narrowed(request)
        developer_id = _only_developer(allowed)
        if not developer_id:
            return Hits()
        results = mirrors.verified(
            lambda: querysets.search_within(developer_id, allowed, request), mirrors.among_results
        ).found
        by_pk = {record.pk: record for record in records.filter(pk__in=[result.pk for result in results])}
    return Hits(
        (querysets.annotated(by_pk[result.pk], result) for result in results if result.pk in by_pk), results.degraded
    )


def _only_developer(records: Any) -> UUID | None:
    developers = records.order_by().values_list("developer_id", flat=True)
    first = next(iter(developers[:1]), None)
    if first and developers.filter(Q(developer_id__lt=first) | Q(developer_id__gt=first)).exists():
        raise InvalidInput("these rows belong to several developers; filter by one", field="developer")
    return first
