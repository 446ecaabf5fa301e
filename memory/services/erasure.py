"""Deletes rows together with the traces that foreign keys do not reach."""

from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from memory.db import sql
from memory.services import file_storage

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
    doomed = sql.compiled(rows.order_by().values("pk"))
    statement = f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({doomed}) RETURNING 1"
    [(count,)] = sql.rows(f"WITH gone AS ({statement}) SELECT count(*) FROM gone")
    return count


def delete_with_traces(*doomed: QuerySet[Any]) -> list[int]:
    counts = list(map(delete, doomed))
    if any(counts):
        clear_admin_log()
        file_storage.settle_on_commit()
    return counts


def clear_admin_log() -> None:
    """Drops the entries about rows that are gone, by whatever cascade."""
    # A database that only a script has connected to has our tables and none of the admin's.
    if sql.rows("SELECT to_regclass('django_admin_log') IS NOT NULL")[0][0]:
        models = apps.get_app_config("memory").models
        for meta in (models[name]._meta for (name,) in sql.rows(LOGGED) if name in models):
            sql.rows(ORPHANED.format(table=meta.db_table, key=meta.pk.column), [meta.model_name])
