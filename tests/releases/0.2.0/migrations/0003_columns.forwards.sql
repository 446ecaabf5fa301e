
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
;
CREATE TABLE "memory_accountlink" ("account_link_id" uuid NOT NULL PRIMARY KEY, "account_id" varchar NOT NULL, "deleting_since" timestamp with time zone NULL);
CREATE TABLE "memory_pendingsignal" ("pending_signal_id" uuid NOT NULL PRIMARY KEY, "event" varchar NOT NULL, "model" varchar NOT NULL, "row_id" uuid NOT NULL, "public_id" varchar NOT NULL, "developer_name" varchar NULL, "user_name" varchar NULL, "noted_at" timestamp with time zone NOT NULL);
CREATE TABLE "memory_tombstone" ("tombstone_id" uuid NOT NULL PRIMARY KEY);
DROP FUNCTION "memory_doc_passages" CASCADE;
DROP FUNCTION "memory_doc_times" CASCADE;
DROP FUNCTION "memory_entry_passages" CASCADE;
DROP FUNCTION "memory_entry_times" CASCADE;
DROP FUNCTION "memory_item_passages" CASCADE;
DROP FUNCTION "memory_item_times" CASCADE;
DROP FUNCTION "memory_memory_passages" CASCADE;
DROP FUNCTION "memory_memory_times" CASCADE;
DROP FUNCTION "memory_memory_repeats" CASCADE;
DROP FUNCTION "memory_passage_stamped" CASCADE;
ALTER TABLE "memory_apikey" ADD COLUMN "made_by_id" uuid NULL;
ALTER TABLE "memory_apikey" ADD COLUMN "manage_keys" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_doc" ADD COLUMN "has_time" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_doc" ADD COLUMN "index_error" text DEFAULT '' NOT NULL;
ALTER TABLE "memory_doc" ADD COLUMN "source" varchar COLLATE "C" NULL;
ALTER TABLE "memory_entry" ADD COLUMN "has_time" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_entry" ADD COLUMN "index_error" text DEFAULT '' NOT NULL;
ALTER TABLE "memory_entry" ADD COLUMN "payload" text NULL;
ALTER TABLE "memory_entry" ADD COLUMN "payload_class" varchar NULL;
ALTER TABLE "memory_item" ADD COLUMN "index_error" text DEFAULT '' NOT NULL;
ALTER TABLE "memory_memory" ADD COLUMN "has_time" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_memory" ADD COLUMN "index_error" text DEFAULT '' NOT NULL;
ALTER TABLE "memory_passage" ADD COLUMN "digest" bigint DEFAULT 0 NOT NULL;
ALTER TABLE "memory_passage" ADD COLUMN "has_time" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_passage" ADD COLUMN "traits" integer DEFAULT 0 NOT NULL;
ALTER TABLE "memory_receipt" ADD COLUMN "shown" jsonb NULL;
ALTER TABLE "memory_searchindex" ADD COLUMN "stemmer" varchar DEFAULT '' NOT NULL;
ALTER TABLE "memory_sweep" ADD COLUMN "synced" jsonb DEFAULT '{}'::jsonb NOT NULL;
SET CONSTRAINTS "memory_stafflimit_developer_id_0c3762a1_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_stafflimit" DROP CONSTRAINT "memory_stafflimit_developer_id_0c3762a1_fk_memory_de";
ALTER TABLE "memory_stafflimit" ALTER COLUMN "developer_id" DROP NOT NULL;
ALTER TABLE "memory_stafflimit" ADD CONSTRAINT "memory_stafflimit_developer_id_0c3762a1_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_apikey" ADD CONSTRAINT "memory_apikey_tenant" UNIQUE (developer_id, "api_key_id");
CREATE OR REPLACE FUNCTION "memory_block_signals"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE changed memory_block = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, 'block', changed.block_id, changed.block_id::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.key, OLD.content, OLD.description, OLD.user_id) IS DISTINCT FROM ROW(NEW.key, NEW.content, NEW.description, NEW.user_id)),
                     ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_block_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_block" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_block_signals"();
