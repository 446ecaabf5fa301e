
DO $$
DECLARE
    usual text = current_setting('lock_timeout');
BEGIN
    FOR attempt IN 1..1000 LOOP
        BEGIN
            SET LOCAL lock_timeout = '60ms';
            LOCK TABLE memory_receipt, memory_apikey, memory_searchindex, memory_user, memory_memory, memory_entry,
                memory_doc, memory_item, memory_block, memory_passage, memory_source, memory_tombstone, memory_session, memory_agent, memory_stafflimit, memory_developer;
            PERFORM set_config('lock_timeout', usual, true);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.2);
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = 'a long transaction, such as a backup, holds the memory tables; migrate after it';
END $$
;
DROP FUNCTION "memory_passage_halved" CASCADE;
DROP FUNCTION "memory_passage_stamped" CASCADE;
DROP INDEX IF EXISTS "memory_passage_words";
DROP INDEX IF EXISTS "memory_passage_backlog";
ALTER TABLE "memory_passage" DROP COLUMN "packed";
ALTER TABLE "memory_passage" DROP COLUMN "search_vector";
ALTER TABLE "memory_passage" DROP COLUMN "embedding";
ALTER TABLE "memory_passage" RENAME COLUMN "half" TO "embedding";

DO $$
DECLARE
    built name;
BEGIN
    FOR built IN SELECT indexrelid::regclass FROM pg_index WHERE indrelid = 'memory_passage'::regclass
                 AND starts_with(indexrelid::regclass::text, 'memory_half_') LOOP
        EXECUTE format('ALTER INDEX %I RENAME TO %I', built, replace(built, '_half_', '_hnsw_'));
    END LOOP;
END $$
;
CREATE OR REPLACE FUNCTION "memory_passage_stamped"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.stamp = memory_stamp();
    NEW.stamped_at = statement_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_stamped" BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at, pinned ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_stamped"();
