"""Which of our rows go with others, and what that does to the host's rows that refer to them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import router
from django.db.models import DO_NOTHING, Exists, OuterRef, ProtectedError, QuerySet, RestrictedError
from django.db.models.deletion import Collector, get_candidate_relations_to_delete
from django.db.models.expressions import RawSQL

from memory.contract.errors import Conflict
from memory.db import connections, sql
from memory.db.constraints import TenantForeignKey
from memory.models import Entry, Memory, Source

Rows = dict[Any, QuerySet[Any]]  # by model


def closure(to_delete: Iterable[QuerySet[Any]]) -> Rows:
    """These rows and all that the database deletes with them, parents first. It runs no query."""
    asked, found = list(to_delete), Rows()
    for model, keys in _cascading_keys().items():
        parts = [rows for rows in asked if rows.model is model]
        parts += [
            model.objects.filter(**{f"{key.name}__in": found[key.related_model]})
            for key in keys
            if key.related_model in found
        ]
        if model is Memory and Entry in found:
            parts.append(facts_only_from(found[Entry]))
        if parts:
            found[model] = _union(parts)
        for key in (key for key in keys if key.related_model is model and parts):
            found[model] = _with_descendants(found[model], key)
    return found


def facts_only_from(entries: QuerySet[Any]) -> QuerySet[Memory]:
    """The extracted facts that go with these messages."""
    others = Source.objects.filter(memory=OuterRef("pk")).exclude(entry__in=entries)
    drawn = Source.objects.filter(entry__in=entries).values("memory_id")
    return Memory.objects.filter(~Exists(others), pk__in=drawn, extracted=True)


def _union(parts: list[QuerySet[Any]]) -> QuerySet[Any]:
    """Joins querysets with UNION, since an OR would read the whole table."""
    first, *rest = (part.order_by().values("pk") for part in parts)
    return first.model.objects.filter(pk__in=first.union(*rest, all=True) if rest else first)


def _with_descendants(rows: QuerySet[Any], key: Any) -> QuerySet[Any]:
    meta, (roots, params) = rows.model._meta, sql.sql_with_params(rows.values("pk"))
    children = f"SELECT {meta.pk.column} FROM {meta.db_table} JOIN tree ON {key.column} = tree.id"
    tree = RawSQL(f"WITH RECURSIVE tree (id) AS (({roots}) UNION {children}) SELECT id FROM tree", params)
    return rows.model.objects.filter(pk__in=tree)


@cache
def _cascading_keys() -> dict[Any, list[Any]]:
    keys: dict[Any, list[Any]] = {
        model: [
            model._meta.get_field(rule.options["field"])
            for rule in model._meta.constraints
            if isinstance(rule, TenantForeignKey) and rule.options["on_delete"] == "CASCADE"
        ]
        for model in apps.get_app_config("memory").get_models()
    }
    parents = {model: {key.related_model for key in keys[model]} - {model} for model in keys}
    parents[Memory].add(Entry)
    return {model: keys[model] for model in TopologicalSorter(parents).static_order()}


def host_keys(model: Any) -> list[Any]:
    """The foreign keys of the host's models, in this database, that refer to one of ours."""
    relations: Any = get_candidate_relations_to_delete(model._meta)
    keys = (relation.field for relation in relations if relation.related_model._meta.app_label != "memory")
    return [key for key in keys if router.db_for_write(key.model) == connections.alias()]


def host_has_keys() -> bool:
    return any(map(host_keys, _cascading_keys()))


def host_changes(rows: Rows) -> Collector:
    """What the `on_delete` of the host's keys asks for, as Django would collect it. Raises if one forbids it."""
    using = connections.alias()
    collector: Any = Collector(using)
    for key, targets in ((key, targets) for model, targets in rows.items() for key in host_keys(model)):
        referring = key.model._base_manager.using(using).filter(**{f"{key.name}__in": targets})
        if key.remote_field.on_delete is not DO_NOTHING and referring.exists():
            key.remote_field.on_delete(collector, key, referring, using)
    for model, instances in collector.data.items():
        collector.clear_restricted_objects_from_set(model, instances)
    for queryset in collector.fast_deletes:
        collector.clear_restricted_objects_from_queryset(queryset.model, queryset)
    for by_key in collector.restricted_objects.values():
        for instances in filter(None, by_key.values()):
            raise RestrictedError("Some of these rows are referred to through restricted foreign keys.", instances)
    return collector


@contextmanager
def as_conflict() -> Iterator[None]:
    try:
        yield
    except (ProtectedError, RestrictedError) as error:
        name = next(iter(error.args[1]))._meta.verbose_name
        raise Conflict(f"a {name} refers to it, and its foreign key forbids the deletion") from None
