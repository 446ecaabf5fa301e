DROP FUNCTION "memory_passage_stamped" CASCADE;
ALTER TABLE "memory_passage" RENAME COLUMN "embedding" TO "half";
ALTER TABLE "memory_passage" ADD COLUMN "embedding" vector NULL;
SET CONSTRAINTS ALL IMMEDIATE; UPDATE memory_passage SET embedding = half; UPDATE memory_searchindex SET has_hnsw = false;
ALTER TABLE "memory_passage" ADD COLUMN "search_vector" tsvector GENERATED ALWAYS AS (array_to_tsvector(string_to_array("terms", ' '))) STORED;
ALTER TABLE "memory_passage" ADD COLUMN "packed" bytea GENERATED ALWAYS AS (uuid_send(passage_id) || int8send(uuid_hash_extended(passage_id, 0)) || int8send(uuid_hash_extended(coalesce(memory_id, entry_id, doc_id, item_id), 0)) || int8send(uuid_hash_extended(CASE WHEN entry_id IS NULL THEN coalesce(memory_id, entry_id, doc_id, item_id) ELSE session_id END, 0)) || int4send(position) || int4send(chunk) || int4send(cardinality(string_to_array(terms, ' '))) || boolsend(entry_id IS NOT NULL) || boolsend(doc_id IS NOT NULL) || boolsend(strpos(right(text, 120), '?') > 0) || boolsend(superseded_at IS NOT NULL) || boolsend(embedding IS NOT NULL) || timestamptz_send(occurred_at) || timestamptz_send(coalesce(expires_at, 'infinity')) || int8send(stamp) || timestamptz_send(stamped_at)) STORED;
CREATE INDEX "memory_passage_backlog" ON "memory_passage" ("retry_at") WHERE ("embedding" IS NULL AND "retry_at" IS NOT NULL);
CREATE INDEX "memory_passage_words" ON "memory_passage" USING gin ("search_vector");
CREATE OR REPLACE FUNCTION "memory_passage_stamped"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.stamp = memory_stamp();
    NEW.stamped_at = statement_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_stamped" BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_stamped"();
CREATE OR REPLACE FUNCTION "memory_passage_halved"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.half = CASE WHEN vector_norm(NEW.embedding) BETWEEN 0.01 AND 60000 THEN NEW.embedding ELSE l2_normalize(NEW.embedding) END::halfvec;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_halved" BEFORE INSERT OR UPDATE OF embedding ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_halved"();
