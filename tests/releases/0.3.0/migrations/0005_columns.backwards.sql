DROP FUNCTION "memory_passage_halved" CASCADE;
ALTER TABLE "memory_passage" DROP COLUMN "half";
ALTER TABLE memory_memory DROP CONSTRAINT memory_memory_added_by_fk;
ALTER TABLE "memory_window" DROP CONSTRAINT "memory_window_once";
ALTER TABLE "memory_window" DROP CONSTRAINT IF EXISTS "memory_window_agent_fk" CASCADE;
ALTER TABLE "memory_window" DROP CONSTRAINT IF EXISTS "memory_window_user_fk" CASCADE;
ALTER TABLE "memory_window" DROP CONSTRAINT IF EXISTS "memory_window_session_fk" CASCADE;
DROP INDEX IF EXISTS "memory_window_due";
ALTER TABLE "memory_recall" DROP CONSTRAINT IF EXISTS "memory_recall_entry_fk" CASCADE;
ALTER TABLE "memory_recall" DROP CONSTRAINT IF EXISTS "memory_recall_agent_fk" CASCADE;
ALTER TABLE "memory_recall" DROP CONSTRAINT IF EXISTS "memory_recall_user_fk" CASCADE;
ALTER TABLE "memory_recall" DROP CONSTRAINT IF EXISTS "memory_recall_session_fk" CASCADE;
DROP INDEX IF EXISTS "memory_recall_expiry";
DROP INDEX IF EXISTS "memory_recall_records";
DROP INDEX IF EXISTS "memory_recall_in_use";
ALTER TABLE "memory_importedrow" DROP CONSTRAINT "memory_importedrow_once";
ALTER TABLE "memory_importedrow" DROP CONSTRAINT IF EXISTS "memory_importedrow_memory_fk" CASCADE;
ALTER TABLE "memory_window" DROP COLUMN "user_id";
ALTER TABLE "memory_window" DROP COLUMN "session_id";
SET CONSTRAINTS "memory_window_developer_id_7e019e88_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_window" DROP CONSTRAINT "memory_window_developer_id_7e019e88_fk_memory_de";
ALTER TABLE "memory_window" DROP COLUMN "developer_id";
ALTER TABLE "memory_window" DROP COLUMN "agent_id";
ALTER TABLE "memory_recall" DROP COLUMN "user_id";
ALTER TABLE "memory_recall" DROP COLUMN "session_id";
ALTER TABLE "memory_recall" DROP COLUMN "entry_id";
SET CONSTRAINTS "memory_recall_developer_id_557fee02_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_recall" DROP CONSTRAINT "memory_recall_developer_id_557fee02_fk_memory_de";
ALTER TABLE "memory_recall" DROP COLUMN "developer_id";
ALTER TABLE "memory_recall" DROP COLUMN "agent_id";
ALTER TABLE "memory_importedrow" DROP COLUMN "memory_id";
SET CONSTRAINTS "memory_importedrow_developer_id_f5f4b763_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_importedrow" DROP CONSTRAINT "memory_importedrow_developer_id_f5f4b763_fk_memory_de";
ALTER TABLE "memory_importedrow" DROP COLUMN "developer_id";
SET CONSTRAINTS "memory_fittedclassif_developer_id_fd2740dd_fk_memory_de" IMMEDIATE; ALTER TABLE "memory_fittedclassifiers" DROP CONSTRAINT "memory_fittedclassif_developer_id_fd2740dd_fk_memory_de";
ALTER TABLE "memory_fittedclassifiers" DROP COLUMN "developer_id";
DROP FUNCTION "memory_stafflimit_last" CASCADE;
DROP FUNCTION "memory_source_last" CASCADE;
DROP FUNCTION "memory_memory_extended" CASCADE;
DROP FUNCTION "memory_memory_repeats" CASCADE;
DROP FUNCTION "memory_memory_copies" CASCADE;
DROP FUNCTION "memory_memory_passages" CASCADE;
DROP FUNCTION "memory_memory_signals" CASCADE;
DROP FUNCTION "memory_item_copies" CASCADE;
DROP FUNCTION "memory_item_passages" CASCADE;
DROP FUNCTION "memory_entry_summarised" CASCADE;
DROP FUNCTION "memory_entry_facts_expire" CASCADE;
DROP FUNCTION "memory_entry_edited" CASCADE;
DROP FUNCTION "memory_entry_copies" CASCADE;
DROP FUNCTION "memory_entry_passages" CASCADE;
DROP FUNCTION "memory_entry_signals" CASCADE;
DROP FUNCTION "memory_doc_copies" CASCADE;
DROP FUNCTION "memory_doc_passages" CASCADE;
DROP FUNCTION "memory_block_times" CASCADE;
DROP FUNCTION "memory_block_history" CASCADE;
ALTER TABLE "memory_tombstone" DROP COLUMN "text";
ALTER TABLE "memory_stafflimit" DROP COLUMN "all_developers";
ALTER TABLE "memory_searchindex" DROP COLUMN "upgraded";
ALTER TABLE "memory_searchindex" DROP COLUMN "revision";
ALTER TABLE "memory_searchindex" DROP COLUMN "classifiers";
ALTER TABLE "memory_passage" DROP COLUMN "scores";
ALTER TABLE "memory_passage" DROP COLUMN "pinned";
ALTER TABLE "memory_passage" DROP COLUMN "last_day";
ALTER TABLE "memory_passage" DROP COLUMN "judged";
ALTER TABLE "memory_passage" DROP COLUMN "first_day";
ALTER TABLE "memory_memory" DROP COLUMN "withdrawal";
ALTER TABLE "memory_memory" DROP COLUMN "pinned";
ALTER TABLE "memory_memory" DROP COLUMN "added_by_id";
ALTER TABLE "memory_entry" DROP COLUMN "withdrawn";
ALTER TABLE "memory_entry" DROP COLUMN "utc_offset";
ALTER TABLE "memory_entry" DROP COLUMN "starts_history";
ALTER TABLE "memory_entry" DROP COLUMN "pending";
ALTER TABLE "memory_doc" DROP COLUMN "imported";
ALTER TABLE "memory_block" DROP COLUMN "written_at";
ALTER TABLE "memory_apikey" DROP COLUMN "share";
ALTER TABLE "memory_apikey" DROP COLUMN "agents";
CREATE OR REPLACE FUNCTION "memory_source_last"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    -- Locked first, or two deletes could each leave the fact to the other's source.
    PERFORM FROM memory_memory WHERE memory_id = OLD.memory_id FOR UPDATE;
    DELETE FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted
        AND NOT EXISTS (SELECT FROM memory_source WHERE memory_id = OLD.memory_id);
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_source_last" AFTER DELETE ON "memory_source" FOR EACH ROW EXECUTE FUNCTION "memory_source_last"();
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
CREATE OR REPLACE FUNCTION "memory_entry_edited"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.parts = nullif(NEW.parts, OLD.parts);
    NEW.payload = nullif(NEW.payload, OLD.payload);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_edited" BEFORE UPDATE OF content ON "memory_entry" FOR EACH ROW WHEN (OLD.content <> NEW.content) EXECUTE FUNCTION "memory_entry_edited"();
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
CREATE OR REPLACE FUNCTION "memory_block_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_block_times" BEFORE UPDATE ON "memory_block" FOR EACH ROW EXECUTE FUNCTION "memory_block_times"();
CREATE OR REPLACE FUNCTION "memory_block_history"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.content = OLD.content THEN
        NEW.version = OLD.version;
        NEW.via = OLD.via;
        RETURN NEW;
    ELSIF TG_OP = 'UPDATE' THEN
        INSERT INTO memory_blockversion (block_version_id, developer_id, block_id, version, content, changed_at, via)
        VALUES (memory_uuid7(), OLD.developer_id, OLD.block_id, OLD.version, OLD.content, OLD.updated_at, OLD.via);
        NEW.version = OLD.version + 1;
        NEW.via = '';
    END IF;
    NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_block_history" BEFORE INSERT OR UPDATE ON "memory_block" FOR EACH ROW EXECUTE FUNCTION "memory_block_history"();
DROP TABLE "memory_window" CASCADE;
DROP TABLE "memory_recall" CASCADE;
DROP TABLE "memory_importedrow" CASCADE;
DROP TABLE "memory_fittedclassifiers" CASCADE;
DROP FUNCTION memory_separate_default_session;
DROP FUNCTION memory_sources_expire;
