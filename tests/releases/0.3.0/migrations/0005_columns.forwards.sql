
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

CREATE FUNCTION memory_sources_expire(fact uuid) RETURNS timestamptz LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT nullif(max(coalesce(expires_at, 'infinity')), 'infinity')
            FROM memory_source JOIN memory_entry USING (entry_id) WHERE memory_id = fact);
END $$
;

CREATE FUNCTION memory_separate_default_session(shared_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    old memory_session;
    agent memory_agent;
    own_name text;
    own_id uuid;
    start integer;
BEGIN
    SELECT * INTO old FROM memory_session WHERE session_id = shared_id FOR NO KEY UPDATE;
    FOR agent IN SELECT * FROM memory_agent WHERE agent_id IN (
        SELECT agent_id FROM memory_entry WHERE session_id = shared_id
        UNION SELECT agent_id FROM memory_memory WHERE session_id = shared_id
        UNION SELECT agent_id FROM memory_doc WHERE session_id = shared_id
    ) LOOP
        own_name = 'default:' || CASE WHEN length(agent.external_id) <= 200 THEN agent.external_id
                                      ELSE encode(sha256(convert_to(agent.external_id, 'UTF8')), 'hex') END;
        own_id = memory_uuid7();
        INSERT INTO memory_session SELECT * FROM jsonb_populate_record(
            old, jsonb_build_object('session_id', own_id, 'public_id', own_id, 'external_id', own_name)
        ) ON CONFLICT DO NOTHING;
        SELECT session_id INTO own_id FROM memory_session WHERE user_id = old.user_id AND external_id = own_name
        FOR NO KEY UPDATE;
        SELECT coalesce(max(position) + 1, 0) INTO start FROM memory_entry WHERE session_id = own_id;
        UPDATE memory_entry e SET session_id = own_id, position = start + moved.place, external_id = CASE
            WHEN NOT EXISTS (SELECT FROM memory_entry WHERE session_id = own_id AND external_id = e.external_id)
            THEN e.external_id END
        FROM (SELECT entry_id, row_number() OVER (ORDER BY position) - 1 AS place FROM memory_entry
              WHERE session_id = shared_id AND agent_id = agent.agent_id) moved
        WHERE e.entry_id = moved.entry_id;
        UPDATE memory_doc d SET session_id = own_id, key = CASE
            WHEN NOT EXISTS (SELECT FROM memory_doc WHERE session_id = own_id AND key = d.key) THEN d.key END
        WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_memory SET session_id = own_id WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_job SET session_id = own_id WHERE session_id = shared_id AND agent_id = agent.agent_id;
        UPDATE memory_relation SET session_id = own_id
        WHERE session_id = shared_id AND head_id IN (SELECT entry_id FROM memory_entry WHERE session_id = own_id);
        INSERT INTO memory_participant (participant_id, developer_id, session_id, agent_id)
        VALUES (memory_uuid7(), old.developer_id, own_id, agent.agent_id) ON CONFLICT DO NOTHING;
    END LOOP;
END $$
;
CREATE TABLE "memory_fittedclassifiers" ("fitted_classifiers_id" uuid NOT NULL PRIMARY KEY, "key" varchar NOT NULL UNIQUE, "weights" bytea NOT NULL);
CREATE TABLE "memory_importedrow" ("imported_row_id" uuid NOT NULL PRIMARY KEY, "table" uuid NOT NULL, "digest" uuid NOT NULL, "words" uuid NOT NULL, "identity" uuid NOT NULL, "version" integer NOT NULL CHECK ("version" >= 0), "lasts_until" timestamp with time zone NULL, "has_left" boolean NOT NULL);
CREATE TABLE "memory_recall" ("recall_id" uuid NOT NULL PRIMARY KEY, "turn" varchar NOT NULL, "today" date NOT NULL, "lines" jsonb NOT NULL, "records" uuid[] NOT NULL, "earlier" uuid[] NOT NULL, "created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "expires_at" timestamp with time zone NULL);
CREATE TABLE "memory_window" ("window_id" uuid NOT NULL PRIMARY KEY, "max_tokens" integer NOT NULL CHECK ("max_tokens" >= 0), "first" uuid NULL, "start" integer NOT NULL, "shortened" jsonb NOT NULL, "sent" jsonb NOT NULL, "unbound" jsonb NOT NULL, "summary" text NOT NULL, "summarised" integer NOT NULL, "retry_at" timestamp with time zone NULL);
DROP FUNCTION "memory_block_history" CASCADE;
DROP FUNCTION "memory_block_times" CASCADE;
DROP FUNCTION "memory_doc_passages" CASCADE;
DROP FUNCTION "memory_entry_signals" CASCADE;
DROP FUNCTION "memory_entry_passages" CASCADE;
DROP FUNCTION "memory_entry_edited" CASCADE;
DROP FUNCTION "memory_item_passages" CASCADE;
DROP FUNCTION "memory_memory_signals" CASCADE;
DROP FUNCTION "memory_memory_passages" CASCADE;
DROP FUNCTION "memory_memory_repeats" CASCADE;
DROP FUNCTION "memory_source_last" CASCADE;
ALTER TABLE "memory_apikey" ADD COLUMN "agents" varchar[] DEFAULT '{}'::varchar[] NOT NULL;
ALTER TABLE "memory_apikey" ADD COLUMN "share" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_block" ADD COLUMN "written_at" timestamp with time zone NULL;
ALTER TABLE "memory_doc" ADD COLUMN "imported" jsonb NULL;
ALTER TABLE "memory_entry" ADD COLUMN "pending" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_entry" ADD COLUMN "starts_history" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_entry" ADD COLUMN "utc_offset" interval NULL;
ALTER TABLE "memory_entry" ADD COLUMN "withdrawn" jsonb NULL;
ALTER TABLE "memory_memory" ADD COLUMN "added_by_id" uuid NULL;
ALTER TABLE "memory_memory" ADD COLUMN "pinned" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_memory" ADD COLUMN "withdrawal" uuid NULL;
ALTER TABLE "memory_passage" ADD COLUMN "first_day" date NULL;
ALTER TABLE "memory_passage" ADD COLUMN "judged" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_passage" ADD COLUMN "last_day" date NULL;
ALTER TABLE "memory_passage" ADD COLUMN "pinned" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_passage" ADD COLUMN "scores" bytea NULL;
ALTER TABLE "memory_searchindex" ADD COLUMN "classifiers" varchar DEFAULT '' NOT NULL;
ALTER TABLE "memory_searchindex" ADD COLUMN "revision" varchar DEFAULT '' NOT NULL;
ALTER TABLE "memory_searchindex" ADD COLUMN "upgraded" jsonb DEFAULT '{}'::jsonb NOT NULL;
ALTER TABLE "memory_stafflimit" ADD COLUMN "all_developers" boolean DEFAULT false NOT NULL;
ALTER TABLE "memory_tombstone" ADD COLUMN "text" uuid NULL;
CREATE OR REPLACE FUNCTION "memory_block_history"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.content = OLD.content THEN
        NEW.version = OLD.version;
        NEW.via = OLD.via;
        NEW.written_at = coalesce(OLD.written_at, OLD.updated_at);
        RETURN NEW;
    ELSIF TG_OP = 'UPDATE' THEN
        INSERT INTO memory_blockversion (block_version_id, developer_id, block_id, version, content, changed_at, via)
        VALUES (memory_uuid7(), OLD.developer_id, OLD.block_id, OLD.version, OLD.content,
                coalesce(OLD.written_at, OLD.updated_at), OLD.via);
        NEW.written_at = NULL;
        NEW.version = OLD.version + 1;
        NEW.via = '';
    END IF;
    NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_block_history" BEFORE INSERT OR UPDATE ON "memory_block" FOR EACH ROW EXECUTE FUNCTION "memory_block_history"();
CREATE OR REPLACE FUNCTION "memory_block_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,written_at}'::text[] <> to_jsonb(OLD) - '{updated_at,written_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_block_times" BEFORE UPDATE ON "memory_block" FOR EACH ROW EXECUTE FUNCTION "memory_block_times"();
CREATE OR REPLACE FUNCTION "memory_doc_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.title, OLD.content, OLD.language, OLD.snippet_lengths) IS DISTINCT FROM ROW(NEW.title, NEW.content, NEW.language, NEW.snippet_lengths) THEN
        DELETE FROM memory_passage WHERE doc_id = OLD.doc_id;
        NEW.indexed = false;
        NEW.index_error = '';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_passages" BEFORE UPDATE ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_passages"();
CREATE OR REPLACE FUNCTION "memory_doc_copies"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM new_rows EXCEPT SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM old_rows) THEN
        EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at)
                 FROM (SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM new_rows EXCEPT SELECT doc_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at FROM old_rows) moved, memory_doc r
                 WHERE r.doc_id = moved.doc_id AND p.doc_id = moved.doc_id';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_doc_copies" AFTER UPDATE ON "memory_doc" REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_doc_copies"();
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
                     ('written', TG_OP = 'UPDATE' AND ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.pending, OLD.withdrawn, OLD.occurred_at, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.pending, NEW.withdrawn, NEW.occurred_at, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id)),
                     ('superseded', TG_OP = 'UPDATE' AND false)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_entry_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_entry" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_entry_signals"();
