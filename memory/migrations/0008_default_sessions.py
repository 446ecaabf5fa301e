"""Gives each agent a default session of its own, a session at a time, so that no lock is held for long."""

from django.db import migrations

DEFAULT_SESSIONS = "SELECT session_id FROM memory_session WHERE external_id = 'default' AND user_id IS NOT NULL"
# Earlier releases took the head of the model's repository, which was this commit.
PIN = """
    UPDATE memory_searchindex SET revision = '751bff37182d3f1213fa05d7196b954e230abad9'
    WHERE provider = 'local' AND model IN ('Xenova/all-MiniLM-L6-v2', 'Xenova/all-MiniLM-L6-v2-int8')
"""


def separate(apps, schema_editor):
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(DEFAULT_SESSIONS)
        for session in cursor.fetchall():
            cursor.execute("SELECT memory_separate_default_session(%s)", session)


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("memory", "0007_half_vectors")]

    operations = [
        migrations.RunSQL([PIN], migrations.RunSQL.noop),
        migrations.RunPython(separate, migrations.RunPython.noop),
    ]
