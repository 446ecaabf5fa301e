ALTER TABLE "memory_accountlink" DROP CONSTRAINT "memory_accountlink_once";
ALTER TABLE "memory_accountlink" DROP CONSTRAINT IF EXISTS "memory_accountlink_user_fk" CASCADE;
DROP INDEX IF EXISTS "memory_accountlink_deleting";
SET CONSTRAINTS "memory_tombstone_developer_id_66bbcfa6_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_tombstone" DROP CONSTRAINT "memory_tombstone_developer_id_66bbcfa6_fk_memory_de";
ALTER TABLE "memory_tombstone" DROP COLUMN "developer_id";
ALTER TABLE "memory_pendingsignal" DROP COLUMN "developer_id";
ALTER TABLE "memory_accountlink" DROP COLUMN "user_id";
SET CONSTRAINTS "memory_accountlink_developer_id_e4f55874_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_accountlink" DROP CONSTRAINT "memory_accountlink_developer_id_e4f55874_fk_memory_de";
ALTER TABLE "memory_accountlink" DROP COLUMN "developer_id";
DROP FUNCTION "memory_passage_stamped" CASCADE;
DROP FUNCTION "memory_memory_corrected" CASCADE;
DROP FUNCTION "memory_memory_repeats" CASCADE;
DROP FUNCTION "memory_memory_times" CASCADE;
DROP FUNCTION "memory_memory_passages" CASCADE;
DROP FUNCTION "memory_memory_signals" CASCADE;
DROP FUNCTION "memory_item_times" CASCADE;
DROP FUNCTION "memory_item_passages" CASCADE;
DROP FUNCTION "memory_item_signals" CASCADE;
DROP FUNCTION "memory_entry_edited" CASCADE;
DROP FUNCTION "memory_entry_times" CASCADE;
DROP FUNCTION "memory_entry_passages" CASCADE;
DROP FUNCTION "memory_entry_signals" CASCADE;
DROP FUNCTION "memory_doc_times" CASCADE;
DROP FUNCTION "memory_doc_passages" CASCADE;
DROP FUNCTION "memory_doc_signals" CASCADE;
DROP FUNCTION "memory_block_signals" CASCADE;
ALTER TABLE "memory_apikey" DROP CONSTRAINT IF EXISTS "memory_apikey_tenant" CASCADE;
ALTER TABLE "memory_apikey" DROP CONSTRAINT IF EXISTS "memory_apikey_made_by_fk" CASCADE;
SET CONSTRAINTS "memory_stafflimit_developer_id_0c3762a1_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_stafflimit" DROP CONSTRAINT "memory_stafflimit_developer_id_0c3762a1_fk_memory_de";
UPDATE "memory_stafflimit" SET "developer_id" = '00000000000000000000000000000000'::uuid WHERE "developer_id" IS NULL; SET CONSTRAINTS ALL IMMEDIATE;
ALTER TABLE "memory_stafflimit" ALTER COLUMN "developer_id" SET NOT NULL;
ALTER TABLE "memory_stafflimit" ADD CONSTRAINT "memory_stafflimit_developer_id_0c3762a1_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_sweep" DROP COLUMN "synced";
ALTER TABLE "memory_searchindex" DROP COLUMN "stemmer";
ALTER TABLE "memory_receipt" DROP COLUMN "shown";
ALTER TABLE "memory_passage" DROP COLUMN "traits";
ALTER TABLE "memory_passage" DROP COLUMN "has_time";
ALTER TABLE "memory_passage" DROP COLUMN "digest";
ALTER TABLE "memory_memory" DROP COLUMN "index_error";
ALTER TABLE "memory_memory" DROP COLUMN "has_time";
ALTER TABLE "memory_item" DROP COLUMN "index_error";
ALTER TABLE "memory_entry" DROP COLUMN "payload_class";
ALTER TABLE "memory_entry" DROP COLUMN "payload";
ALTER TABLE "memory_entry" DROP COLUMN "index_error";
ALTER TABLE "memory_entry" DROP COLUMN "has_time";
ALTER TABLE "memory_doc" DROP COLUMN "source";
ALTER TABLE "memory_doc" DROP COLUMN "index_error";
ALTER TABLE "memory_doc" DROP COLUMN "has_time";
ALTER TABLE "memory_apikey" DROP COLUMN "manage_keys";
ALTER TABLE "memory_apikey" DROP COLUMN "made_by_id";
CREATE OR REPLACE FUNCTION "memory_passage_stamped"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.stamp = memory_stamp();
    NEW.stamped_at = statement_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_stamped" BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, embedding, occurred_at, expires_at, superseded_at ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_stamped"();
CREATE OR REPLACE FUNCTION "memory_memory_repeats"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.fingerprint = CASE WHEN NEW.superseded_at IS NULL AND NEW.public_id = NEW.memory_id::text THEN
        memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,
                           NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;
    IF TG_OP = 'INSERT' THEN
        DELETE FROM memory_memory WHERE fingerprint = NEW.fingerprint AND expires_at <= statement_timestamp();
    ELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint
          AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN
        NEW.fingerprint = NULL;  -- an edit is never refused for having a twin
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_repeats" BEFORE INSERT OR UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_repeats"();
CREATE OR REPLACE FUNCTION "memory_memory_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_times" BEFORE UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_times"();
CREATE OR REPLACE FUNCTION "memory_memory_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.language) THEN
        DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;
        NEW.indexed = false;
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at, OLD.superseded_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at, NEW.superseded_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at, superseded_at = NEW.superseded_at
        WHERE memory_id = OLD.memory_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_passages" BEFORE UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_passages"();
CREATE OR REPLACE FUNCTION "memory_item_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_times" BEFORE UPDATE ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_times"();
CREATE OR REPLACE FUNCTION "memory_item_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN
        DELETE FROM memory_passage WHERE item_id = OLD.item_id;
        NEW.indexed = false;
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.namespace, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.namespace, NEW.expires_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, namespace = NEW.namespace, expires_at = NEW.expires_at
        WHERE item_id = OLD.item_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_passages" BEFORE UPDATE ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_passages"();
CREATE OR REPLACE FUNCTION "memory_entry_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_times" BEFORE UPDATE ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_times"();
CREATE OR REPLACE FUNCTION "memory_entry_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.name, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.language) THEN
        DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;
        NEW.indexed = false;
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at, OLD.position) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at, NEW.position) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at, position = NEW.position
        WHERE entry_id = OLD.entry_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_passages" BEFORE UPDATE ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_passages"();
CREATE OR REPLACE FUNCTION "memory_doc_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,expires_at}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,expires_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_times" BEFORE UPDATE ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_times"();
CREATE OR REPLACE FUNCTION "memory_doc_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN
        DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;
        NEW.indexed = false;
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.expires_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, expires_at = NEW.expires_at
        WHERE doc_id = OLD.doc_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_passages" BEFORE UPDATE ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_passages"();
DROP TABLE "memory_tombstone" CASCADE;
DROP TABLE "memory_pendingsignal" CASCADE;
DROP TABLE "memory_accountlink" CASCADE;
