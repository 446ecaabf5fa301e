"""What changes only the catalogue, and so takes a moment whatever the tables hold."""

import uuid
from importlib import import_module

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
import pgvector.django
from django.db import migrations, models

import memory.db.constraints
import memory.db.fields

LOCK_ALL = import_module("memory.migrations.0003_columns").LOCK_ALL.replace(
    "memory_sweep", "memory_source, memory_tombstone, memory_session, memory_agent"
)
# Half precision cannot hold a very long or very short vector, so such a one keeps only its direction.
HALVED = "CASE WHEN vector_norm({0}) BETWEEN 0.01 AND 60000 THEN {0} ELSE l2_normalize({0}) END::halfvec"
ADDED_BY = """
ALTER TABLE memory_memory ADD CONSTRAINT memory_memory_added_by_fk FOREIGN KEY (added_by_id, developer_id)
REFERENCES memory_user (user_id, developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED NOT VALID
"""
# When the last of a fact's sources expires; NULL if one never does.
SOURCES_EXPIRE = """
CREATE FUNCTION memory_sources_expire(fact uuid) RETURNS timestamptz LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT nullif(max(coalesce(expires_at, 'infinity')), 'infinity')
            FROM memory_source JOIN memory_entry USING (entry_id) WHERE memory_id = fact);
END $$
"""
# Moves what each agent has in a user's default session to a default session of its own. Older exports need it too.
SEPARATE = """
CREATE FUNCTION memory_separate_default_session(shared_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    old memory_session;
    agent memory_agent;
    own_name text;
    own_id uuid;
    start integer;
BEGIN
    SELECT * INTO old FROM memory_session WHERE session_id = shared_id FOR NO KEY UPDATE;
    FOR agent IN SELECT * FROM memory_agent WHERE agent_id IN (
        SELECT agent_id FROM memory_entry WHERE session_id = shared_id
        UNION SELECT agent_id FROM memory_memory WHERE session_id = shared_id
        UNION SELECT agent_id FROM memory_doc WHERE session_id = shared_id
    ) LOOP
        own_name = 'default:' || CASE WHEN length(agent.external_id) <= 200 THEN agent.external_id
                                      ELSE encode(sha256(convert_to(agent.external_id, 'UTF8')), 'hex') END;
        own_id = memory_uuid7();
        INSERT INTO memory_session SELECT * FROM jsonb_populate_record(
            old, jsonb_build_object('session_id', own_id, 'public_id', own_id, 'external_id', own_name)
        ) ON CONFLICT DO NOTHING;
        SELECT session_id INTO own_id FROM memory_session WHERE user_id = old.user_id AND external_id = own_name
        FOR NO KEY UPDATE;
        SELECT coalesce(max(position) + 1, 0) INTO start FROM memory_entry WHERE session_id = own_id;
        UPDATE memory_entry e SET session_id = own_id, position = start + moved.place, external_id = CASE
            WHEN NOT EXISTS (SELECT FROM memory_entry WHERE session_id = own_id AND external_id = e.external_id)
            THEN e.external_id END
        FROM (SELECT entry_id, row_number() OVER (ORDER BY position) - 1 AS place FROM memory_entry
              WHERE session_id = shared_id AND agent_id = agent.agent_id) moved
        WHERE e.entry_id = moved.entry_id;
        UPDATE memory_doc d SET session_id = own_id, key = CASE
            WHEN NOT EXISTS (SELECT FROM memory_doc WHERE session_id = own_id AND key = d.key) THEN d.key END
        WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_memory SET session_id = own_id WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_job SET session_id = own_id WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_relation SET session_id = own_id
        WHERE session_id = shared_id AND head_id IN (SELECT entry_id FROM memory_entry WHERE session_id = own_id);
        INSERT INTO memory_participant (participant_id, developer_id, session_id, agent_id)
        VALUES (memory_uuid7(), old.developer_id, own_id, agent.agent_id) ON CONFLICT DO NOTHING;
    END LOOP;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_backfill")]

    operations = [
        migrations.RunSQL([LOCK_ALL], migrations.RunSQL.noop),
        migrations.RunSQL([SOURCES_EXPIRE], "DROP FUNCTION memory_sources_expire"),
        migrations.RunSQL([SEPARATE], "DROP FUNCTION memory_separate_default_session"),
        migrations.CreateModel(
            name="FittedClassifiers",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="fitted_classifiers_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.CharField(help_text="A digest of the embedder and the examples.", unique=True)),
                ("weights", models.BinaryField()),
            ],
            options={
                "verbose_name_plural": "fitted classifiers",
            },
        ),
        migrations.CreateModel(
            name="ImportedRow",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="imported_row_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "table",
                    models.UUIDField(
                        help_text="A hash of the file's path or name, and of the owners that it was imported for."
                    ),
                ),
                ("digest", models.UUIDField(help_text="Of the whole row.")),
                ("words", models.UUIDField(help_text="A hash of its owners and its content.")),
                (
                    "identity",
                    models.UUIDField(help_text="A hash of its owners and its key or id, or else the same as `words`."),
                ),
                ("version", models.PositiveIntegerField(help_text="The memory's, as it was imported.")),
                (
                    "lasts_until",
                    models.DateTimeField(
                        help_text="After that, its memory has expired, and was not forgotten.", null=True
                    ),
                ),
                ("has_left", models.BooleanField(default=False, help_text="The file no longer has it.")),
            ],
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="recall_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "turn",
                    models.CharField(
                        blank=True, help_text="Its place in a prompt. It has none if it was made as a context."
                    ),
                ),
                ("today", models.DateField()),
                ("lines", models.JSONField(default=list)),
                (
                    "records",
                    memory.db.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, help_text="Those that its lines quote.", size=None
                    ),
                ),
                (
                    "earlier",
                    memory.db.fields.ArrayField(
                        base_field=models.UUIDField(),
                        default=list,
                        help_text="The recalls that its prompt had already.",
                        size=None,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "expires_at",
                    models.DateTimeField(help_text="It has none while the chat's prompt repeats it.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="window_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("max_tokens", models.PositiveIntegerField(default=0)),
                (
                    "first",
                    models.UUIDField(
                        help_text="The message that it opens with, once earlier ones have left.", null=True
                    ),
                ),
                ("start", models.IntegerField(default=0, help_text="That message's position.")),
                (
                    "shortened",
                    models.JSONField(default=dict, help_text="The tokens that messages were cut to; 0 leaves one out."),
                ),
                ("sent", models.JSONField(default=list, help_text="A checksum of each message as it was last given.")),
                (
                    "unbound",
                    models.JSONField(default=list, help_text="The messages whose thinking blocks no longer hold."),
                ),
                ("summary", models.TextField(blank=True)),
                (
                    "summarised",
                    models.IntegerField(default=0, help_text="The summary is of the messages before this position."),
                ),
                ("retry_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="block",
            name="memory_block_history",
        ),
        migrations.RemoveConstraint(
            model_name="block",
            name="memory_block_times",
        ),
        migrations.RemoveConstraint(
            model_name="doc",
            name="memory_doc_passages",
        ),
        migrations.RemoveConstraint(
            model_name="entry",
            name="memory_entry_signals",
        ),
        migrations.RemoveConstraint(
            model_name="entry",
            name="memory_entry_passages",
        ),
        migrations.RemoveConstraint(
            model_name="entry",
            name="memory_entry_edited",
        ),
        migrations.RemoveConstraint(
            model_name="item",
            name="memory_item_passages",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_signals",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_passages",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_repeats",
        ),
        migrations.RemoveConstraint(
            model_name="source",
            name="memory_source_last",
        ),
        migrations.AddField(
            model_name="apikey",
            name="agents",
            field=memory.db.fields.ArrayField(
                base_field=models.CharField(),
                blank=True,
                db_default=[],
                default=list,
                help_text="For a key that is bound to a user: the agents whose knowledge it may read, with commas between.",
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="share",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="For a key that is bound to a user: it may add facts to the knowledge of its agents.",
                verbose_name="may share",
            ),
        ),
        migrations.AddField(
            model_name="block",
            name="written_at",
            field=models.DateTimeField(
                editable=False, help_text="Of its text, if other fields changed since.", null=True
            ),
        ),
        migrations.AddField(
            model_name="doc",
            name="imported",
            field=models.JSONField(
                editable=False, help_text="What its file gave it, to tell later edits by.", null=True
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="pending",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, help_text="Then it is not recalled."
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="starts_history",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, help_text="A compacted history starts with it."
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="utc_offset",
            field=models.DurationField(
                editable=False, help_text="Of the speaker's zone, if that is not UTC.", null=True
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="withdrawn",
            field=models.JSONField(editable=False, help_text="The sentences that are not recalled.", null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="added_by",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                editable=False,
                help_text="Who shared it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.user",
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="pinned",
            field=models.BooleanField(db_default=False, default=False, help_text="Then it is in every context."),
        ),
        migrations.AddField(
            model_name="memory",
            name="withdrawal",
            field=models.UUIDField(editable=False, help_text="Then it is not recalled.", null=True),
        ),
        migrations.AddField(
            model_name="passage",
            name="first_day",
            field=models.DateField(blank=True, help_text="Of the days that it speaks of, as by “tomorrow”.", null=True),
        ),
        migrations.AddField(
            model_name="passage",
            name="judged",
            field=models.BooleanField(db_default=False, help_text="Whether the classifiers have seen it."),
        ),
        migrations.AddField(
            model_name="passage",
            name="last_day",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="passage",
            name="pinned",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="passage",
            name="scores",
            field=models.BinaryField(help_text="How surely it is lasting, of its kind, and of each topic.", null=True),
        ),
        migrations.AddField(
            model_name="searchindex",
            name="classifiers",
            field=models.CharField(blank=True, db_default="", default="", help_text="The key of those that judged it."),
        ),
        migrations.AddField(
            model_name="searchindex",
            name="revision",
            field=models.CharField(blank=True, db_default="", default="", help_text="Of the model, where we pin it."),
        ),
        migrations.AddField(
            model_name="searchindex",
            name="upgraded",
            field=models.JSONField(
                db_default={}, default=dict, editable=False, help_text="How far an upgrade has come."
            ),
        ),
        migrations.AddField(
            model_name="stafflimit",
            name="all_developers",
            field=models.BooleanField(db_default=False, default=False, help_text="Grants every developer."),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="text",
            field=models.UUIDField(help_text="A hash of the text that was forgotten.", null=True),
        ),
        migrations.AlterField(
            model_name="stafflimit",
            name="developer",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'UPDATE' AND NEW.content = OLD.content THEN\n    NEW.version = OLD.version;\n    NEW.via = OLD.via;\n    NEW.written_at = coalesce(OLD.written_at, OLD.updated_at);\n    RETURN NEW;\nELSIF TG_OP = 'UPDATE' THEN\n    INSERT INTO memory_blockversion (block_version_id, developer_id, block_id, version, content, changed_at, via)\n    VALUES (memory_uuid7(), OLD.developer_id, OLD.block_id, OLD.version, OLD.content,\n            coalesce(OLD.written_at, OLD.updated_at), OLD.via);\n    NEW.written_at = NULL;\n    NEW.version = OLD.version + 1;\n    NEW.via = '';\nEND IF;\nNEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_block_history",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,written_at}'::text[] <> to_jsonb(OLD) - '{updated_at,written_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_block_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN\n    DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_doc_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="IF EXISTS (SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM new_rows EXCEPT SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM old_rows) THEN\n    EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at)\n             FROM (SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM new_rows EXCEPT SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM old_rows) moved, memory_doc r\n             WHERE r.doc_id = moved.doc_id AND p.doc_id = moved.doc_id';\nEND IF;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER UPDATE",
                name="memory_doc_copies",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_entry = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'entry', changed.entry_id, changed.entry_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.pending, OLD.withdrawn, OLD.occurred_at, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.pending, NEW.withdrawn, NEW.occurred_at, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),\n                 ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_entry_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.pending, OLD.withdrawn, OLD.occurred_at) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.pending, NEW.withdrawn, NEW.occurred_at) THEN\n    DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_entry_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="IF EXISTS (SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM new_rows EXCEPT SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM old_rows) THEN\n    EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at, r.position)\n             FROM (SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM new_rows EXCEPT SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM old_rows) moved, memory_entry r\n             WHERE r.entry_id = moved.entry_id AND p.entry_id = moved.entry_id';\nEND IF;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER UPDATE",
                name="memory_entry_copies",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="NEW.parts = nullif(NEW.parts, OLD.parts);\nNEW.payload = nullif(NEW.payload, OLD.payload);\nSELECT jsonb_agg(each) INTO NEW.withdrawn FROM jsonb_array_elements(NEW.withdrawn) each\nWHERE strpos(NEW.content, each ->> 'text') > 0;\nRETURN NEW;",
                each="FOR EACH ROW WHEN (OLD.content <> NEW.content)",
                event="BEFORE UPDATE OF content",
                name="memory_entry_edited",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="UPDATE memory_memory SET expires_at = memory_sources_expire(memory_id)\nWHERE memory_id = ANY(ARRAY(SELECT memory_id FROM memory_source WHERE entry_id = NEW.entry_id))\n  AND extracted AND ttl IS NULL AND (expires_at > statement_timestamp()) IS NOT FALSE;\nRETURN NULL;",
                each="FOR EACH ROW WHEN (OLD.expires_at IS DISTINCT FROM NEW.expires_at)",
                event="AFTER UPDATE",
                name="memory_entry_facts_expire",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="UPDATE memory_window SET summary = '', summarised = 0\nWHERE session_id = OLD.session_id AND summarised > OLD.position;\nRETURN NULL;",
                each="FOR EACH ROW",
                event="AFTER DELETE OR UPDATE OF content, pending, withdrawn",
                name="memory_entry_summarised",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN\n    DELETE FROM memory_passage WHERE item_id = OLD.item_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_item_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="IF EXISTS (SELECT item_id, developer_id, user_id, namespace, expires_at FROM new_rows EXCEPT SELECT item_id, developer_id, user_id, namespace, expires_at FROM old_rows) THEN\n    EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, namespace, expires_at) = ROW(r.developer_id, r.user_id, r.namespace, r.expires_at)\n             FROM (SELECT item_id, developer_id, user_id, namespace, expires_at FROM new_rows EXCEPT SELECT item_id, developer_id, user_id, namespace, expires_at FROM old_rows) moved, memory_item r\n             WHERE r.item_id = moved.item_id AND p.item_id = moved.item_id';\nEND IF;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER UPDATE",
                name="memory_item_copies",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_memory = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'memory', changed.memory_id, changed.public_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND (ROW(OLD.content, OLD.language, OLD.withdrawal, OLD.memory_type, OLD.category, OLD.key, OLD.pinned, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.withdrawal, NEW.memory_type, NEW.category, NEW.key, NEW.pinned, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id) OR OLD.superseded_at IS NOT NULL AND NEW.superseded_at IS NULL)),\n                 ('superseded', TG_OP = 'UPDATE' AND OLD.superseded_at IS NULL AND NEW.superseded_at IS NOT NULL)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_memory_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.language, OLD.withdrawal) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.withdrawal) THEN\n    DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_memory_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF EXISTS (SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM new_rows EXCEPT SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM old_rows) THEN\n    EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at, r.superseded_at, r.pinned)\n             FROM (SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM new_rows EXCEPT SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM old_rows) moved, memory_memory r\n             WHERE r.memory_id = moved.memory_id AND p.memory_id = moved.memory_id';\nEND IF;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER UPDATE",
                name="memory_memory_copies",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.fingerprint = CASE\n    WHEN NEW.public_id <> NEW.memory_id::text OR (TG_OP = 'INSERT' AND NEW.superseded_at IS NOT NULL) THEN NULL\n    WHEN NEW.expires_at <= statement_timestamp() OR NEW.withdrawal IS NOT NULL THEN NULL\n    WHEN NEW.superseded_at <= statement_timestamp() AND NEW.occurred_at = NEW.created_at THEN NULL\n    ELSE memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,\n                            NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;\nIF TG_OP = 'INSERT' THEN\n    UPDATE memory_memory SET fingerprint = NULL  -- it has expired, or its end was dated ahead and has come\n    WHERE fingerprint = NEW.fingerprint AND (\n        expires_at <= statement_timestamp() OR superseded_at <= statement_timestamp() AND occurred_at = created_at);\nELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint\n      AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN\n    NEW.fingerprint = NULL;  -- an edit is never refused for repeating another memory\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_memory_repeats",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF coalesce(NEW.expires_at, 'infinity') > coalesce(memory_sources_expire(NEW.memory_id), 'infinity') THEN\n    NEW.extracted = false;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW WHEN (OLD.extracted AND OLD.expires_at IS DISTINCT FROM NEW.expires_at)",
                event="BEFORE UPDATE",
                name="memory_memory_extended",
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE fact memory_memory;\nBEGIN\n    -- Locked first, or two deletes could each leave the fact to the other's source.\n    SELECT * INTO fact FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted FOR UPDATE;\n    IF NOT FOUND THEN\n        RETURN NULL;\n    ELSIF EXISTS (SELECT FROM memory_source WHERE memory_id = fact.memory_id) THEN\n        UPDATE memory_memory SET expires_at = least(expires_at, memory_sources_expire(memory_id))\n        WHERE memory_id = fact.memory_id;\n        RETURN NULL;\n    END IF;\n    UPDATE memory_memory SET superseded_at = fact.superseded_at, superseded_by_id = fact.superseded_by_id\n    WHERE superseded_by_id = fact.memory_id AND (fact.expires_at > statement_timestamp()) IS NOT FALSE;\n    DELETE FROM memory_memory WHERE memory_id = fact.memory_id;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW",
                event="AFTER DELETE",
                name="memory_source_last",
            ),
        ),
        migrations.AddConstraint(
            model_name="stafflimit",
            constraint=memory.db.constraints.Trigger(
                body="INSERT INTO memory_stafflimit (staff_limit_id, staff_id) SELECT memory_uuid7(), OLD.staff_id\nWHERE NOT EXISTS (SELECT FROM memory_stafflimit WHERE staff_id = OLD.staff_id FOR KEY SHARE);\nRETURN NULL;",
                each="FOR EACH ROW",
                event="AFTER DELETE OR UPDATE OF staff_id",
                name="memory_stafflimit_last",
            ),
        ),
        migrations.AddField(
            model_name="fittedclassifiers",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddField(
            model_name="importedrow",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddField(
            model_name="importedrow",
            name="memory",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="imported_rows",
                to="memory.memory",
            ),
        ),
        migrations.AddField(
            model_name="recall",
            name="agent",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.agent",
            ),
        ),
        migrations.AddField(
            model_name="recall",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddField(
            model_name="recall",
            name="entry",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.entry",
            ),
        ),
        migrations.AddField(
            model_name="recall",
            name="session",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.session",
            ),
        ),
        migrations.AddField(
            model_name="recall",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.user",
            ),
        ),
        migrations.AddField(
            model_name="window",
            name="agent",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.agent",
            ),
        ),
        migrations.AddField(
            model_name="window",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddField(
            model_name="window",
            name="session",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.session",
            ),
        ),
        migrations.AddField(
            model_name="window",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.user",
            ),
        ),
        migrations.AddConstraint(
            model_name="importedrow",
            constraint=memory.db.constraints.TenantForeignKey(
                field="memory", name="memory_importedrow_memory_fk", on_delete="SET NULL"
            ),
        ),
        migrations.AddConstraint(
            model_name="importedrow",
            constraint=models.UniqueConstraint(fields=("table", "digest", "developer"), name="memory_importedrow_once"),
        ),
        migrations.AddIndex(
            model_name="recall",
            index=models.Index(
                condition=models.Q(("expires_at", None)), fields=["session"], name="memory_recall_in_use"
            ),
        ),
        migrations.AddIndex(
            model_name="recall",
            index=memory.db.fields.GinIndex(fields=["records"], name="memory_recall_records"),
        ),
        migrations.AddIndex(
            model_name="recall",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_recall_expiry"
            ),
        ),
        migrations.AddConstraint(
            model_name="recall",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_recall_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="recall",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_recall_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="recall",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_recall_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="recall",
            constraint=memory.db.constraints.TenantForeignKey(
                field="entry", name="memory_recall_entry_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddIndex(
            model_name="window",
            index=models.Index(
                condition=models.Q(("start__gt", models.F("summarised"))), fields=["retry_at"], name="memory_window_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="window",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_window_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="window",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_window_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="window",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_window_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="window",
            constraint=models.UniqueConstraint(
                fields=("session", "user", "agent", "developer"), name="memory_window_once", nulls_distinct=False
            ),
        ),
        migrations.RunSQL(
            [ADDED_BY],
            "ALTER TABLE memory_memory DROP CONSTRAINT memory_memory_added_by_fk",
            state_operations=[
                migrations.AddConstraint(
                    model_name="memory",
                    constraint=memory.db.constraints.TenantForeignKey(
                        field="added_by", name="memory_memory_added_by_fk", on_delete="CASCADE"
                    ),
                )
            ],
        ),
        # The next migration copies the stored vectors to this column, and the one after puts it in their place.
        migrations.AddField("passage", "half", pgvector.django.HalfVectorField(blank=True, editable=False, null=True)),
        migrations.AddConstraint(
            "passage",
            memory.db.constraints.Trigger(
                name="memory_passage_halved",
                event="BEFORE INSERT OR UPDATE OF embedding",
                body=f"NEW.half = {HALVED.format('NEW.embedding')};\nRETURN NEW;",
            ),
        ),
    ]
