"""The one path by which rows are deleted, so that the host's `on_delete`, previews and signals hold for all of them."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django.apps import apps
from django.db.models import QuerySet
from django.dispatch import Signal

from memory.db import changes, sql
from memory.models import Doc, Entry, Memory, Source, Tally
from memory.services.common import cascades, file_storage, tombstones

# Sent with `rows` before somebody deletes or corrects facts whose messages stay.
facts_rejected = Signal()

LOGGED = """
    SELECT DISTINCT model FROM django_content_type t
    WHERE app_label = 'memory' AND EXISTS (SELECT FROM django_admin_log WHERE content_type_id = t.id)
"""
ORPHANED = """
    DELETE FROM django_admin_log
    WHERE content_type_id = (SELECT id FROM django_content_type WHERE app_label = 'memory' AND model = %s)
    AND NOT EXISTS (SELECT FROM {table} WHERE {key} = CASE WHEN length(object_id) = 36 THEN object_id::uuid END)
    AND action_flag <> 3  -- that a row was deleted is worth keeping, and our entries hold no text
"""


def preview(*to_delete: QuerySet[Any], only: Collection[Any] | None = None) -> dict[Any, int]:
    """How many rows of each model `delete` would take, the host's included. Raises where it would."""
    ours = cascades.closure(to_delete)
    counted = ours.keys() - {Tally} if only is None else only
    counts = Counter({model: rows.count() for model, rows in ours.items() if model in counted})
    with cascades.as_conflict():
        theirs = cascades.host_changes(ours)
    counts.update({model: len(rows) for model, rows in theirs.data.items()})
    for rows in theirs.fast_deletes:
        counts[rows.model] += rows.count()
    return +counts


def delete(*to_delete: QuerySet[Any], on_request: bool = True) -> list[int]:
    """Deletes in the caller's transaction. Upkeep passes `on_request=False`, so a mirror may be made again later."""
    with changes.watched():
        with cascades.as_conflict():
            prepare(*to_delete, on_request=on_request)
        counts = list(map(delete_in_sql, to_delete))
    if on_request and any(counts):
        clear_admin_log()
        file_storage.sync_storage_on_commit()
    return counts


def prepare(*to_delete: QuerySet[Any], on_request: bool = True) -> dict[str, int]:
    """Adds tombstones and applies the host's `on_delete` before we, the ORM or a trigger delete these rows.

    It returns the counts of the host's rows that were deleted.
    """
    doomed = cascades.closure(to_delete) if on_request or cascades.host_has_keys() else {}
    for facts in (rows for rows in to_delete if on_request and rows.model is Memory):
        staying = Source.objects.exclude(entry__in=doomed[Entry]) if Entry in doomed else Source.objects.all()
        facts_rejected.send(
            Memory, rows=Memory.objects.filter(pk__in=staying.filter(memory__in=facts).values("memory"))
        )
    if on_request and Doc in doomed:
        tombstones.add_for_mirrors(doomed[Doc])
    return cascades.host_changes(doomed).delete()[1] if cascades.host_has_keys() else {}


def delete_in_sql(rows: QuerySet[Any]) -> int:
    """Deletes in one statement, and the database cascades. It skips `prepare`, so alone it suits only derived rows."""
    meta = rows.model._meta
    to_delete = sql.compiled(rows.order_by().values("pk"))
    statement = f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({to_delete}) RETURNING 1"
    [(count,)] = sql.rows(f"WITH gone AS ({statement}) SELECT count(*) FROM gone")
    return count


def clear_admin_log() -> None:
    """Drops the entries about rows that are gone, by whatever cascade."""
    # A database that only a script has connected to has our tables and none of the admin's.
    if sql.rows("SELECT to_regclass('django_admin_log') IS NOT NULL")[0][0]:
        models = apps.get_app_config("memory").models
        for meta in (models[name]._meta for (name,) in sql.rows(LOGGED) if name in models):
            sql.rows(ORPHANED.format(table=meta.db_table, key=meta.pk.column), [meta.model_name])
