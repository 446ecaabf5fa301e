"""`memory.hybrid_search`: ranks the rows of a host's queryset by their mirrors."""

from typing import Any

from django.db.models import CharField, IntegerField, TextField, UUIDField, Value
from django.db.models.functions import Cast, Collate, Concat

from memory.db import connections
from memory.errors import InvalidInput
from memory.inputs.reading import Ranking
from memory.integration import registry
from memory.models import Doc
from memory.search import querysets
from memory.services.integration import mirrors
from memory.types import Hits

PLAIN_KEYS = (IntegerField, UUIDField, CharField, TextField)  # PostgreSQL writes these as `str` does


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
    """A subquery where one will do, so that the keys of a large table stay in the database."""
    pks, key = rows.order_by().values_list("pk", flat=True), rows.model._meta.pk
    while key.is_relation:
        key = key.target_field
    is_plain = isinstance(key, PLAIN_KEYS) and type(key).__module__.startswith("django.")
    if not is_plain or rows.db != connections.alias():
        return [registration.source(pk) for pk in pks]
    source = Concat(Value(registration.source("")), Cast("pk", CharField()))
    return rows.model._base_manager.filter(pk__in=pks).values_list(Collate(source, "C"))


def _across_developers(docs: Any, request: Ranking) -> Hits[Any]:
    """Each has an index of its own, and only relevance can be compared between them."""
    developers = list(docs.order_by().values_list("developer_id", flat=True).distinct())
    if len(developers) == 1:
        return querysets.search_within(developers[0], docs, request)
    end = request.offset + request.limit
    whole = request.model_copy(update={"offset": 0, "limit": end})
    found = [querysets.search_within(id, docs.for_developer(id), whole) for id in developers]
    merged = sorted((result for results in found for result in results), key=lambda result: -result.relevance)
    return Hits(merged[request.offset : end], any(results.degraded for results in found))
