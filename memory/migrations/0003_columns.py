import uuid

import django.db.models.deletion
from django.db import migrations, models

import memory.db.constraints
import memory.db.fields

# Servers go on meanwhile, and take these tables in every order. Taking them one by one would deadlock, and waiting for
# one would hold up all the calls behind us. So take them all at once, or let go and try again, for some minutes.
LOCK_ALL = """
DO $$
DECLARE
    usual text = current_setting('lock_timeout');
BEGIN
    FOR attempt IN 1..1000 LOOP
        BEGIN
            SET LOCAL lock_timeout = '60ms';
            LOCK TABLE memory_receipt, memory_apikey, memory_searchindex, memory_user, memory_memory, memory_entry,
                memory_doc, memory_item, memory_block, memory_passage, memory_sweep, memory_stafflimit, memory_developer;
            PERFORM set_config('lock_timeout', usual, true);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.2);
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = 'a long transaction, such as a backup, holds the memory tables; migrate after it';
END $$
"""


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_tables"),
    ]

    operations = [
        migrations.RunSQL([LOCK_ALL], migrations.RunSQL.noop),
        migrations.AlterModelOptions(name="user", options={"verbose_name_plural": "people"}),
        migrations.CreateModel(
            name="AccountLink",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="account_link_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("account_id", models.CharField(db_index=True)),
                (
                    "deleting_since",
                    models.DateTimeField(editable=False, help_text="Of an account in another database.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingSignal",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="pending_signal_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("event", models.CharField()),
                ("model", models.CharField()),
                ("row_id", models.UUIDField()),
                ("public_id", models.CharField()),
                ("developer_name", models.CharField(null=True)),
                ("user_name", models.CharField(null=True)),
                ("noted_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="tombstone_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="doc",
            name="memory_doc_passages",
        ),
        migrations.RemoveConstraint(
            model_name="doc",
            name="memory_doc_times",
        ),
        migrations.RemoveConstraint(
            model_name="entry",
            name="memory_entry_passages",
        ),
        migrations.RemoveConstraint(
            model_name="entry",
            name="memory_entry_times",
        ),
        migrations.RemoveConstraint(
            model_name="item",
            name="memory_item_passages",
        ),
        migrations.RemoveConstraint(
            model_name="item",
            name="memory_item_times",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_passages",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_times",
        ),
        migrations.RemoveConstraint(
            model_name="memory",
            name="memory_memory_repeats",
        ),
        migrations.RemoveConstraint(
            model_name="passage",
            name="memory_passage_stamped",
        ),
        migrations.AddField(
            model_name="apikey",
            name="made_by",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                editable=False,
                help_text="It ends with that key.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.apikey",
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="manage_keys",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="It can make, list and revoke keys.",
                verbose_name="manages keys",
            ),
        ),
        migrations.AddField(
            model_name="doc",
            name="has_time",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="doc",
            name="index_error",
            field=models.TextField(db_default="", default="", editable=False, help_text="Why upkeep set it aside."),
        ),
        migrations.AddField(
            model_name="doc",
            name="source",
            field=models.CharField(
                db_collation="C",
                editable=False,
                help_text="The host's row that it mirrors, as `app.model:pk`.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="has_time",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="entry",
            name="index_error",
            field=models.TextField(db_default="", default="", editable=False, help_text="Why upkeep set it aside."),
        ),
        migrations.AddField(
            model_name="entry",
            name="payload",
            field=models.TextField(editable=False, help_text="Its provider's JSON, if that has more.", null=True),
        ),
        migrations.AddField(
            model_name="entry",
            name="payload_class",
            field=models.CharField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="index_error",
            field=models.TextField(db_default="", default="", editable=False, help_text="Why upkeep set it aside."),
        ),
        migrations.AddField(
            model_name="memory",
            name="has_time",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="memory",
            name="index_error",
            field=models.TextField(db_default="", default="", editable=False, help_text="Why upkeep set it aside."),
        ),
        migrations.AddField(
            model_name="passage",
            name="digest",
            field=models.BigIntegerField(db_default=0, help_text="Of the record's whole text; 0 if unknown."),
        ),
        migrations.AddField(
            model_name="passage",
            name="has_time",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="passage",
            name="traits",
            field=models.IntegerField(db_default=0, help_text="The flags of `text.traits`."),
        ),
        migrations.AddField(
            model_name="receipt",
            name="shown",
            field=models.JSONField(
                help_text="The rows in the reply. It is given again only while they are there.", null=True
            ),
        ),
        migrations.AddField(
            model_name="searchindex",
            name="stemmer",
            field=models.CharField(
                blank=True, db_default="", default="", help_text="Stems change between its releases."
            ),
        ),
        migrations.AddField(
            model_name="sweep",
            name="synced",
            field=models.JSONField(db_default={}, default=dict, help_text="How far it came in each registered model."),
        ),
        migrations.AlterField(
            model_name="stafflimit",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=memory.db.constraints.TenantForeignKey(
                field="made_by", name="memory_apikey_made_by_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=memory.db.constraints.TenantKey(name="memory_apikey_tenant"),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_block = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'block', changed.block_id, changed.block_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.key, OLD.content, OLD.description, OLD.user_id) IS DISTINCT FROM ROW(NEW.key, NEW.content, NEW.description, NEW.user_id)),\n                 ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_block_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_doc = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'doc', changed.doc_id, changed.doc_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),\n                 ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_doc_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN\n    DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at\n    WHERE doc_id = OLD.doc_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_doc_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_doc_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_entry = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'entry', changed.entry_id, changed.entry_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),\n                 ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_entry_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.name, OLD.role, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language) THEN\n    DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at, OLD.position) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at, NEW.position) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at, position = NEW.position\n    WHERE entry_id = OLD.entry_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_entry_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_entry_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="NEW.parts = nullif(NEW.parts, OLD.parts);\nNEW.payload = nullif(NEW.payload, OLD.payload);\nRETURN NEW;",
                each="FOR EACH ROW WHEN (OLD.content <> NEW.content)",
                event="BEFORE UPDATE OF content",
                name="memory_entry_edited",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_item = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'item', changed.item_id, changed.item_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.namespace, OLD.key, OLD.value) IS DISTINCT FROM ROW(NEW.namespace, NEW.key, NEW.value)),\n                 ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_item_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN\n    DELETE FROM memory_passage WHERE item_id = OLD.item_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.namespace, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.namespace, NEW.expires_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, namespace = NEW.namespace, expires_at = NEW.expires_at\n    WHERE item_id = OLD.item_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_item_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_item_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="DECLARE changed memory_memory = coalesce(NEW, OLD);\nBEGIN\n    INSERT INTO memory_pendingsignal\n        (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)\n    SELECT memory_uuid7(), changed.developer_id, event, 'memory', changed.memory_id, changed.public_id::text,\n           (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),\n           (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()\n    FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),\n                 ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.language, OLD.memory_type, OLD.category, OLD.key, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.memory_type, NEW.category, NEW.key, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),\n                 ('superseded', TG_OP = 'UPDATE' AND OLD.superseded_at IS NULL AND NEW.superseded_at IS NOT NULL)) events (event, happened)\n    WHERE happened;\n    RETURN NULL;\nEND;",
                each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
                event="AFTER INSERT OR UPDATE OR DELETE",
                name="memory_memory_signals",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.language) THEN\n    DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;\n    NEW.indexed = false;\n    NEW.index_error = '';\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at, OLD.superseded_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at, NEW.superseded_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at, superseded_at = NEW.superseded_at\n    WHERE memory_id = OLD.memory_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_memory_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_memory_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.fingerprint = CASE\n    WHEN NEW.public_id <> NEW.memory_id::text OR (TG_OP = 'INSERT' AND NEW.superseded_at IS NOT NULL) THEN NULL\n    WHEN NEW.superseded_at <= statement_timestamp() AND NEW.occurred_at = NEW.created_at THEN NULL\n    ELSE memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,\n                            NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;\nIF TG_OP = 'INSERT' THEN\n    DELETE FROM memory_memory WHERE fingerprint = NEW.fingerprint AND expires_at <= statement_timestamp();\n    UPDATE memory_memory SET fingerprint = NULL  -- its end was dated ahead, and has come\n    WHERE fingerprint = NEW.fingerprint AND superseded_at <= statement_timestamp() AND occurred_at = created_at;\nELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint\n      AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN\n    NEW.fingerprint = NULL;  -- an edit is never refused for repeating another memory\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_memory_repeats",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF OLD.extracted AND OLD.content <> NEW.content THEN\n    NEW.extracted = false;\n    IF NEW.ttl IS NULL AND NEW.expires_at = OLD.expires_at THEN\n        NEW.expires_at = NULL;\n    END IF;\nELSIF NEW.extracted AND NOT OLD.extracted AND OLD.version > 1 THEN  -- an instance read before the correction\n    NEW.extracted = false;\n    IF NEW.ttl IS NULL THEN\n        NEW.expires_at = OLD.expires_at;\n    END IF;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OF content, extracted",
                name="memory_memory_corrected",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="NEW.stamp = memory_stamp();\nNEW.stamped_at = statement_timestamp();\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at",
                name="memory_passage_stamped",
            ),
        ),
        migrations.AddField(
            model_name="accountlink",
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
            model_name="accountlink",
            name="user",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="account_links",
                to="memory.user",
            ),
        ),
        migrations.AddField(
            model_name="pendingsignal",
            name="developer",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="developer",
            field=models.ForeignKey(
                db_index=False,
                default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.developer",
            ),
        ),
        migrations.AddIndex(
            model_name="accountlink",
            index=models.Index(
                condition=models.Q(("deleting_since__isnull", False)),
                fields=["deleting_since"],
                name="memory_accountlink_deleting",
            ),
        ),
        migrations.AddConstraint(
            model_name="accountlink",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_accountlink_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="accountlink",
            constraint=models.UniqueConstraint(fields=("user", "account_id"), name="memory_accountlink_once"),
        ),
    ]
