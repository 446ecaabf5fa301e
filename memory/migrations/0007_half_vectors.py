"""Puts the half-precision vectors in the place of the full ones. It changes only the catalogue."""

from importlib import import_module

from django.db import migrations

import memory.db.constraints
import memory.db.fields

LOCK_ALL = import_module("memory.migrations.0005_columns").LOCK_ALL
RENAME_HNSW = """
DO $$
DECLARE
    built name;
BEGIN
    FOR built IN SELECT indexrelid::regclass FROM pg_index WHERE indrelid = 'memory_passage'::regclass
                 AND starts_with(indexrelid::regclass::text, 'memory_half_') LOOP
        EXECUTE format('ALTER INDEX %I RENAME TO %I', built, replace(built, '_half_', '_hnsw_'));
    END LOOP;
END $$
"""
# Going back loses the HNSW indexes, which `reindex` builds again.
COPY_BACK = "UPDATE memory_passage SET embedding = half; UPDATE memory_searchindex SET has_hnsw = false"


class Migration(migrations.Migration):
    dependencies = [("memory", "0006_backfill")]

    operations = [
        migrations.RunSQL([LOCK_ALL], migrations.RunSQL.noop),
        migrations.RemoveConstraint("passage", "memory_passage_halved"),
        migrations.RemoveConstraint("passage", "memory_passage_stamped"),
        migrations.RemoveIndex("passage", "memory_passage_words"),
        migrations.RemoveIndex("passage", "memory_passage_backlog"),
        migrations.RemoveField("passage", "packed"),
        migrations.RemoveField("passage", "search_vector"),
        migrations.RunSQL(migrations.RunSQL.noop, [f"SET CONSTRAINTS ALL IMMEDIATE; {COPY_BACK}"]),
        migrations.RemoveField("passage", "embedding"),
        migrations.RenameField("passage", "half", "embedding"),
        migrations.RunSQL([RENAME_HNSW], migrations.RunSQL.noop),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="NEW.stamp = memory_stamp();\nNEW.stamped_at = statement_timestamp();\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at, pinned",
                name="memory_passage_stamped",
            ),
        ),
    ]