CREATE OR REPLACE FUNCTION "memory_entry_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.name, OLD.role, OLD.language, OLD.pending, OLD.withdrawn, OLD.occurred_at) IS DISTINCT FROM ROW(NEW.content, NEW.name, NEW.role, NEW.language, NEW.pending, NEW.withdrawn, NEW.occurred_at) THEN
        DELETE FROM memory_passage WHERE entry_id = OLD.entry_id;
        NEW.indexed = false;
        NEW.index_error = '';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_passages" BEFORE UPDATE ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_passages"();
CREATE OR REPLACE FUNCTION "memory_entry_copies"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM new_rows EXCEPT SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM old_rows) THEN
        EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at, r.position)
                 FROM (SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM new_rows EXCEPT SELECT entry_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, position FROM old_rows) moved, memory_entry r
                 WHERE r.entry_id = moved.entry_id AND p.entry_id = moved.entry_id';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_entry_copies" AFTER UPDATE ON "memory_entry" REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_entry_copies"();
CREATE OR REPLACE FUNCTION "memory_entry_edited"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.parts = nullif(NEW.parts, OLD.parts);
    NEW.payload = nullif(NEW.payload, OLD.payload);
    SELECT jsonb_agg(each) INTO NEW.withdrawn FROM jsonb_array_elements(NEW.withdrawn) each
    WHERE strpos(NEW.content, each ->> 'text') > 0;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_edited" BEFORE UPDATE OF content ON "memory_entry" FOR EACH ROW WHEN (OLD.content <> NEW.content) EXECUTE FUNCTION "memory_entry_edited"();
