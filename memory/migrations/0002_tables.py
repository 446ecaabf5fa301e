import datetime
import uuid

import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.datetime
import django.db.models.functions.text
import pgvector.django.vector
from django.db import migrations, models

import memory.db.constraints
import memory.db.fields
import memory.db.partitions
import memory.namespaces


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memory", "0001_functions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Developer",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="developer_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.IdField(unique=True)),
                (
                    "active",
                    models.BooleanField(default=True, help_text="The keys of an inactive developer are refused."),
                ),
            ],
            options={
                "constraints": [
                    memory.db.constraints.Trigger(
                        body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                        each="FOR EACH ROW",
                        event="BEFORE UPDATE",
                        name="memory_developer_times",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="counter_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.BigIntegerField(unique=True)),
                ("count", models.PositiveIntegerField()),
                ("expires_at", models.DateTimeField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "public_id",
                    memory.db.fields.IdField(
                        blank=True, db_collation="C", db_default="", editable=False, verbose_name="id"
                    ),
                ),
                (
                    "external_id",
                    memory.db.fields.IdField(
                        blank=True, db_default="", help_text="Your own name for it. Defaults to the id."
                    ),
                ),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "id",
                    models.UUIDField(
                        db_column="agent_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.LabelField(blank=True)),
                ("canonical_name", memory.db.fields.IdField(blank=True, null=True)),
                ("about", memory.db.fields.ContentField(blank=True)),
                ("model", memory.db.fields.LabelField(blank=True)),
                ("instructions", memory.db.fields.ValueField(blank=True, default=list)),
                ("default_settings", memory.db.fields.ValueField(blank=True, null=True)),
                ("default_system_template", memory.db.fields.ContentField(blank=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DiscardedFile",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="discarded_file_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "ttl",
                    models.DurationField(
                        blank=True,
                        help_text="Sets the expiry, counted from now or the last refresh.",
                        null=True,
                        verbose_name="time to live",
                    ),
                ),
                ("expires_at", memory.db.fields.SetByTrigger(blank=True, null=True)),
                ("indexed", models.BooleanField(db_default=False, default=False, editable=False)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "language",
                    memory.db.fields.LanguageField(
                        blank=True, db_default="", default="", help_text="Empty means the store's language."
                    ),
                ),
                (
                    "occurred_at",
                    models.DateTimeField(
                        blank=True,
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="Event time. Empty means now.",
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="entry_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("position", models.IntegerField(db_default=-1, editable=False)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("user", "user"),
                            ("assistant", "assistant"),
                            ("system", "system"),
                            ("developer", "developer"),
                            ("tool", "tool"),
                            ("function", "function"),
                        ],
                        default="user",
                    ),
                ),
                ("name", memory.db.fields.LabelField(blank=True, help_text="The speaker.")),
                ("content", memory.db.fields.ContentField(blank=True)),
                (
                    "parts",
                    memory.db.fields.ValueField(
                        blank=True, help_text="The typed parts, if the content came as a list.", null=True
                    ),
                ),
                ("tool_calls", memory.db.fields.ValueField(blank=True, null=True)),
                ("tool_call_id", memory.db.fields.LabelField(blank=True)),
                (
                    "external_id",
                    memory.db.fields.IdField(
                        blank=True, help_text="A second message with this id is not stored.", null=True
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "verbose_name": "message",
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "ttl",
                    models.DurationField(
                        blank=True,
                        help_text="Sets the expiry, counted from now or the last refresh.",
                        null=True,
                        verbose_name="time to live",
                    ),
                ),
                ("expires_at", memory.db.fields.SetByTrigger(blank=True, null=True)),
                ("indexed", models.BooleanField(db_default=False, default=False, editable=False)),
                (
                    "id",
                    models.UUIDField(
                        db_column="item_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "namespace",
                    memory.db.fields.ArrayField(
                        base_field=models.TextField(db_collation="C"),
                        size=None,
                        validators=[memory.namespaces.validate],
                    ),
                ),
                ("key", models.CharField(blank=True, db_collation="C")),
                ("value", memory.db.fields.ValueField(blank=True)),
                (
                    "fields",
                    memory.db.fields.ValueField(
                        blank=True, default=list, help_text='The paths of the texts to index; "$" is the whole value.'
                    ),
                ),
                (
                    "private",
                    models.BooleanField(
                        default=False, editable=False, help_text="Indexed by an adapter's own embedder."
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="project_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.LabelField()),
                ("canonical_name", memory.db.fields.IdField()),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="project",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                help_text="Empty means `default`.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="memory.project",
            ),
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="receipt_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.CharField(unique=True)),
                ("status", models.PositiveSmallIntegerField()),
                ("encrypted", models.BinaryField()),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SearchIndex",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="search_index_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("building", "Building"),
                            ("retired", "Retired"),
                            ("private", "An adapter's own"),
                        ]
                    ),
                ),
                ("provider", models.CharField()),
                ("model", models.CharField(blank=True)),
                ("dimensions", models.PositiveIntegerField(help_text="The size asked for, if any.", null=True)),
                (
                    "width",
                    models.PositiveIntegerField(help_text="The vectors' size, once the first has shown it.", null=True),
                ),
                ("query_prefix", models.CharField(blank=True)),
                ("passage_prefix", models.CharField(blank=True)),
                ("chunk_tokens", models.PositiveIntegerField()),
                ("language", models.CharField()),
                ("analyser", models.PositiveIntegerField()),
                ("has_hnsw", models.BooleanField(default=False, verbose_name="HNSW")),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "search indexes",
            },
        ),
        migrations.CreateModel(
            name="Secret",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="secret_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.IdField()),
                ("description", memory.db.fields.ContentField(blank=True, null=True)),
                ("encrypted", models.BinaryField()),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "public_id",
                    memory.db.fields.IdField(
                        blank=True, db_collation="C", db_default="", editable=False, verbose_name="id"
                    ),
                ),
                (
                    "external_id",
                    memory.db.fields.IdField(
                        blank=True, db_default="", help_text="Your own name for it. Defaults to the id."
                    ),
                ),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "id",
                    models.UUIDField(
                        db_column="session_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("shared", models.BooleanField(default=False, editable=False)),
                ("situation", memory.db.fields.ContentField(blank=True, null=True)),
                ("system_template", memory.db.fields.ContentField(blank=True, null=True)),
                ("render_templates", models.BooleanField(default=True)),
                ("token_budget", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "context_overflow",
                    memory.db.fields.LabelField(
                        blank=True, choices=[("truncate", "truncate"), ("adaptive", "adaptive")], null=True
                    ),
                ),
                ("auto_run_tools", models.BooleanField(default=False)),
                ("forward_tool_calls", models.BooleanField(default=False)),
                ("recall_options", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Relation",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="relation_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("relation", memory.db.fields.IdField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "head",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.entry",
                    ),
                ),
                (
                    "tail",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.entry",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="relations",
                        to="memory.session",
                    ),
                ),
            ],
            options={
                "verbose_name": "message relation",
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "ttl",
                    models.DurationField(
                        blank=True,
                        help_text="Sets the expiry, counted from now or the last refresh.",
                        null=True,
                        verbose_name="time to live",
                    ),
                ),
                ("expires_at", memory.db.fields.SetByTrigger(blank=True, null=True)),
                ("indexed", models.BooleanField(db_default=False, default=False, editable=False)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "language",
                    memory.db.fields.LanguageField(
                        blank=True, db_default="", default="", help_text="Empty means the store's language."
                    ),
                ),
                (
                    "occurred_at",
                    models.DateTimeField(
                        blank=True,
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="Event time. Empty means now.",
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="memory_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "public_id",
                    memory.db.fields.IdField(
                        blank=True, db_collation="C", db_default="", editable=False, verbose_name="id"
                    ),
                ),
                ("content", memory.db.fields.ContentField()),
                (
                    "memory_type",
                    models.CharField(
                        choices=[
                            ("episodic", "episodic"),
                            ("semantic", "semantic"),
                            ("procedural", "procedural"),
                            ("entity", "entity"),
                            ("relationship", "relationship"),
                            ("custom", "custom"),
                            ("declarative", "declarative"),
                        ],
                        db_default="episodic",
                        default="episodic",
                    ),
                ),
                ("category", memory.db.fields.LabelField(db_default="general", default="general")),
                (
                    "key",
                    memory.db.fields.IdField(
                        blank=True, help_text="A later memory with the same key supersedes this one.", null=True
                    ),
                ),
                ("superseded_at", models.DateTimeField(editable=False, null=True)),
                (
                    "extracted",
                    models.BooleanField(
                        db_default=False, editable=False, help_text="Then it goes with its last source."
                    ),
                ),
                ("fingerprint", models.UUIDField(editable=False, null=True)),
                ("version", models.PositiveIntegerField(db_default=1, editable=False)),
                ("changed_at", models.DateTimeField(editable=False, null=True)),
                ("via", models.CharField(db_default="", editable=False)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="memory.memory",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.session",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="session",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="memory.session",
            ),
        ),
        migrations.CreateModel(
            name="Doc",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "ttl",
                    models.DurationField(
                        blank=True,
                        help_text="Sets the expiry, counted from now or the last refresh.",
                        null=True,
                        verbose_name="time to live",
                    ),
                ),
                ("expires_at", memory.db.fields.SetByTrigger(blank=True, null=True)),
                ("indexed", models.BooleanField(db_default=False, default=False, editable=False)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "language",
                    memory.db.fields.LanguageField(
                        blank=True, db_default="", default="", help_text="Empty means the store's language."
                    ),
                ),
                (
                    "occurred_at",
                    models.DateTimeField(
                        blank=True,
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="Event time. Empty means now.",
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="doc_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("title", memory.db.fields.ContentField()),
                ("content", memory.db.fields.DocumentField()),
                ("snippet_lengths", models.JSONField(editable=False, null=True)),
                (
                    "key",
                    memory.db.fields.IdField(
                        blank=True, help_text="A doc added with the same key replaces this one.", null=True
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.session",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="source_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="facts",
                        to="memory.entry",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="sources",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StaffLimit",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="staff_limit_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("staff_id", models.CharField(db_index=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="sweep_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("finished_at", models.DateTimeField()),
                ("deleted", models.JSONField(default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="task_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "public_id",
                    memory.db.fields.IdField(
                        blank=True, db_collation="C", db_default="", editable=False, verbose_name="id"
                    ),
                ),
                ("canonical_name", memory.db.fields.IdField()),
                ("version", models.PositiveIntegerField(default=0, editable=False, help_text="The newest.")),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TaskVersion",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="task_version_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("name", memory.db.fields.LabelField()),
                ("description", memory.db.fields.ContentField(blank=True)),
                ("input_schema", memory.db.fields.ValueField(blank=True, null=True)),
                ("inherit_tools", models.BooleanField(default=False)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="versions",
                        to="memory.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="execution_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("input", memory.db.fields.ValueField(blank=True, default=dict)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "last_type",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "queued"),
                            ("init", "starting"),
                            ("init_branch", "running"),
                            ("step", "running"),
                            ("wait", "awaiting_input"),
                            ("resume", "running"),
                            ("finish_branch", "running"),
                            ("finish", "succeeded"),
                            ("error", "failed"),
                            ("cancelled", "cancelled"),
                        ],
                        default="",
                        editable=False,
                        verbose_name="status",
                    ),
                ),
                ("transition_count", models.PositiveIntegerField(default=0, editable=False)),
                ("output", memory.db.fields.ValueField(editable=False, null=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="executions",
                        to="memory.task",
                    ),
                ),
                (
                    "task_version",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="executions",
                        to="memory.taskversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="tool_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("function", "function"),
                            ("integration", "integration"),
                            ("system", "system"),
                            ("api_call", "api_call"),
                            ("computer_20241022", "computer_20241022"),
                            ("text_editor_20241022", "text_editor_20241022"),
                            ("bash_20241022", "bash_20241022"),
                        ]
                    ),
                ),
                ("name", memory.db.fields.IdField()),
                ("description", memory.db.fields.ContentField(blank=True, null=True)),
                ("spec", memory.db.fields.ValueField(blank=True, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tools",
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tools",
                        to="memory.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Transition",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="transition_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("sequence", models.PositiveIntegerField(db_default=0, editable=False)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("init", "init"),
                            ("init_branch", "init_branch"),
                            ("step", "step"),
                            ("wait", "wait"),
                            ("resume", "resume"),
                            ("finish_branch", "finish_branch"),
                            ("finish", "finish"),
                            ("error", "error"),
                            ("cancelled", "cancelled"),
                        ]
                    ),
                ),
                ("current", memory.db.fields.ValueField()),
                ("next", memory.db.fields.ValueField(blank=True, null=True)),
                ("output", memory.db.fields.ValueField(blank=True, null=True)),
                ("step_label", memory.db.fields.LabelField(blank=True, null=True)),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "execution",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="transitions",
                        to="memory.execution",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="usage_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("model", memory.db.fields.LabelField()),
                ("prompt_tokens", models.PositiveIntegerField(default=0)),
                ("completion_tokens", models.PositiveIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=6, default=0, max_digits=16)),
                ("estimated", models.BooleanField(default=False)),
                (
                    "custom_api_used",
                    models.BooleanField(default=False, help_text="Then the cost is left out of the monthly sum."),
                ),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "verbose_name": "usage record",
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "public_id",
                    memory.db.fields.IdField(
                        blank=True, db_collation="C", db_default="", editable=False, verbose_name="id"
                    ),
                ),
                (
                    "external_id",
                    memory.db.fields.IdField(
                        blank=True, db_default="", help_text="Your own name for it. Defaults to the id."
                    ),
                ),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                (
                    "id",
                    models.UUIDField(
                        db_column="user_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.LabelField(blank=True)),
                ("about", memory.db.fields.ContentField(blank=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Empty means `default`.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="memory.project",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("kind", models.CharField()),
                (
                    "namespace",
                    memory.db.fields.ArrayField(
                        base_field=models.TextField(db_collation="C"), blank=True, null=True, size=None
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="tally_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.UUIDField(db_index=True)),
                ("passages", models.BigIntegerField()),
                ("checksum", models.BigIntegerField()),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "search_index",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.searchindex",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.user",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.AddField(
            model_name="session",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sessions",
                to="memory.user",
            ),
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("kind", models.CharField()),
                (
                    "namespace",
                    memory.db.fields.ArrayField(
                        base_field=models.TextField(db_collation="C"), blank=True, null=True, size=None
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="passage_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "position",
                    models.IntegerField(help_text="A message's place in its session, or a snippet's in its doc."),
                ),
                ("chunk", models.IntegerField()),
                ("speaker", models.CharField(blank=True)),
                ("heading", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("language", models.CharField()),
                ("terms", models.TextField(blank=True, help_text="The analysed words, repeats included.")),
                (
                    "search_vector",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Func(
                            models.Func(models.F("terms"), models.Value(" "), function="string_to_array"),
                            function="array_to_tsvector",
                        ),
                        output_field=memory.db.fields.SearchVectorField(),
                    ),
                ),
                ("embedding", pgvector.django.vector.VectorField(blank=True, editable=False, null=True)),
                ("occurred_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("superseded_at", models.DateTimeField(blank=True, null=True)),
                (
                    "retry_at",
                    models.DateTimeField(blank=True, help_text="When a worker may next try to embed it.", null=True),
                ),
                ("attempts", models.PositiveIntegerField(db_default=0)),
                ("error", models.TextField(blank=True, db_default="")),
                ("stamp", models.BigIntegerField(db_default=models.Func(function="memory_stamp"), editable=False)),
                (
                    "stamped_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "packed",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Func(
                            output_field=models.BinaryField(),
                            template="uuid_send(passage_id) || int8send(uuid_hash_extended(passage_id, 0)) || int8send(uuid_hash_extended(coalesce(memory_id, entry_id, doc_id, item_id), 0)) || int8send(uuid_hash_extended(CASE WHEN entry_id IS NULL THEN coalesce(memory_id, entry_id, doc_id, item_id) ELSE session_id END, 0)) || int4send(position) || int4send(chunk) || int4send(cardinality(string_to_array(terms, ' '))) || boolsend(entry_id IS NOT NULL) || boolsend(doc_id IS NOT NULL) || boolsend(strpos(right(text, 120), '?') > 0) || boolsend(superseded_at IS NOT NULL) || boolsend(embedding IS NOT NULL) || timestamptz_send(occurred_at) || timestamptz_send(coalesce(expires_at, 'infinity')) || int8send(stamp) || timestamptz_send(stamped_at)",
                        ),
                        output_field=models.BinaryField(),
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "doc",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="memory.doc",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="memory.entry",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="memory.item",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="memory.memory",
                    ),
                ),
                (
                    "search_index",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.searchindex",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.user",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="participant_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participations",
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="memory.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participations",
                        to="memory.user",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="memory.user",
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="job_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("entry_ids", memory.db.fields.ArrayField(base_field=models.UUIDField(), editable=False, size=None)),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("facts", models.PositiveIntegerField(default=0, help_text="How many it stored.")),
                (
                    "retry_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        help_text="When a worker may next take it.",
                        null=True,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False, on_delete=django.db.models.deletion.CASCADE, to="memory.session"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False, on_delete=django.db.models.deletion.CASCADE, to="memory.user"
                    ),
                ),
            ],
            options={
                "verbose_name": "extraction job",
            },
        ),
        migrations.AddField(
            model_name="item",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                help_text="Set from the namespace, by NAMESPACE_USERS.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="memory.user",
            ),
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="file_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.LabelField()),
                ("description", memory.db.fields.ContentField(blank=True)),
                ("mime_type", memory.db.fields.LabelField(blank=True, null=True)),
                ("size", models.PositiveBigIntegerField(editable=False)),
                ("hash", models.CharField(editable=False, verbose_name="SHA-256")),
                ("staged", models.BinaryField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Empty means `default`.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="memory.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.user",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="memory.user",
            ),
        ),
        migrations.AddField(
            model_name="doc",
            name="user",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="memory.user",
            ),
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="block_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("scope", models.CharField(choices=[("user", "user"), ("agent", "agent"), ("shared", "shared")])),
                ("key", memory.db.fields.IdField(db_collation="C")),
                ("content", memory.db.fields.ExactField(blank=True)),
                (
                    "description",
                    memory.db.fields.ContentField(blank=True, help_text="Tells the model what belongs here."),
                ),
                (
                    "char_limit",
                    models.PositiveIntegerField(default=10000, help_text="As JavaScript counts: in UTF-16 units."),
                ),
                (
                    "read_only",
                    models.BooleanField(default=False, help_text="Refuses an agent's edits, but not a full save."),
                ),
                ("version", models.PositiveIntegerField(db_default=1, editable=False)),
                ("via", models.CharField(db_default="", editable=False)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.agent",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.user",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="api_key_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.LabelField(blank=True)),
                ("prefix", models.CharField(editable=False, help_text="The key's first characters.")),
                ("digest", models.CharField(editable=False, unique=True)),
                ("read_only", models.BooleanField(default=False)),
                (
                    "rate_limit",
                    models.PositiveIntegerField(
                        blank=True, help_text="Requests a minute. Empty means RATE_LIMIT.", null=True
                    ),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Binds the key to this user's own records.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="memory.user",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="workflow_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", memory.db.fields.IdField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "task_version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="workflows",
                        to="memory.taskversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="step_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("kind", models.CharField()),
                ("definition", memory.db.fields.ValueField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="steps",
                        to="memory.workflow",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="BlockVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="block_version_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("content", models.TextField(blank=True)),
                ("changed_at", models.DateTimeField()),
                ("via", models.CharField()),
                (
                    "block",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="versions",
                        to="memory.block",
                    ),
                ),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
            ],
            options={
                "constraints": [
                    memory.db.constraints.TenantForeignKey(
                        field="block", name="memory_blockversion_block_fk", on_delete="CASCADE"
                    ),
                    models.UniqueConstraint(fields=("block", "version"), name="memory_blockversion_once"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), editable=False),
                ),
                (
                    "id",
                    models.UUIDField(
                        db_column="link_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("relation", memory.db.fields.IdField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="links_out",
                        to="memory.memory",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="links_in",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "constraints": [
                    memory.db.constraints.TenantForeignKey(
                        field="source", name="memory_link_source_fk", on_delete="CASCADE"
                    ),
                    memory.db.constraints.TenantForeignKey(
                        field="target", name="memory_link_target_fk", on_delete="CASCADE"
                    ),
                    models.UniqueConstraint(
                        fields=("source", "target", "relation", "developer"), name="memory_link_once"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("source", models.F("target")), _negated=True), name="memory_link_leads_on"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="MemoryVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        db_column="memory_version_id",
                        default=memory.db.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("content", models.TextField()),
                ("memory_type", models.CharField()),
                ("category", models.CharField()),
                ("metadata", memory.db.fields.MetadataField(blank=True, default=dict)),
                ("occurred_at", models.DateTimeField()),
                ("changed_at", models.DateTimeField()),
                ("via", models.CharField()),
                (
                    "developer",
                    models.ForeignKey(
                        db_index=False,
                        default=uuid.UUID("00000000-0000-0000-0000-000000000000"),
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.developer",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="versions",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "constraints": [
                    memory.db.constraints.TenantForeignKey(
                        field="memory", name="memory_memoryversion_memory_fk", on_delete="CASCADE"
                    ),
                    models.UniqueConstraint(fields=("memory", "version"), name="memory_memoryversion_once"),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=memory.db.constraints.TenantKey(name="memory_project_tenant"),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("canonical_name"),
                models.F("developer"),
                name="memory_project_canonical_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_project_times",
            ),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["developer", "created_at", "id"], name="memory_agent_listing"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_agent_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=memory.db.constraints.TenantKey(name="memory_agent_tenant"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("public_id", "developer"), name="memory_agent_public_id"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                fields=("external_id", "developer"), name="memory_agent_external_id", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=memory.db.constraints.Trigger(
                body="NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.agent_id::text);\nNEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_agent_ids",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_agent_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=memory.db.constraints.TenantForeignKey(
                field="project", name="memory_agent_project_fk", on_delete="NO ACTION"
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("canonical_name"),
                models.F("developer"),
                name="memory_agent_canonical_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="searchindex",
            constraint=memory.db.constraints.TenantKey(name="memory_searchindex_tenant"),
        ),
        migrations.AddConstraint(
            model_name="searchindex",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["live", "building"])),
                fields=("developer", "state"),
                name="memory_searchindex_one",
            ),
        ),
        migrations.AddConstraint(
            model_name="searchindex",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_searchindex_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="secret",
            constraint=models.UniqueConstraint(fields=("developer", "name"), name="memory_secret_name"),
        ),
        migrations.AddConstraint(
            model_name="secret",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_secret_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="relation",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_relation_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="relation",
            constraint=memory.db.constraints.TenantForeignKey(
                field="head", name="memory_relation_head_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="relation",
            constraint=memory.db.constraints.TenantForeignKey(
                field="tail", name="memory_relation_tail_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="relation",
            constraint=models.UniqueConstraint(
                models.F("head"),
                models.F("tail"),
                django.db.models.functions.text.Lower("relation"),
                models.F("developer"),
                name="memory_relation_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=memory.db.constraints.TenantForeignKey(
                field="memory", name="memory_source_memory_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=memory.db.constraints.TenantForeignKey(
                field="entry", name="memory_source_entry_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("memory", "entry", "developer"), name="memory_source_once"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=memory.db.constraints.Trigger(
                body="-- Locked first, or two deletes could each leave the fact to the other's source.\nPERFORM FROM memory_memory WHERE memory_id = OLD.memory_id FOR UPDATE;\nDELETE FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted\n    AND NOT EXISTS (SELECT FROM memory_source WHERE memory_id = OLD.memory_id);\nRETURN NULL;",
                each="FOR EACH ROW",
                event="AFTER DELETE",
                name="memory_source_last",
            ),
        ),
        migrations.AddConstraint(
            model_name="stafflimit",
            constraint=models.UniqueConstraint(fields=("developer", "staff_id"), name="memory_stafflimit_once"),
        ),
        migrations.AddConstraint(
            model_name="sweep",
            constraint=models.UniqueConstraint(fields=("developer",), name="memory_sweep_one"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_task_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=memory.db.constraints.TenantKey(name="memory_task_tenant"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("public_id", "developer"), name="memory_task_public_id"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("canonical_name"),
                models.F("developer"),
                name="memory_task_canonical_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=memory.db.constraints.Trigger(
                body="NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.task_id::text);\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_task_ids",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_task_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="taskversion",
            constraint=memory.db.constraints.TenantForeignKey(
                field="task", name="memory_taskversion_task_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="taskversion",
            constraint=memory.db.constraints.TenantKey(name="memory_taskversion_tenant"),
        ),
        migrations.AddConstraint(
            model_name="taskversion",
            constraint=models.UniqueConstraint(fields=("task", "version"), name="memory_taskversion_once"),
        ),
        migrations.AddConstraint(
            model_name="taskversion",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_task WHERE task_id = OLD.task_id)\nTHEN RETURN OLD; END IF;\nRAISE restrict_violation USING MESSAGE = 'memory_taskversion is append-only; a row goes only with its parent';",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OR DELETE",
                name="memory_taskversion_stays",
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["task", "created_at", "id"], name="memory_execution_listing"),
        ),
        migrations.AddConstraint(
            model_name="execution",
            constraint=memory.db.constraints.TenantForeignKey(
                field="task", name="memory_execution_task_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="execution",
            constraint=memory.db.constraints.TenantForeignKey(
                field="task_version", name="memory_execution_task_version_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="execution",
            constraint=memory.db.constraints.TenantKey(name="memory_execution_tenant"),
        ),
        migrations.AddConstraint(
            model_name="execution",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'INSERT' THEN\n    NEW.last_type = '';\n    NEW.transition_count = 0;\n    NEW.output = NULL;\n    NEW.updated_at = NEW.created_at;\nELSIF pg_trigger_depth() = 1 THEN  -- not from a transition, so only the metadata may change\n    OLD.metadata = NEW.metadata;\n    RETURN OLD;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_execution_derived",
            ),
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_tool_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=memory.db.constraints.TenantForeignKey(
                field="task", name="memory_tool_task_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=models.UniqueConstraint(
                fields=("agent", "task", "name", "developer"), name="memory_tool_name", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_tool_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="transition",
            constraint=memory.db.partitions.Partitioned(
                by_hash="execution_id",
                compressed=["output", "metadata"],
                name="memory_transition_partitions",
                then="sequence",
            ),
        ),
        migrations.AddConstraint(
            model_name="transition",
            constraint=memory.db.constraints.TenantForeignKey(
                field="execution", name="memory_transition_execution_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="transition",
            constraint=memory.db.constraints.Trigger(
                body='DECLARE\n    previous text;\n    allowed text[];\nBEGIN\n    SELECT last_type, transition_count + 1 INTO previous, NEW.sequence FROM memory_execution\n    WHERE execution_id = NEW.execution_id AND developer_id = NEW.developer_id FOR NO KEY UPDATE;\n    IF NOT FOUND THEN\n        RAISE foreign_key_violation USING MESSAGE = \'the execution does not exist\';\n    END IF;\n    allowed = ARRAY(SELECT jsonb_array_elements_text(\'{"": ["init", "init_branch", "error", "cancelled"], "init": ["init_branch", "step", "wait", "finish", "error", "cancelled"], "wait": ["step", "resume", "finish_branch", "finish", "cancelled"], "init_branch": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "step": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "resume": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "finish_branch": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"]}\'::jsonb -> previous));\n    IF NEW.type <> ALL(allowed) THEN\n        RAISE check_violation USING CONSTRAINT = \'memory_transition_order\', MESSAGE = concat(\n            NEW.type, \' cannot follow \', coalesce(nullif(previous, \'\'), \'the start\'),\n            \'; allowed: \', coalesce(nullif(array_to_string(allowed, \', \'), \'\'), \'nothing, for it has ended\'));\n    END IF;\n    UPDATE memory_execution\n    SET last_type = NEW.type, transition_count = NEW.sequence, output = NEW.output, updated_at = NEW.created_at\n    WHERE execution_id = NEW.execution_id;\n    RETURN NEW;\nEND;',
                each="FOR EACH ROW",
                event="BEFORE INSERT",
                name="memory_transition_order",
            ),
        ),
        migrations.AddConstraint(
            model_name="transition",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_execution WHERE execution_id = OLD.execution_id)\nTHEN RETURN OLD; END IF;\nRAISE restrict_violation USING MESSAGE = 'memory_transition is append-only; a row goes only with its parent';",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OR DELETE",
                name="memory_transition_stays",
            ),
        ),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(fields=["developer", "created_at", "id"], name="memory_usage_listing"),
        ),
        migrations.AddConstraint(
            model_name="usage",
            constraint=models.CheckConstraint(condition=models.Q(("cost__gte", 0)), name="memory_usage_cost"),
        ),
        migrations.AddIndex(
            model_name="user",
            index=models.Index(fields=["developer", "created_at", "id"], name="memory_user_listing"),
        ),
        migrations.AddIndex(
            model_name="user",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_user_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=memory.db.constraints.TenantKey(name="memory_user_tenant"),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(fields=("public_id", "developer"), name="memory_user_public_id"),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                fields=("external_id", "developer"), name="memory_user_external_id", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=memory.db.constraints.Trigger(
                body="NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.user_id::text);\nNEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_user_ids",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_user_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=memory.db.constraints.TenantForeignKey(
                field="project", name="memory_user_project_fk", on_delete="NO ACTION"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["search_index", "user"], name="memory_tally_user"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)),
                fields=["search_index", "agent"],
                name="memory_tally_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("session__isnull", False)),
                fields=["search_index", "session"],
                name="memory_tally_session",
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("namespace__isnull", False)),
                fields=["search_index", "namespace"],
                name="memory_tally_namespace",
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["developer", "created_at", "id"], name="memory_session_listing"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_session_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_session_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=memory.db.constraints.TenantKey(name="memory_session_tenant"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("public_id", "developer"), name="memory_session_public_id"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                fields=("external_id", "user", "developer"), name="memory_session_external_id", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=memory.db.constraints.Trigger(
                body="NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.session_id::text);\nNEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_session_ids",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_session_times",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["search_index", "user", "stamped_at"], name="memory_passage_user"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)),
                fields=["search_index", "agent", "stamped_at"],
                name="memory_passage_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("session__isnull", False)),
                fields=["search_index", "session", "stamped_at"],
                name="memory_passage_session",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("namespace__isnull", False)),
                fields=["search_index", "namespace", "stamped_at"],
                name="memory_passage_namespace",
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=memory.db.fields.GinIndex(fields=["search_vector"], name="memory_passage_words"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("embedding__isnull", True), ("retry_at__isnull", False)),
                fields=["retry_at"],
                name="memory_passage_backlog",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TenantForeignKey(
                field="search_index", name="memory_passage_search_index_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TenantForeignKey(
                field="memory", name="memory_passage_memory_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TenantForeignKey(
                field="entry", name="memory_passage_entry_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TenantForeignKey(
                field="doc", name="memory_passage_doc_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TenantForeignKey(
                field="item", name="memory_passage_item_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("memory__isnull", False)),
                fields=("memory", "search_index", "chunk"),
                name="memory_passage_of_memory",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("entry__isnull", False)),
                fields=("entry", "search_index", "chunk"),
                name="memory_passage_of_entry",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("doc__isnull", False)),
                fields=("doc", "search_index", "chunk"),
                name="memory_passage_of_doc",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("item__isnull", False)),
                fields=("item", "search_index", "chunk"),
                name="memory_passage_of_item",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="NEW.stamp = memory_stamp();\nNEW.stamped_at = statement_timestamp();\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, embedding, occurred_at, expires_at, superseded_at",
                name="memory_passage_stamped",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.TableOption(
                name="memory_passage_inline", option="toast_tuple_target", value=8160
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="WITH change AS (\n    SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum\n    FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, 1 AS passages FROM new_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0\n), merged AS (\n    DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(\n        SELECT tally_id FROM memory_tally\n        WHERE place = ANY(ARRAY(SELECT place FROM change))\n          AND current_setting('transaction_isolation') = 'read committed'\n        FOR UPDATE SKIP LOCKED))\n    RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum\n)\nINSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)\nSELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)\nFROM (TABLE change UNION ALL TABLE merged) parts\nGROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;\nRETURN NULL;",
                each="REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER INSERT",
                name="memory_passage_tally_insert",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="WITH change AS (\n    SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum\n    FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, -1 AS passages FROM old_rows UNION ALL SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, 1 AS passages FROM new_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0\n), merged AS (\n    DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(\n        SELECT tally_id FROM memory_tally\n        WHERE place = ANY(ARRAY(SELECT place FROM change))\n          AND current_setting('transaction_isolation') = 'read committed'\n        FOR UPDATE SKIP LOCKED))\n    RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum\n)\nINSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)\nSELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)\nFROM (TABLE change UNION ALL TABLE merged) parts\nGROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
                event="AFTER UPDATE",
                name="memory_passage_tally_update",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="WITH change AS (\n    SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum\n    FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, -1 AS passages FROM old_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0\n), merged AS (\n    DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(\n        SELECT tally_id FROM memory_tally\n        WHERE place = ANY(ARRAY(SELECT place FROM change))\n          AND current_setting('transaction_isolation') = 'read committed'\n        FOR UPDATE SKIP LOCKED))\n    RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum\n)\nINSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)\nSELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)\nFROM (TABLE change UNION ALL TABLE merged) parts\nGROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;\nRETURN NULL;",
                each="REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT",
                event="AFTER DELETE",
                name="memory_passage_tally_delete",
            ),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=memory.db.constraints.Trigger(
                body="DELETE FROM memory_tally;\nRETURN NULL;",
                each="FOR EACH STATEMENT",
                event="AFTER TRUNCATE",
                name="memory_passage_tally_truncate",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_participant_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_participant_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_participant_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                fields=("session", "user", "agent", "developer"), name="memory_participant_once", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("agent__isnull", False), ("user__isnull", True)),
                    models.Q(("agent__isnull", True), ("user__isnull", False)),
                    _connector="OR",
                ),
                name="memory_participant_is_one",
                violation_error_message="A participant is a user or an agent, not both.",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=memory.db.constraints.Trigger(
                body="-- Its first user becomes a participant too, or forgetting them would take the others' words.\nINSERT INTO memory_participant (participant_id, developer_id, session_id, user_id)\nSELECT memory_uuid7(), developer_id, session_id, user_id FROM memory_session\nWHERE session_id = NEW.session_id AND user_id <> NEW.user_id ON CONFLICT DO NOTHING;\nUPDATE memory_session SET shared = true, user_id = NULL\nWHERE session_id = NEW.session_id AND user_id IS DISTINCT FROM NEW.user_id AND NOT shared;\nRETURN NULL;",
                each="FOR EACH ROW WHEN (NEW.user_id IS NOT NULL)",
                event="AFTER INSERT OR UPDATE",
                name="memory_participant_shares",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_memory_expiry"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(condition=models.Q(("indexed", False)), fields=["id"], name="memory_memory_unindexed"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("user__isnull", False)),
                fields=["user", "created_at", "id"],
                name="memory_memory_user",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)),
                fields=["agent", "created_at", "id"],
                name="memory_memory_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("session__isnull", False)),
                fields=["session", "created_at", "id"],
                name="memory_memory_session",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_memory_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("key__isnull", False)), fields=["key", "user", "agent"], name="memory_memory_key"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("superseded_by__isnull", False)),
                fields=["superseded_by"],
                name="memory_memory_successor",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_memory_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_memory_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_memory_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.TenantKey(name="memory_memory_tenant"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("user__isnull", False), ("agent__isnull", False), ("session__isnull", False), _connector="OR"
                ),
                name="memory_memory_has_owner",
                violation_error_message="Choose a user, an agent or a session.",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("ttl__gt", datetime.timedelta(0)), ("ttl__isnull", True), _connector="OR"),
                name="memory_memory_ttl",
                violation_error_message="The time to live must be positive.",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN\n    NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE OF ttl",
                name="memory_memory_expires",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.language) THEN\n    DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;\n    NEW.indexed = false;\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at, OLD.superseded_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at, NEW.superseded_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at, superseded_at = NEW.superseded_at\n    WHERE memory_id = OLD.memory_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_memory_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_memory_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.TenantForeignKey(
                field="superseded_by", name="memory_memory_superseded_by_fk", on_delete="SET NULL"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("public_id", "developer"), name="memory_memory_public_id"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("fingerprint", "developer"), name="memory_memory_once"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "memory_type__in",
                        ["episodic", "semantic", "procedural", "entity", "relationship", "custom", "declarative"],
                    )
                ),
                name="memory_memory_type",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.memory_id::text);\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_memory_ids",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="NEW.fingerprint = CASE WHEN NEW.superseded_at IS NULL AND NEW.public_id = NEW.memory_id::text THEN\n    memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,\n                       NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;\nIF TG_OP = 'INSERT' THEN\n    DELETE FROM memory_memory WHERE fingerprint = NEW.fingerprint AND expires_at <= statement_timestamp();\nELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint\n      AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN\n    NEW.fingerprint = NULL;  -- an edit is never refused for having a twin\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_memory_repeats",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'INSERT' THEN\n    NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');\n    NEW.changed_at = coalesce(NEW.changed_at, NEW.created_at);\nELSIF (OLD.content, OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at) IS DISTINCT FROM\n      (NEW.content, NEW.memory_type, NEW.category, NEW.metadata, NEW.occurred_at) THEN\n    INSERT INTO memory_memoryversion (memory_version_id, developer_id, memory_id, version, content,\n                                      memory_type, category, metadata, occurred_at, changed_at, via)\n    VALUES (memory_uuid7(), OLD.developer_id, OLD.memory_id, OLD.version, OLD.content,\n            OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at, OLD.changed_at, OLD.via);\n    NEW.version = OLD.version + 1;\n    NEW.via = coalesce(nullif(current_setting('memory.via', true), ''), 'orm');\n    NEW.changed_at = clock_timestamp();\nELSE\n    NEW.version = OLD.version;\n    NEW.via = OLD.via;\n    NEW.changed_at = OLD.changed_at;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_memory_history",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("retry_at__isnull", False)), fields=["retry_at"], name="memory_job_due"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "updated_at"], name="memory_job_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_job_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_job_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_job_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_job_times",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_item_expiry"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("indexed", False)), fields=["id"], name="memory_item_unindexed"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=memory.db.fields.GinIndex(fields=["value"], name="memory_item_value", opclasses=["jsonb_path_ops"]),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_item_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.TenantKey(name="memory_item_tenant"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("developer", "namespace", "key"), name="memory_item_key"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("ttl__gt", datetime.timedelta(0)), ("ttl__isnull", True), _connector="OR"),
                name="memory_item_ttl",
                violation_error_message="The time to live must be positive.",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN\n    NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE OF ttl",
                name="memory_item_expires",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN\n    DELETE FROM memory_passage WHERE item_id = OLD.item_id;\n    NEW.indexed = false;\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.namespace, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.namespace, NEW.expires_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, namespace = NEW.namespace, expires_at = NEW.expires_at\n    WHERE item_id = OLD.item_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_item_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_item_times",
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(fields=["developer", "created_at", "id"], name="memory_file_listing"),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(condition=models.Q(("staged__isnull", False)), fields=["id"], name="memory_file_staged"),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_file_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_file_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=memory.db.constraints.TenantForeignKey(
                field="project", name="memory_file_project_fk", on_delete="NO ACTION"
            ),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=memory.db.constraints.Trigger(
                body="INSERT INTO memory_discardedfile (discarded_file_id, developer_id)\nVALUES (OLD.file_id, OLD.developer_id) ON CONFLICT DO NOTHING;\nRETURN NULL;",
                each="FOR EACH ROW",
                event="AFTER DELETE",
                name="memory_file_discards",
            ),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,staged}'::text[] <> to_jsonb(OLD) - '{updated_at,staged}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_file_times",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_entry_expiry"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(condition=models.Q(("indexed", False)), fields=["id"], name="memory_entry_unindexed"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("user__isnull", False)),
                fields=["user", "created_at", "id"],
                name="memory_entry_user",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)),
                fields=["agent", "created_at", "id"],
                name="memory_entry_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("session__isnull", False)),
                fields=["session", "created_at", "id"],
                name="memory_entry_session",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_entry_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_entry_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_entry_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_entry_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.TenantKey(name="memory_entry_tenant"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("user__isnull", False), ("agent__isnull", False), ("session__isnull", False), _connector="OR"
                ),
                name="memory_entry_has_owner",
                violation_error_message="Choose a user, an agent or a session.",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(("ttl__gt", datetime.timedelta(0)), ("ttl__isnull", True), _connector="OR"),
                name="memory_entry_ttl",
                violation_error_message="The time to live must be positive.",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN\n    NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE OF ttl",
                name="memory_entry_expires",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.content, OLD.name, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.language) THEN\n    DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;\n    NEW.indexed = false;\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at, OLD.position) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at, NEW.position) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at, position = NEW.position\n    WHERE entry_id = OLD.entry_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_entry_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_entry_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("session", "position"), name="memory_entry_position"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id__isnull", False)),
                fields=("session", "external_id", "developer"),
                name="memory_entry_external_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["user", "assistant", "system", "developer", "tool", "function"])),
                name="memory_entry_role",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="DELETE FROM memory_source WHERE entry_id = NEW.entry_id;\nRETURN NULL;",
                each="FOR EACH ROW WHEN (OLD.content <> NEW.content)",
                event="AFTER UPDATE OF content",
                name="memory_entry_redacted",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=memory.db.constraints.Trigger(
                body="PERFORM FROM memory_session WHERE session_id = NEW.session_id FOR NO KEY UPDATE;\nSELECT coalesce(max(position) + 1, 0) INTO NEW.position FROM memory_entry WHERE session_id = NEW.session_id;\nRETURN NEW;",
                each="FOR EACH ROW WHEN (NEW.position < 0)",
                event="BEFORE INSERT",
                name="memory_entry_numbered",
            ),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_doc_expiry"
            ),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=models.Index(condition=models.Q(("indexed", False)), fields=["id"], name="memory_doc_unindexed"),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=models.Index(
                condition=models.Q(("user__isnull", False)), fields=["user", "created_at", "id"], name="memory_doc_user"
            ),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)),
                fields=["agent", "created_at", "id"],
                name="memory_doc_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=models.Index(
                condition=models.Q(("session__isnull", False)),
                fields=["session", "created_at", "id"],
                name="memory_doc_session",
            ),
        ),
        migrations.AddIndex(
            model_name="doc",
            index=memory.db.fields.GinIndex(
                fields=["metadata"], name="memory_doc_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_doc_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_doc_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.TenantForeignKey(
                field="session", name="memory_doc_session_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.TenantKey(name="memory_doc_tenant"),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("user__isnull", False), ("agent__isnull", False), ("session__isnull", False), _connector="OR"
                ),
                name="memory_doc_has_owner",
                violation_error_message="Choose a user, an agent or a session.",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=models.CheckConstraint(
                condition=models.Q(("ttl__gt", datetime.timedelta(0)), ("ttl__isnull", True), _connector="OR"),
                name="memory_doc_ttl",
                violation_error_message="The time to live must be positive.",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN\n    NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE OF ttl",
                name="memory_doc_expires",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN\n    DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;\n    NEW.indexed = false;\nELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at) THEN\n    UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at\n    WHERE doc_id = OLD.doc_id;\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_doc_passages",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_doc_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="doc",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key__isnull", False)),
                fields=("key", "user", "agent", "session", "developer"),
                name="memory_doc_key",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_block_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.TenantForeignKey(
                field="agent", name="memory_block_agent_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.TenantKey(name="memory_block_tenant"),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.UniqueConstraint(
                fields=("user", "agent", "scope", "key", "developer"), name="memory_block_key", nulls_distinct=False
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("agent__isnull", False), ("scope", "agent"), ("user__isnull", True)),
                    models.Q(("agent__isnull", True), ("scope__in", ["user", "shared"]), ("user__isnull", False)),
                    _connector="OR",
                ),
                name="memory_block_owner",
                violation_error_message="An agent block needs an agent; the others need a user.",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "char_limit__gte",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.functions.text.Length("content"),
                            "+",
                            models.Func(
                                models.F("content"),
                                models.Value("[\\U00010000-\\U0010FFFF]"),
                                function="regexp_count",
                                output_field=models.IntegerField(),
                            ),
                        ),
                    )
                ),
                name="memory_block_fits",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'UPDATE' AND NEW.content = OLD.content THEN\n    NEW.version = OLD.version;\n    NEW.via = OLD.via;\n    RETURN NEW;\nELSIF TG_OP = 'UPDATE' THEN\n    INSERT INTO memory_blockversion (block_version_id, developer_id, block_id, version, content, changed_at, via)\n    VALUES (memory_uuid7(), OLD.developer_id, OLD.block_id, OLD.version, OLD.content, OLD.updated_at, OLD.via);\n    NEW.version = OLD.version + 1;\n    NEW.via = '';\nEND IF;\nNEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE INSERT OR UPDATE",
                name="memory_block_history",
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_block_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=memory.db.constraints.TenantForeignKey(
                field="user", name="memory_apikey_user_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=memory.db.constraints.Trigger(
                body="NEW.created_at = OLD.created_at;\nIF to_jsonb(NEW) - '{updated_at,last_used_at}'::text[] <> to_jsonb(OLD) - '{updated_at,last_used_at}'::text[] THEN\n    NEW.updated_at = clock_timestamp();\nELSE\n    NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);\nEND IF;\nRETURN NEW;",
                each="FOR EACH ROW",
                event="BEFORE UPDATE",
                name="memory_apikey_times",
            ),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=memory.db.constraints.TenantForeignKey(
                field="task_version", name="memory_workflow_task_version_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=memory.db.constraints.TenantKey(name="memory_workflow_tenant"),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=models.UniqueConstraint(fields=("task_version", "name"), name="memory_workflow_once"),
        ),
        migrations.AddConstraint(
            model_name="workflow",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_taskversion WHERE task_version_id = OLD.task_version_id)\nTHEN RETURN OLD; END IF;\nRAISE restrict_violation USING MESSAGE = 'memory_workflow is append-only; a row goes only with its parent';",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OR DELETE",
                name="memory_workflow_stays",
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=memory.db.constraints.TenantForeignKey(
                field="workflow", name="memory_step_workflow_fk", on_delete="CASCADE"
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("workflow", "position"), name="memory_step_once"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=memory.db.constraints.Trigger(
                body="IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_workflow WHERE workflow_id = OLD.workflow_id)\nTHEN RETURN OLD; END IF;\nRAISE restrict_violation USING MESSAGE = 'memory_step is append-only; a row goes only with its parent';",
                each="FOR EACH ROW",
                event="BEFORE UPDATE OR DELETE",
                name="memory_step_stays",
            ),
        ),
    ]
