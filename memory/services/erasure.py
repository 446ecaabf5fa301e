"""Deletes rows together with the traces that foreign keys do not reach."""

from typing import Any

from django.apps import apps
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from memory.db import connections, sql


def delete(rows: QuerySet[Any]) -> int:
    """In one statement, however many there are; the database cascades."""
    _clear_admin_log(rows)
    meta = rows.model._meta
    doomed = sql.compiled(rows.order_by().values("pk"))
    statement = f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} IN ({doomed}) RETURNING 1"
    return sql.rows(f"WITH gone AS ({statement}) SELECT count(*) FROM gone")[0][0]


def _clear_admin_log(rows: QuerySet[Any]) -> None:
    if not apps.is_installed("django.contrib.admin"):
        return
    log = apps.get_model("admin", "LogEntry")
    # A database that only a script has connected to has our tables and none of the admin's.
    if sql.rows("SELECT to_regclass(%s) IS NOT NULL", [log._meta.db_table])[0][0]:
        ids = rows.order_by().annotate(as_text=Cast("pk", TextField())).values("as_text")
        of_model = {"content_type__app_label": "memory", "content_type__model": rows.model._meta.model_name}
        log.objects.using(connections.alias()).filter(**of_model, object_id__in=ids).delete()