CREATE OR REPLACE FUNCTION "memory_entry_facts_expire"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE memory_memory SET expires_at = memory_sources_expire(memory_id)
    WHERE memory_id = ANY(ARRAY(SELECT memory_id FROM memory_source WHERE entry_id = NEW.entry_id))
      AND extracted AND ttl IS NULL AND (expires_at > statement_timestamp()) IS NOT FALSE;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_entry_facts_expire" AFTER UPDATE ON "memory_entry" FOR EACH ROW WHEN (OLD.expires_at IS DISTINCT FROM NEW.expires_at) EXECUTE FUNCTION "memory_entry_facts_expire"();
CREATE OR REPLACE FUNCTION "memory_entry_summarised"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE memory_window SET summary = '', summarised = 0
    WHERE session_id = OLD.session_id AND summarised > OLD.position;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_entry_summarised" AFTER DELETE OR UPDATE OF content, pending, withdrawn ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_summarised"();
CREATE OR REPLACE FUNCTION "memory_item_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.value, OLD.fields, OLD.private) IS DISTINCT FROM ROW(NEW.value, NEW.fields, NEW.private) THEN
        DELETE FROM memory_passage WHERE item_id = OLD.item_id;
        NEW.indexed = false;
        NEW.index_error = '';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_passages" BEFORE UPDATE ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_passages"();