CREATE OR REPLACE FUNCTION "memory_doc_signals"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE changed memory_doc = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, 'doc', changed.doc_id, changed.doc_id::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),
                     ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_doc_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_doc" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_doc_signals"();
CREATE OR REPLACE FUNCTION "memory_doc_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN
        DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;
        NEW.indexed = false;
        NEW.index_error = '';
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at
        WHERE doc_id = OLD.doc_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_passages" BEFORE UPDATE ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_passages"();
CREATE OR REPLACE FUNCTION "memory_doc_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_times" BEFORE UPDATE ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_times"();
CREATE OR REPLACE FUNCTION "memory_entry_signals"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE changed memory_entry = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, 'entry', changed.entry_id, changed.entry_id::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),
                     ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_entry_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_entry" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_entry_signals"();
CREATE OR REPLACE FUNCTION "memory_entry_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.name, OLD.role, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language) THEN
        DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;
        NEW.indexed = false;
        NEW.index_error = '';
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at, OLD.position) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at, NEW.position) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at, position = NEW.position
        WHERE entry_id = OLD.entry_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_passages" BEFORE UPDATE ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_passages"();
CREATE OR REPLACE FUNCTION "memory_entry_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_times" BEFORE UPDATE ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_times"();
CREATE OR REPLACE FUNCTION "memory_entry_edited"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.parts = nullif(NEW.parts, OLD.parts);
    NEW.payload = nullif(NEW.payload, OLD.payload);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_edited" BEFORE UPDATE OF content ON "memory_entry" FOR EACH ROW WHEN (OLD.content <> NEW.content) EXECUTE FUNCTION "memory_entry_edited"();
CREATE OR REPLACE FUNCTION "memory_item_signals"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE changed memory_item = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, 'item', changed.item_id, changed.item_id::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.namespace, OLD.key, OLD.value) IS DISTINCT FROM ROW(NEW.namespace, NEW.key, NEW.value)),
                     ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_item_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_item" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_item_signals"();
CREATE OR REPLACE FUNCTION "memory_item_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN
        DELETE FROM memory_passage WHERE item_id = OLD.item_id;
        NEW.indexed = false;
        NEW.index_error = '';
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.namespace, OLD.expires_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.namespace, NEW.expires_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, namespace = NEW.namespace, expires_at = NEW.expires_at
        WHERE item_id = OLD.item_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_passages" BEFORE UPDATE ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_passages"();
CREATE OR REPLACE FUNCTION "memory_item_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_times" BEFORE UPDATE ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_times"();
CREATE OR REPLACE FUNCTION "memory_memory_signals"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE changed memory_memory = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, 'memory', changed.memory_id, changed.public_id::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.language, OLD.memory_type, OLD.category, OLD.key, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.memory_type, NEW.category, NEW.key, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),
                     ('superseded', TG_OP = 'UPDATE' AND OLD.superseded_at IS NULL AND NEW.superseded_at IS NOT NULL)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_memory_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_memory" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_memory_signals"();
CREATE OR REPLACE FUNCTION "memory_memory_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.language) IS DISTINCT FROM ROW(NEW.content, NEW.language) THEN
        DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;
        NEW.indexed = false;
        NEW.index_error = '';
    ELSIF ROW(OLD.developer_id, OLD.user_id, OLD.agent_id, OLD.session_id, OLD.occurred_at, OLD.has_time, OLD.expires_at, OLD.superseded_at) IS DISTINCT FROM ROW(NEW.developer_id, NEW.user_id, NEW.agent_id, NEW.session_id, NEW.occurred_at, NEW.has_time, NEW.expires_at, NEW.superseded_at) THEN
        UPDATE memory_passage SET developer_id = NEW.developer_id, user_id = NEW.user_id, agent_id = NEW.agent_id, session_id = NEW.session_id, occurred_at = NEW.occurred_at, has_time = NEW.has_time, expires_at = NEW.expires_at, superseded_at = NEW.superseded_at
        WHERE memory_id = OLD.memory_id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_passages" BEFORE UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_passages"();
