"""Deletes rows together with the traces that foreign keys do not reach."""

from collections import Counter
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from memory.db import changes, sql
from memory.models import Doc, Tally, Tombstone
from memory.services.common import cascades, file_storage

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


def delete(rows: QuerySet[Any]) -> int:
    """In one statement, however many there are; the database cascades."""
    meta = rows.model._meta
    to_delete = sql.compiled(rows.order_by().values("pk"))
    statement = f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({to_delete}) RETURNING 1"
    [(count,)] = sql.rows(f"WITH gone AS ({statement}) SELECT count(*) FROM gone")
    return count


def preview(*to_delete: QuerySet[Any]) -> dict[Any, int]:
    """How many rows of each model `delete_with_traces` would take, the host's included. Raises where it would."""
    ours = cascades.closure(to_delete)
    counts = Counter({model: rows.count() for model, rows in ours.items() if model is not Tally})
    theirs = cascades.host_changes(ours)
    counts.update({model: len(rows) for model, rows in theirs.data.items()})
    for rows in theirs.fast_deletes:
        counts[rows.model] += rows.count()
    return +counts


def delete_with_traces(*to_delete: QuerySet[Any]) -> list[int]:
    """A mirror that goes this way stays out until its row is saved again."""
    for docs in (rows for rows in to_delete if rows.model is Doc):
        Tombstone.add(map(Tombstone.key, docs.filter(source__isnull=False).values_list("source", flat=True)))
    counts = delete_with_host_rows(*to_delete)
    if any(counts):
        clear_admin_log()
        file_storage.sync_storage_on_commit()
    return counts


def delete_with_host_rows(*to_delete: QuerySet[Any]) -> list[int]:
    """In the caller's transaction. The host's foreign keys follow their `on_delete`."""
    with changes.watched():
        if cascades.host_has_keys():
            cascades.host_changes(cascades.closure(to_delete)).delete()
        return list(map(delete, to_delete))


def clear_admin_log() -> None:
    """Drops the entries about rows that are gone, by whatever cascade."""
    # A database that only a script has connected to has our tables and none of the admin's.
    if sql.rows("SELECT to_regclass('django_admin_log') IS NOT NULL")[0][0]:
        models = apps.get_app_config("memory").models
        for meta in (models[name]._meta for (name,) in sql.rows(LOGGED) if name in models):
            sql.rows(ORPHANED.format(table=meta.db_table, key=meta.pk.column), [meta.model_name])