CREATE OR REPLACE FUNCTION "memory_item_copies"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT item_id, developer_id, user_id, namespace, expires_at FROM new_rows EXCEPT SELECT item_id, developer_id, user_id, namespace, expires_at FROM old_rows) THEN
        EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, namespace, expires_at) = ROW(r.developer_id, r.user_id, r.namespace, r.expires_at)
                 FROM (SELECT item_id, developer_id, user_id, namespace, expires_at FROM new_rows EXCEPT SELECT item_id, developer_id, user_id, namespace, expires_at FROM old_rows) moved, memory_item r
                 WHERE r.item_id = moved.item_id AND p.item_id = moved.item_id';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_item_copies" AFTER UPDATE ON "memory_item" REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_item_copies"();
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
                     ('written', TG_OP = 'UPDATE' AND (ROW(OLD.content, OLD.language, OLD.withdrawal, OLD.memory_type, OLD.category, OLD.key, OLD.pinned, OLD.metadata, OLD.occurred_at, OLD.user_id, OLD.agent_id, OLD.session_id) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.withdrawal, NEW.memory_type, NEW.category, NEW.key, NEW.pinned, NEW.metadata, NEW.occurred_at, NEW.user_id, NEW.agent_id, NEW.session_id) OR OLD.superseded_at IS NOT NULL AND NEW.superseded_at IS NULL)),
                     ('superseded', TG_OP = 'UPDATE' AND OLD.superseded_at IS NULL AND NEW.superseded_at IS NOT NULL)) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_memory_signals" AFTER INSERT OR UPDATE OR DELETE ON "memory_memory" FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on') EXECUTE FUNCTION "memory_memory_signals"();
CREATE OR REPLACE FUNCTION "memory_memory_passages"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF ROW(OLD.content, OLD.language, OLD.withdrawal) IS DISTINCT FROM ROW(NEW.content, NEW.language, NEW.withdrawal) THEN
        DELETE FROM memory_passage WHERE memory_id = OLD.memory_id;
        NEW.indexed = false;
        NEW.index_error = '';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_passages" BEFORE UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_passages"();
CREATE OR REPLACE FUNCTION "memory_memory_copies"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM new_rows EXCEPT SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM old_rows) THEN
        EXECUTE 'UPDATE memory_passage p SET (developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned) = ROW(r.developer_id, r.user_id, r.agent_id, r.session_id, r.occurred_at, r.has_time, r.expires_at, r.superseded_at, r.pinned)
                 FROM (SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM new_rows EXCEPT SELECT memory_id, developer_id, user_id, agent_id, session_id, occurred_at, has_time, expires_at, superseded_at, pinned FROM old_rows) moved, memory_memory r
                 WHERE r.memory_id = moved.memory_id AND p.memory_id = moved.memory_id';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_memory_copies" AFTER UPDATE ON "memory_memory" REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_memory_copies"();
