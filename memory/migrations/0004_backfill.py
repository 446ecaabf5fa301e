"""Brings the rows of release 0.1.0 up to date. In small steps, so that reads and writes go on."""

import json

from django.contrib.postgres.operations import AddIndexConcurrently, RemoveIndexConcurrently
from django.db import migrations, models

from memory.migrations._text_0004 import digest as digest_of
from memory.migrations._text_0004 import spoken, traits

BATCH = 500
READ = """
    SELECT passage_id, text, coalesce(e.role, ''), coalesce(e.content, m.content), digest
    FROM (SELECT * FROM memory_passage WHERE passage_id > %s ORDER BY passage_id LIMIT %s) p
    LEFT JOIN memory_entry e USING (entry_id) LEFT JOIN memory_memory m USING (memory_id) ORDER BY passage_id
"""
# A passage that a writer holds is left for the next pass, since waiting for it could deadlock.
WRITE = """
    UPDATE memory_passage SET traits = new.traits, digest = new.digest
    FROM jsonb_to_recordset(%(rows)s::jsonb) new (id uuid, traits int, digest bigint)
    WHERE passage_id = new.id AND passage_id = ANY(ARRAY(
        SELECT passage_id FROM memory_passage WHERE passage_id = ANY(%(ids)s::uuid[]) FOR NO KEY UPDATE SKIP LOCKED))
"""
# Any update gives a dated memory the fingerprint by which a replay is known.
ENDED = "SELECT memory_id FROM memory_memory WHERE superseded_at IS NOT NULL AND occurred_at <> created_at"
TOUCH = "UPDATE memory_memory SET fingerprint = NULL WHERE memory_id = %s"
PASSES = 3


def fill(apps, schema_editor):
    with schema_editor.connection.cursor() as cursor:
        for _ in range(PASSES):
            if not one_pass(cursor):
                return


def fingerprint(apps, schema_editor):
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(ENDED)
        for row in cursor.fetchall():
            cursor.execute(TOUCH, row)


def one_pass(cursor):
    """Gives the number of passages that it had to leave."""
    last, left = "00000000-0000-0000-0000-000000000000", 0
    while True:
        cursor.execute(READ, [last, BATCH])
        if not (found := cursor.fetchall()):
            return left
        last = found[-1][0]
        rows = [
            {"id": str(id), "traits": traits(text, role), "digest": digest_of(spoken(whole, role))}
            for id, text, role, whole, digest in found
            if whole is not None and not digest
        ]
        if rows:
            cursor.execute(WRITE, {"rows": json.dumps(rows), "ids": [row["id"] for row in rows]})
            left += len(rows) - cursor.rowcount


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("memory", "0003_columns")]
    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop),
        migrations.RunPython(fingerprint, migrations.RunPython.noop),
        # What an interrupted run left.
        migrations.RunSQL("DROP INDEX CONCURRENTLY IF EXISTS memory_memory_chain", migrations.RunSQL.noop),
        AddIndexConcurrently(
            "memory",
            models.Index(
                condition=models.Q(("key__isnull", False)),
                fields=["key", "user", "agent", "occurred_at"],
                name="memory_memory_chain",
            ),
        ),
        RemoveIndexConcurrently("memory", "memory_memory_key"),
        migrations.RunSQL(
            [
                "DROP INDEX CONCURRENTLY IF EXISTS memory_doc_source",
                "CREATE UNIQUE INDEX CONCURRENTLY memory_doc_source ON memory_doc (source) WHERE source IS NOT NULL",
            ],
            "DROP INDEX memory_doc_source",
            state_operations=[
                migrations.AddConstraint(
                    "doc",
                    models.UniqueConstraint(
                        condition=models.Q(("source__isnull", False)), fields=("source",), name="memory_doc_source"
                    ),
                )
            ],
        ),
    ]