CREATE OR REPLACE FUNCTION "memory_memory_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] <> to_jsonb(OLD) - '{updated_at,indexed,index_error,expires_at,fingerprint}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_times" BEFORE UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_times"();
CREATE OR REPLACE FUNCTION "memory_memory_repeats"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.fingerprint = CASE
        WHEN NEW.public_id <> NEW.memory_id::text OR (TG_OP = 'INSERT' AND NEW.superseded_at IS NOT NULL) THEN NULL
        WHEN NEW.superseded_at <= statement_timestamp() AND NEW.occurred_at = NEW.created_at THEN NULL
        ELSE memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,
                                NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;
    IF TG_OP = 'INSERT' THEN
        DELETE FROM memory_memory WHERE fingerprint = NEW.fingerprint AND expires_at <= statement_timestamp();
        UPDATE memory_memory SET fingerprint = NULL  -- its end was dated ahead, and has come
        WHERE fingerprint = NEW.fingerprint AND superseded_at <= statement_timestamp() AND occurred_at = created_at;
    ELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint
          AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN
        NEW.fingerprint = NULL;  -- an edit is never refused for repeating another memory
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_repeats" BEFORE INSERT OR UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_repeats"();
CREATE OR REPLACE FUNCTION "memory_memory_corrected"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF OLD.extracted AND OLD.content <> NEW.content THEN
        NEW.extracted = false;
        IF NEW.ttl IS NULL AND NEW.expires_at = OLD.expires_at THEN
            NEW.expires_at = NULL;
        END IF;
    ELSIF NEW.extracted AND NOT OLD.extracted AND OLD.version > 1 THEN  -- an instance read before the correction
        NEW.extracted = false;
        IF NEW.ttl IS NULL THEN
            NEW.expires_at = OLD.expires_at;
        END IF;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_corrected" BEFORE UPDATE OF content, extracted ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_corrected"();
CREATE OR REPLACE FUNCTION "memory_passage_stamped"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.stamp = memory_stamp();
    NEW.stamped_at = statement_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_stamped" BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_stamped"();
ALTER TABLE "memory_accountlink" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_accountlink_developer_id_e4f55874_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_accountlink_developer_id_e4f55874_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_accountlink" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_accountlink" ADD COLUMN "user_id" uuid NOT NULL;
ALTER TABLE "memory_pendingsignal" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL;
ALTER TABLE "memory_pendingsignal" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_tombstone" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_tombstone_developer_id_66bbcfa6_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_tombstone_developer_id_66bbcfa6_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_tombstone" ALTER COLUMN "developer_id" DROP DEFAULT;
CREATE INDEX "memory_accountlink_deleting" ON "memory_accountlink" ("deleting_since") WHERE "deleting_since" IS NOT NULL;
ALTER TABLE "memory_accountlink" ADD CONSTRAINT "memory_accountlink_once" UNIQUE ("user_id", "account_id");
CREATE INDEX "memory_accountlink_account_id_8f0d7ffd" ON "memory_accountlink" ("account_id");
CREATE INDEX "memory_accountlink_account_id_8f0d7ffd_like" ON "memory_accountlink" ("account_id" varchar_pattern_ops);
CREATE INDEX "memory_apikey_made_by_id_6c49c6c3" ON "memory_apikey" ("made_by_id");
ALTER TABLE "memory_apikey" ADD CONSTRAINT "memory_apikey_made_by_fk" FOREIGN KEY ("made_by_id", developer_id) REFERENCES "memory_apikey" ("api_key_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_accountlink" ADD CONSTRAINT "memory_accountlink_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