CREATE OR REPLACE FUNCTION "memory_memory_repeats"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.fingerprint = CASE
        WHEN NEW.public_id <> NEW.memory_id::text OR (TG_OP = 'INSERT' AND NEW.superseded_at IS NOT NULL) THEN NULL
        WHEN NEW.expires_at <= statement_timestamp() OR NEW.withdrawal IS NOT NULL THEN NULL
        WHEN NEW.superseded_at <= statement_timestamp() AND NEW.occurred_at = NEW.created_at THEN NULL
        ELSE memory_fingerprint(NEW.user_id, NEW.agent_id, NEW.session_id, NEW.key, NEW.content, NEW.memory_type,
                                NEW.category, NEW.metadata, nullif(NEW.occurred_at, NEW.created_at)) END;
    IF TG_OP = 'INSERT' THEN
        UPDATE memory_memory SET fingerprint = NULL  -- it has expired, or its end was dated ahead and has come
        WHERE fingerprint = NEW.fingerprint AND (
            expires_at <= statement_timestamp() OR superseded_at <= statement_timestamp() AND occurred_at = created_at);
    ELSIF NEW.fingerprint IS DISTINCT FROM OLD.fingerprint
          AND EXISTS (SELECT FROM memory_memory WHERE fingerprint = NEW.fingerprint) THEN
        NEW.fingerprint = NULL;  -- an edit is never refused for repeating another memory
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_repeats" BEFORE INSERT OR UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_repeats"();
CREATE OR REPLACE FUNCTION "memory_memory_extended"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF coalesce(NEW.expires_at, 'infinity') > coalesce(memory_sources_expire(NEW.memory_id), 'infinity') THEN
        NEW.extracted = false;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_extended" BEFORE UPDATE ON "memory_memory" FOR EACH ROW WHEN (OLD.extracted AND OLD.expires_at IS DISTINCT FROM NEW.expires_at) EXECUTE FUNCTION "memory_memory_extended"();
CREATE OR REPLACE FUNCTION "memory_source_last"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE fact memory_memory;
    BEGIN
        -- Locked first, or two deletes could each leave the fact to the other's source.
        SELECT * INTO fact FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted FOR UPDATE;
        IF NOT FOUND THEN
            RETURN NULL;
        ELSIF EXISTS (SELECT FROM memory_source WHERE memory_id = fact.memory_id) THEN
            UPDATE memory_memory SET expires_at = least(expires_at, memory_sources_expire(memory_id))
            WHERE memory_id = fact.memory_id;
            RETURN NULL;
        END IF;
        UPDATE memory_memory SET superseded_at = fact.superseded_at, superseded_by_id = fact.superseded_by_id
        WHERE superseded_by_id = fact.memory_id AND (fact.expires_at > statement_timestamp()) IS NOT FALSE;
        DELETE FROM memory_memory WHERE memory_id = fact.memory_id;
        RETURN NULL;
    END;
