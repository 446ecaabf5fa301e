from django.db import migrations

from memory.db import extension

UUID7 = """
CREATE FUNCTION memory_uuid7() RETURNS uuid LANGUAGE sql VOLATILE RETURN encode(
    set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        PLACING substring(int8send((extract(epoch FROM clock_timestamp()) * 1000)::bigint) FROM 3)
        FROM 1 FOR 6), 52, 1), 53, 1), 'hex')::uuid
"""
STAMP = """
CREATE FUNCTION memory_stamp() RETURNS bigint LANGUAGE sql VOLATILE RETURN uuid_hash_extended(gen_random_uuid(), 0)
"""
FINGERPRINT = """
CREATE FUNCTION memory_fingerprint(
    user_id uuid, agent_id uuid, session_id uuid, key text, content text, memory_type text, category text,
    metadata jsonb, stated_time timestamptz
) RETURNS uuid LANGUAGE sql STABLE RETURN encode(substring(sha256(convert_to(ROW(
    user_id, agent_id, session_id, key, content, memory_type, category, metadata, extract(epoch FROM stated_time)
)::text, 'UTF8')) FOR 16), 'hex')::uuid
"""
# For filters: the instant that an ISO 8601 string names, or NULL for any other text.
INSTANT = r"""
CREATE FUNCTION memory_instant(value text) RETURNS timestamptz LANGUAGE plpgsql STABLE STRICT
SET timezone = 'UTC' AS $$
BEGIN
    IF value !~ '^\d{4}-\d\d-\d\d($|[T ]\d)' THEN
        RETURN NULL;
    END IF;
    BEGIN
        RETURN value::timestamptz;
    EXCEPTION WHEN data_exception THEN
        RETURN NULL;
    END;
END $$
"""
# Dropping a table drops its triggers, but not their functions.
DROP_TRIGGER_FUNCTIONS = """
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT oid::regproc FROM pg_proc p WHERE proname ~ '^memory_' AND prorettype = 'trigger'::regtype
        AND pg_function_is_visible(oid) AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgfoid = p.oid)
    LOOP EXECUTE 'DROP FUNCTION ' || name; END LOOP;
END $$
"""


class Migration(migrations.Migration):
    initial = True

    operations = [
        # Other apps may use the extension, so reversing leaves it in place.
        migrations.RunPython(extension.create, migrations.RunPython.noop),
        migrations.RunSQL(migrations.RunSQL.noop, [DROP_TRIGGER_FUNCTIONS]),
        migrations.RunSQL([UUID7], "DROP FUNCTION memory_uuid7"),
        migrations.RunSQL([STAMP], "DROP FUNCTION memory_stamp"),
        migrations.RunSQL([FINGERPRINT], "DROP FUNCTION memory_fingerprint"),
        migrations.RunSQL([INSTANT], "DROP FUNCTION memory_instant"),
    ]
