"""Brings the stored rows up to date in small steps, while servers go on. It may be interrupted and run again."""

import time
from importlib import import_module

from django.contrib.postgres.operations import AddIndexConcurrently
from django.db import migrations, models

import memory.db.constraints
import memory.db.fields

HALVED = import_module("memory.migrations.0005_columns").HALVED.format("embedding")
NEXT = """
    SELECT passage_id, half IS NULL AND embedding IS NOT NULL FROM memory_passage
    WHERE passage_id > %s ORDER BY passage_id LIMIT 500
"""
# It skips locked rows, so it can neither hold up a writer for long nor deadlock with one.
COPY = f"""
    UPDATE memory_passage SET half = {HALVED}, retry_at = NULL WHERE passage_id = ANY(ARRAY(
        SELECT passage_id FROM memory_passage WHERE passage_id = ANY(%s) FOR NO KEY UPDATE SKIP LOCKED))
"""
HNSW = """
    CREATE INDEX CONCURRENTLY memory_half_{id.hex} ON memory_passage
    USING hnsw ((half::halfvec({width})) halfvec_cosine_ops) WHERE search_index_id = '{id}'
"""


def copy_vectors(apps, schema_editor):
    with schema_editor.connection.cursor() as cursor:
        while one_pass(cursor):
            time.sleep(0.2)


def one_pass(cursor):
    """Gives the number of passages that it had to leave."""
    last, left = "00000000-0000-0000-0000-000000000000", 0
    while True:
        cursor.execute(NEXT, [last])
        if not (found := cursor.fetchall()):
            return left
        last = found[-1][0]
        if ids := [id for id, is_due in found if is_due]:
            cursor.execute(COPY, [ids])
            left += len(ids) - cursor.rowcount


def build_hnsw(apps, schema_editor):
    with schema_editor.connection.cursor() as cursor:
        cursor.execute("SELECT search_index_id, width FROM memory_searchindex WHERE has_hnsw")
        for id, width in cursor.fetchall():
            cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS memory_half_{id.hex}")
            cursor.execute("SET maintenance_work_mem = '512MB'")
            try:
                cursor.execute(HNSW.format(id=id, width=width))
            finally:
                cursor.execute("RESET maintenance_work_mem")


def add_index(model_name, index):
    """An interrupted run may have left it, whole or not."""
    drop = migrations.RunSQL(f"DROP INDEX CONCURRENTLY IF EXISTS {index.name}", migrations.RunSQL.noop)
    return [drop, AddIndexConcurrently(model_name, index)]


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("memory", "0005_columns")]

    operations = [
        migrations.RunPython(copy_vectors, migrations.RunPython.noop),
        migrations.RunPython(build_hnsw, migrations.RunPython.noop),
        migrations.RunSQL(
            "ALTER TABLE memory_memory VALIDATE CONSTRAINT memory_memory_added_by_fk", migrations.RunSQL.noop
        ),
        *add_index(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("withdrawn__isnull", False)), fields=["user"], name="memory_entry_withdrawn"
            ),
        ),
        *add_index(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("added_by__isnull", False)), fields=["added_by"], name="memory_memory_added_by"
            ),
        ),
        *add_index(
            model_name="passage",
            index=memory.db.fields.GinIndex(
                models.Func(
                    models.Func(
                        models.F("terms"),
                        models.Value(" "),
                        function="string_to_array",
                        output_field=memory.db.fields.ArrayField(base_field=models.TextField(), size=None),
                    ),
                    function="array_to_tsvector",
                    output_field=memory.db.fields.SearchVectorField(),
                ),
                name="memory_passage_terms",
            ),
        ),
        *add_index(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("retry_at__isnull", False)), fields=["retry_at"], name="memory_passage_waiting"
            ),
        ),
        *add_index(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("chunk", 0), ("judged", False), ("kind__in", ["memory", "message"])),
                fields=["search_index", "session"],
                name="memory_passage_unjudged",
            ),
        ),
    ]
