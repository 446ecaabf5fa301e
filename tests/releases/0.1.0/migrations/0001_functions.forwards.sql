
CREATE FUNCTION memory_uuid7() RETURNS uuid LANGUAGE sql VOLATILE RETURN encode(
    set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        PLACING substring(int8send((extract(epoch FROM clock_timestamp()) * 1000)::bigint) FROM 3)
        FROM 1 FOR 6), 52, 1), 53, 1), 'hex')::uuid
;

CREATE FUNCTION memory_stamp() RETURNS bigint LANGUAGE sql VOLATILE RETURN uuid_hash_extended(gen_random_uuid(), 0)
;

CREATE FUNCTION memory_fingerprint(
    user_id uuid, agent_id uuid, session_id uuid, key text, content text, memory_type text, category text,
    metadata jsonb, stated_time timestamptz
) RETURNS uuid LANGUAGE sql STABLE RETURN encode(substring(sha256(convert_to(ROW(
    user_id, agent_id, session_id, key, content, memory_type, category, metadata, extract(epoch FROM stated_time)
)::text, 'UTF8')) FOR 16), 'hex')::uuid
;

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
;
