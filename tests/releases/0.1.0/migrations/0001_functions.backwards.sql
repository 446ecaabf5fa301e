DROP FUNCTION memory_instant;
DROP FUNCTION memory_fingerprint;
DROP FUNCTION memory_stamp;
DROP FUNCTION memory_uuid7;

DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT oid::regproc FROM pg_proc p WHERE proname ~ '^memory_' AND prorettype = 'trigger'::regtype
        AND pg_function_is_visible(oid) AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgfoid = p.oid)
    LOOP EXECUTE 'DROP FUNCTION ' || name; END LOOP;
END $$
;