END $$;
CREATE TRIGGER "memory_source_last" AFTER DELETE ON "memory_source" FOR EACH ROW EXECUTE FUNCTION "memory_source_last"();
CREATE OR REPLACE FUNCTION "memory_stafflimit_last"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    INSERT INTO memory_stafflimit (staff_limit_id, staff_id) SELECT memory_uuid7(), OLD.staff_id
    WHERE NOT EXISTS (SELECT FROM memory_stafflimit WHERE staff_id = OLD.staff_id FOR KEY SHARE);
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_stafflimit_last" AFTER DELETE OR UPDATE OF staff_id ON "memory_stafflimit" FOR EACH ROW EXECUTE FUNCTION "memory_stafflimit_last"();
ALTER TABLE "memory_fittedclassifiers" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_fittedclassif_developer_id_fd2740dd_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_fittedclassif_developer_id_fd2740dd_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_fittedclassifiers" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_importedrow" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_importedrow_developer_id_f5f4b763_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_importedrow_developer_id_f5f4b763_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_importedrow" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_importedrow" ADD COLUMN "memory_id" uuid NULL;
ALTER TABLE "memory_recall" ADD COLUMN "agent_id" uuid NULL;
ALTER TABLE "memory_recall" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_recall_developer_id_557fee02_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_recall_developer_id_557fee02_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_recall" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_recall" ADD COLUMN "entry_id" uuid NULL;
ALTER TABLE "memory_recall" ADD COLUMN "session_id" uuid NOT NULL;
ALTER TABLE "memory_recall" ADD COLUMN "user_id" uuid NULL;
ALTER TABLE "memory_window" ADD COLUMN "agent_id" uuid NULL;
ALTER TABLE "memory_window" ADD COLUMN "developer_id" uuid DEFAULT '00000000000000000000000000000000'::uuid NOT NULL CONSTRAINT "memory_window_developer_id_7e019e88_fk_memory_de" REFERENCES "memory_developer"("developer_id") DEFERRABLE INITIALLY DEFERRED; SET CONSTRAINTS "memory_window_developer_id_7e019e88_fk_memory_de" IMMEDIATE;
ALTER TABLE "memory_window" ALTER COLUMN "developer_id" DROP DEFAULT;
ALTER TABLE "memory_window" ADD COLUMN "session_id" uuid NOT NULL;
ALTER TABLE "memory_window" ADD COLUMN "user_id" uuid NULL;
ALTER TABLE "memory_importedrow" ADD CONSTRAINT "memory_importedrow_once" UNIQUE ("table", "digest", "developer_id");
CREATE INDEX "memory_recall_in_use" ON "memory_recall" ("session_id") WHERE "expires_at" IS NULL;
CREATE INDEX "memory_recall_records" ON "memory_recall" USING gin ("records");
CREATE INDEX "memory_recall_expiry" ON "memory_recall" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "memory_window_due" ON "memory_window" ("retry_at") WHERE "start" > ("summarised");
ALTER TABLE "memory_window" ADD CONSTRAINT "memory_window_once" UNIQUE NULLS NOT DISTINCT ("session_id", "user_id", "agent_id", "developer_id");

ALTER TABLE memory_memory ADD CONSTRAINT memory_memory_added_by_fk FOREIGN KEY (added_by_id, developer_id)
REFERENCES memory_user (user_id, developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED NOT VALID
;
ALTER TABLE "memory_passage" ADD COLUMN "half" halfvec NULL;
CREATE OR REPLACE FUNCTION "memory_passage_halved"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.half = CASE WHEN vector_norm(NEW.embedding) BETWEEN 0.01 AND 60000 THEN NEW.embedding ELSE l2_normalize(NEW.embedding) END::halfvec;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_halved" BEFORE INSERT OR UPDATE OF embedding ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_halved"();
CREATE INDEX "memory_fittedclassifiers_key_3518dc80_like" ON "memory_fittedclassifiers" ("key" varchar_pattern_ops);
CREATE INDEX "memory_importedrow_memory_id_fbfcb7ce" ON "memory_importedrow" ("memory_id");
CREATE INDEX "memory_recall_agent_id_43de1de0" ON "memory_recall" ("agent_id");
CREATE INDEX "memory_recall_entry_id_a180dd9a" ON "memory_recall" ("entry_id");
CREATE INDEX "memory_recall_session_id_8e9e8604" ON "memory_recall" ("session_id");
CREATE INDEX "memory_recall_user_id_059377d9" ON "memory_recall" ("user_id");
CREATE INDEX "memory_window_agent_id_9722b866" ON "memory_window" ("agent_id");
CREATE INDEX "memory_window_user_id_d30ab8fd" ON "memory_window" ("user_id");
ALTER TABLE "memory_importedrow" ADD CONSTRAINT "memory_importedrow_memory_fk" FOREIGN KEY ("memory_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE SET NULL ("memory_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_recall" ADD CONSTRAINT "memory_recall_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_recall" ADD CONSTRAINT "memory_recall_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_recall" ADD CONSTRAINT "memory_recall_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_recall" ADD CONSTRAINT "memory_recall_entry_fk" FOREIGN KEY ("entry_id", developer_id) REFERENCES "memory_entry" ("entry_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_window" ADD CONSTRAINT "memory_window_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_window" ADD CONSTRAINT "memory_window_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_window" ADD CONSTRAINT "memory_window_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
