CREATE TABLE "memory_developer" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "developer_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL UNIQUE, "active" boolean NOT NULL);
CREATE TABLE "memory_counter" ("counter_id" uuid NOT NULL PRIMARY KEY, "key" bigint NOT NULL UNIQUE, "count" integer NOT NULL CHECK ("count" >= 0), "expires_at" timestamp with time zone NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_agent" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "public_id" varchar COLLATE "C" DEFAULT '' NOT NULL, "external_id" varchar DEFAULT '' NOT NULL, "metadata" jsonb NOT NULL, "agent_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "canonical_name" varchar NULL, "about" text NOT NULL, "model" varchar NOT NULL, "instructions" jsonb NOT NULL, "default_settings" jsonb NULL, "default_system_template" text NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_discardedfile" ("discarded_file_id" uuid NOT NULL PRIMARY KEY, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_entry" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "ttl" interval NULL, "expires_at" timestamp with time zone NULL, "indexed" boolean DEFAULT false NOT NULL, "metadata" jsonb NOT NULL, "language" varchar DEFAULT '' NOT NULL, "occurred_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "entry_id" uuid NOT NULL PRIMARY KEY, "position" integer DEFAULT  -1 NOT NULL, "role" varchar NOT NULL, "name" varchar NOT NULL, "content" text NOT NULL, "parts" jsonb NULL, "tool_calls" jsonb NULL, "tool_call_id" varchar NOT NULL, "external_id" varchar NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_item" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "ttl" interval NULL, "expires_at" timestamp with time zone NULL, "indexed" boolean DEFAULT false NOT NULL, "item_id" uuid NOT NULL PRIMARY KEY, "namespace" text[] COLLATE "C" NOT NULL, "key" varchar COLLATE "C" NOT NULL, "value" jsonb NOT NULL, "fields" jsonb NOT NULL, "private" boolean NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_project" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "project_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "canonical_name" varchar NOT NULL, "metadata" jsonb NOT NULL, "developer_id" uuid NOT NULL);
ALTER TABLE "memory_agent" ADD COLUMN "project_id" uuid NULL;
CREATE TABLE "memory_receipt" ("receipt_id" uuid NOT NULL PRIMARY KEY, "key" varchar NOT NULL UNIQUE, "status" smallint NOT NULL CHECK ("status" >= 0), "encrypted" bytea NOT NULL, "expires_at" timestamp with time zone NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_searchindex" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "search_index_id" uuid NOT NULL PRIMARY KEY, "state" varchar NOT NULL, "provider" varchar NOT NULL, "model" varchar NOT NULL, "dimensions" integer NULL CHECK ("dimensions" >= 0), "width" integer NULL CHECK ("width" >= 0), "query_prefix" varchar NOT NULL, "passage_prefix" varchar NOT NULL, "chunk_tokens" integer NOT NULL CHECK ("chunk_tokens" >= 0), "language" varchar NOT NULL, "analyser" integer NOT NULL CHECK ("analyser" >= 0), "has_hnsw" boolean NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_secret" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "secret_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "description" text NULL, "encrypted" bytea NOT NULL, "metadata" jsonb NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_session" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "public_id" varchar COLLATE "C" DEFAULT '' NOT NULL, "external_id" varchar DEFAULT '' NOT NULL, "metadata" jsonb NOT NULL, "session_id" uuid NOT NULL PRIMARY KEY, "shared" boolean NOT NULL, "situation" text NULL, "system_template" text NULL, "render_templates" boolean NOT NULL, "token_budget" integer NULL CHECK ("token_budget" >= 0), "context_overflow" varchar NULL, "auto_run_tools" boolean NOT NULL, "forward_tool_calls" boolean NOT NULL, "recall_options" jsonb NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_relation" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "relation_id" uuid NOT NULL PRIMARY KEY, "relation" varchar NOT NULL, "developer_id" uuid NOT NULL, "head_id" uuid NOT NULL, "tail_id" uuid NOT NULL, "session_id" uuid NOT NULL);
CREATE TABLE "memory_memory" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "ttl" interval NULL, "expires_at" timestamp with time zone NULL, "indexed" boolean DEFAULT false NOT NULL, "metadata" jsonb NOT NULL, "language" varchar DEFAULT '' NOT NULL, "occurred_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "memory_id" uuid NOT NULL PRIMARY KEY, "public_id" varchar COLLATE "C" DEFAULT '' NOT NULL, "content" text NOT NULL, "memory_type" varchar DEFAULT 'episodic' NOT NULL, "category" varchar DEFAULT 'general' NOT NULL, "key" varchar NULL, "superseded_at" timestamp with time zone NULL, "extracted" boolean DEFAULT false NOT NULL, "fingerprint" uuid NULL, "version" integer DEFAULT 1 NOT NULL CHECK ("version" >= 0), "changed_at" timestamp with time zone NULL, "via" varchar DEFAULT '' NOT NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "superseded_by_id" uuid NULL, "session_id" uuid NULL);
ALTER TABLE "memory_entry" ADD COLUMN "session_id" uuid NOT NULL;
CREATE TABLE "memory_doc" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "ttl" interval NULL, "expires_at" timestamp with time zone NULL, "indexed" boolean DEFAULT false NOT NULL, "metadata" jsonb NOT NULL, "language" varchar DEFAULT '' NOT NULL, "occurred_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "doc_id" uuid NOT NULL PRIMARY KEY, "title" text NOT NULL, "content" text NOT NULL, "snippet_lengths" jsonb NULL, "key" varchar NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "session_id" uuid NULL);
CREATE TABLE "memory_source" ("source_id" uuid NOT NULL PRIMARY KEY, "developer_id" uuid NOT NULL, "entry_id" uuid NOT NULL, "memory_id" uuid NOT NULL);
CREATE TABLE "memory_stafflimit" ("staff_limit_id" uuid NOT NULL PRIMARY KEY, "staff_id" varchar NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_sweep" ("sweep_id" uuid NOT NULL PRIMARY KEY, "finished_at" timestamp with time zone NOT NULL, "deleted" jsonb NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_task" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "task_id" uuid NOT NULL PRIMARY KEY, "public_id" varchar COLLATE "C" DEFAULT '' NOT NULL, "canonical_name" varchar NOT NULL, "version" integer NOT NULL CHECK ("version" >= 0), "agent_id" uuid NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_taskversion" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "task_version_id" uuid NOT NULL PRIMARY KEY, "version" integer NOT NULL CHECK ("version" >= 0), "name" varchar NOT NULL, "description" text NOT NULL, "input_schema" jsonb NULL, "inherit_tools" boolean NOT NULL, "metadata" jsonb NOT NULL, "developer_id" uuid NOT NULL, "task_id" uuid NOT NULL);
CREATE TABLE "memory_execution" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "execution_id" uuid NOT NULL PRIMARY KEY, "input" jsonb NOT NULL, "metadata" jsonb NOT NULL, "last_type" varchar NOT NULL, "transition_count" integer NOT NULL CHECK ("transition_count" >= 0), "output" jsonb NULL, "developer_id" uuid NOT NULL, "task_id" uuid NOT NULL, "task_version_id" uuid NOT NULL);
CREATE TABLE "memory_tool" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "tool_id" uuid NOT NULL PRIMARY KEY, "type" varchar NOT NULL, "name" varchar NOT NULL, "description" text NULL, "spec" jsonb NULL, "agent_id" uuid NOT NULL, "developer_id" uuid NOT NULL, "task_id" uuid NULL);
CREATE TABLE "memory_transition" ("transition_id" uuid NOT NULL PRIMARY KEY, "sequence" integer DEFAULT 0 NOT NULL CHECK ("sequence" >= 0), "type" varchar NOT NULL, "current" jsonb NOT NULL, "next" jsonb NULL, "output" jsonb NULL, "step_label" varchar NULL, "metadata" jsonb NOT NULL, "created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "developer_id" uuid NOT NULL, "execution_id" uuid NOT NULL);
CREATE TABLE "memory_usage" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "usage_id" uuid NOT NULL PRIMARY KEY, "model" varchar NOT NULL, "prompt_tokens" integer NOT NULL CHECK ("prompt_tokens" >= 0), "completion_tokens" integer NOT NULL CHECK ("completion_tokens" >= 0), "cost" numeric(16, 6) NOT NULL, "estimated" boolean NOT NULL, "custom_api_used" boolean NOT NULL, "metadata" jsonb NOT NULL, "developer_id" uuid NOT NULL);
CREATE TABLE "memory_user" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "public_id" varchar COLLATE "C" DEFAULT '' NOT NULL, "external_id" varchar DEFAULT '' NOT NULL, "metadata" jsonb NOT NULL, "user_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "about" text NOT NULL, "developer_id" uuid NOT NULL, "project_id" uuid NULL);
CREATE TABLE "memory_tally" ("kind" varchar NOT NULL, "namespace" text[] COLLATE "C" NULL, "tally_id" uuid NOT NULL PRIMARY KEY, "place" uuid NOT NULL, "passages" bigint NOT NULL, "checksum" bigint NOT NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "search_index_id" uuid NOT NULL, "session_id" uuid NULL, "user_id" uuid NULL);
ALTER TABLE "memory_session" ADD COLUMN "user_id" uuid NULL;
CREATE TABLE "memory_passage" ("kind" varchar NOT NULL, "namespace" text[] COLLATE "C" NULL, "passage_id" uuid NOT NULL PRIMARY KEY, "position" integer NOT NULL, "chunk" integer NOT NULL, "speaker" varchar NOT NULL, "heading" text NOT NULL, "text" text NOT NULL, "language" varchar NOT NULL, "terms" text NOT NULL, "search_vector" tsvector GENERATED ALWAYS AS (array_to_tsvector(string_to_array("terms", ' '))) STORED, "embedding" vector NULL, "occurred_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "expires_at" timestamp with time zone NULL, "superseded_at" timestamp with time zone NULL, "retry_at" timestamp with time zone NULL, "attempts" integer DEFAULT 0 NOT NULL CHECK ("attempts" >= 0), "error" text DEFAULT '' NOT NULL, "stamp" bigint DEFAULT (memory_stamp()) NOT NULL, "stamped_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "packed" bytea GENERATED ALWAYS AS (uuid_send(passage_id) || int8send(uuid_hash_extended(passage_id, 0)) || int8send(uuid_hash_extended(coalesce(memory_id, entry_id, doc_id, item_id), 0)) || int8send(uuid_hash_extended(CASE WHEN entry_id IS NULL THEN coalesce(memory_id, entry_id, doc_id, item_id) ELSE session_id END, 0)) || int4send(position) || int4send(chunk) || int4send(cardinality(string_to_array(terms, ' '))) || boolsend(entry_id IS NOT NULL) || boolsend(doc_id IS NOT NULL) || boolsend(strpos(right(text, 120), '?') > 0) || boolsend(superseded_at IS NOT NULL) || boolsend(embedding IS NOT NULL) || timestamptz_send(occurred_at) || timestamptz_send(coalesce(expires_at, 'infinity')) || int8send(stamp) || timestamptz_send(stamped_at)) STORED, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "doc_id" uuid NULL, "entry_id" uuid NULL, "item_id" uuid NULL, "memory_id" uuid NULL, "search_index_id" uuid NOT NULL, "session_id" uuid NULL, "user_id" uuid NULL);
CREATE TABLE "memory_participant" ("participant_id" uuid NOT NULL PRIMARY KEY, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "session_id" uuid NOT NULL, "user_id" uuid NULL);
ALTER TABLE "memory_memory" ADD COLUMN "user_id" uuid NULL;
CREATE TABLE "memory_job" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "job_id" uuid NOT NULL PRIMARY KEY, "entry_ids" uuid[] NOT NULL, "state" varchar NOT NULL, "attempts" integer NOT NULL CHECK ("attempts" >= 0), "error" text NOT NULL, "facts" integer NOT NULL CHECK ("facts" >= 0), "retry_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "session_id" uuid NOT NULL, "user_id" uuid NOT NULL);
ALTER TABLE "memory_item" ADD COLUMN "user_id" uuid NULL;
CREATE TABLE "memory_file" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "file_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "description" text NOT NULL, "mime_type" varchar NULL, "size" bigint NOT NULL CHECK ("size" >= 0), "hash" varchar NOT NULL, "staged" bytea NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "project_id" uuid NULL, "user_id" uuid NULL);
ALTER TABLE "memory_entry" ADD COLUMN "user_id" uuid NULL;
ALTER TABLE "memory_doc" ADD COLUMN "user_id" uuid NULL;
CREATE TABLE "memory_block" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "block_id" uuid NOT NULL PRIMARY KEY, "scope" varchar NOT NULL, "key" varchar COLLATE "C" NOT NULL, "content" text NOT NULL, "description" text NOT NULL, "char_limit" integer NOT NULL CHECK ("char_limit" >= 0), "read_only" boolean NOT NULL, "version" integer DEFAULT 1 NOT NULL CHECK ("version" >= 0), "via" varchar DEFAULT '' NOT NULL, "agent_id" uuid NULL, "developer_id" uuid NOT NULL, "user_id" uuid NULL);
CREATE TABLE "memory_apikey" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "api_key_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "prefix" varchar NOT NULL, "digest" varchar NOT NULL UNIQUE, "read_only" boolean NOT NULL, "rate_limit" integer NULL CHECK ("rate_limit" >= 0), "expires_at" timestamp with time zone NULL, "last_used_at" timestamp with time zone NULL, "revoked_at" timestamp with time zone NULL, "developer_id" uuid NOT NULL, "user_id" uuid NULL);
CREATE TABLE "memory_workflow" ("workflow_id" uuid NOT NULL PRIMARY KEY, "name" varchar NOT NULL, "developer_id" uuid NOT NULL, "task_version_id" uuid NOT NULL);
CREATE TABLE "memory_step" ("step_id" uuid NOT NULL PRIMARY KEY, "position" integer NOT NULL CHECK ("position" >= 0), "kind" varchar NOT NULL, "definition" jsonb NOT NULL, "developer_id" uuid NOT NULL, "workflow_id" uuid NOT NULL);
CREATE TABLE "memory_blockversion" ("block_version_id" uuid NOT NULL PRIMARY KEY, "version" integer NOT NULL CHECK ("version" >= 0), "content" text NOT NULL, "changed_at" timestamp with time zone NOT NULL, "via" varchar NOT NULL, "block_id" uuid NOT NULL, "developer_id" uuid NOT NULL, CONSTRAINT "memory_blockversion_once" UNIQUE ("block_id", "version"));
CREATE TABLE "memory_link" ("created_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "updated_at" timestamp with time zone DEFAULT (STATEMENT_TIMESTAMP()) NOT NULL, "link_id" uuid NOT NULL PRIMARY KEY, "relation" varchar NOT NULL, "developer_id" uuid NOT NULL, "source_id" uuid NOT NULL, "target_id" uuid NOT NULL, CONSTRAINT "memory_link_once" UNIQUE ("source_id", "target_id", "relation", "developer_id"), CONSTRAINT "memory_link_leads_on" CHECK (NOT ("source_id" = ("target_id"))));
CREATE TABLE "memory_memoryversion" ("memory_version_id" uuid NOT NULL PRIMARY KEY, "version" integer NOT NULL CHECK ("version" >= 0), "content" text NOT NULL, "memory_type" varchar NOT NULL, "category" varchar NOT NULL, "metadata" jsonb NOT NULL, "occurred_at" timestamp with time zone NOT NULL, "changed_at" timestamp with time zone NOT NULL, "via" varchar NOT NULL, "developer_id" uuid NOT NULL, "memory_id" uuid NOT NULL, CONSTRAINT "memory_memoryversion_once" UNIQUE ("memory_id", "version"));
ALTER TABLE "memory_project" ADD CONSTRAINT "memory_project_tenant" UNIQUE (developer_id, "project_id");
CREATE UNIQUE INDEX "memory_project_canonical_name" ON "memory_project" ((LOWER("canonical_name")), "developer_id");
CREATE OR REPLACE FUNCTION "memory_project_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_project_times" BEFORE UPDATE ON "memory_project" FOR EACH ROW EXECUTE FUNCTION "memory_project_times"();
CREATE INDEX "memory_agent_listing" ON "memory_agent" ("developer_id", "created_at", "agent_id");
CREATE INDEX "memory_agent_metadata" ON "memory_agent" USING gin ("metadata" jsonb_path_ops);
ALTER TABLE "memory_agent" ADD CONSTRAINT "memory_agent_tenant" UNIQUE (developer_id, "agent_id");
ALTER TABLE "memory_agent" ADD CONSTRAINT "memory_agent_public_id" UNIQUE ("public_id", "developer_id");
ALTER TABLE "memory_agent" ADD CONSTRAINT "memory_agent_external_id" UNIQUE NULLS NOT DISTINCT ("external_id", "developer_id");
CREATE OR REPLACE FUNCTION "memory_agent_ids"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.agent_id::text);
    NEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_agent_ids" BEFORE INSERT OR UPDATE ON "memory_agent" FOR EACH ROW EXECUTE FUNCTION "memory_agent_ids"();
CREATE OR REPLACE FUNCTION "memory_agent_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_agent_times" BEFORE UPDATE ON "memory_agent" FOR EACH ROW EXECUTE FUNCTION "memory_agent_times"();
CREATE UNIQUE INDEX "memory_agent_canonical_name" ON "memory_agent" ((LOWER("canonical_name")), "developer_id");
ALTER TABLE "memory_searchindex" ADD CONSTRAINT "memory_searchindex_tenant" UNIQUE (developer_id, "search_index_id");
CREATE UNIQUE INDEX "memory_searchindex_one" ON "memory_searchindex" ("developer_id", "state") WHERE "state" IN ('live', 'building');
CREATE OR REPLACE FUNCTION "memory_searchindex_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_searchindex_times" BEFORE UPDATE ON "memory_searchindex" FOR EACH ROW EXECUTE FUNCTION "memory_searchindex_times"();
ALTER TABLE "memory_secret" ADD CONSTRAINT "memory_secret_name" UNIQUE ("developer_id", "name");
CREATE OR REPLACE FUNCTION "memory_secret_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_secret_times" BEFORE UPDATE ON "memory_secret" FOR EACH ROW EXECUTE FUNCTION "memory_secret_times"();
CREATE UNIQUE INDEX "memory_relation_once" ON "memory_relation" ("head_id", "tail_id", (LOWER("relation")), "developer_id");
ALTER TABLE "memory_source" ADD CONSTRAINT "memory_source_once" UNIQUE ("memory_id", "entry_id", "developer_id");
CREATE OR REPLACE FUNCTION "memory_source_last"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    -- Locked first, or two deletes could each leave the fact to the other's source.
    PERFORM FROM memory_memory WHERE memory_id = OLD.memory_id FOR UPDATE;
    DELETE FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted
        AND NOT EXISTS (SELECT FROM memory_source WHERE memory_id = OLD.memory_id);
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_source_last" AFTER DELETE ON "memory_source" FOR EACH ROW EXECUTE FUNCTION "memory_source_last"();
ALTER TABLE "memory_stafflimit" ADD CONSTRAINT "memory_stafflimit_once" UNIQUE ("developer_id", "staff_id");
ALTER TABLE "memory_sweep" ADD CONSTRAINT "memory_sweep_one" UNIQUE ("developer_id");
ALTER TABLE "memory_task" ADD CONSTRAINT "memory_task_tenant" UNIQUE (developer_id, "task_id");
ALTER TABLE "memory_task" ADD CONSTRAINT "memory_task_public_id" UNIQUE ("public_id", "developer_id");
CREATE UNIQUE INDEX "memory_task_canonical_name" ON "memory_task" ((LOWER("canonical_name")), "developer_id");
CREATE OR REPLACE FUNCTION "memory_task_ids"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.task_id::text);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_task_ids" BEFORE INSERT OR UPDATE ON "memory_task" FOR EACH ROW EXECUTE FUNCTION "memory_task_ids"();
CREATE OR REPLACE FUNCTION "memory_task_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_task_times" BEFORE UPDATE ON "memory_task" FOR EACH ROW EXECUTE FUNCTION "memory_task_times"();
ALTER TABLE "memory_taskversion" ADD CONSTRAINT "memory_taskversion_tenant" UNIQUE (developer_id, "task_version_id");
ALTER TABLE "memory_taskversion" ADD CONSTRAINT "memory_taskversion_once" UNIQUE ("task_id", "version");
CREATE OR REPLACE FUNCTION "memory_taskversion_stays"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_task WHERE task_id = OLD.task_id)
    THEN RETURN OLD; END IF;
    RAISE restrict_violation USING MESSAGE = 'memory_taskversion is append-only; a row goes only with its parent';
END $$;
CREATE TRIGGER "memory_taskversion_stays" BEFORE UPDATE OR DELETE ON "memory_taskversion" FOR EACH ROW EXECUTE FUNCTION "memory_taskversion_stays"();
CREATE INDEX "memory_execution_listing" ON "memory_execution" ("task_id", "created_at", "execution_id");
ALTER TABLE "memory_execution" ADD CONSTRAINT "memory_execution_tenant" UNIQUE (developer_id, "execution_id");
CREATE OR REPLACE FUNCTION "memory_execution_derived"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        NEW.last_type = '';
        NEW.transition_count = 0;
        NEW.output = NULL;
        NEW.updated_at = NEW.created_at;
    ELSIF pg_trigger_depth() = 1 THEN  -- not from a transition, so only the metadata may change
        OLD.metadata = NEW.metadata;
        RETURN OLD;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_execution_derived" BEFORE INSERT OR UPDATE ON "memory_execution" FOR EACH ROW EXECUTE FUNCTION "memory_execution_derived"();
ALTER TABLE "memory_tool" ADD CONSTRAINT "memory_tool_name" UNIQUE NULLS NOT DISTINCT ("agent_id", "task_id", "name", "developer_id");
CREATE OR REPLACE FUNCTION "memory_tool_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_tool_times" BEFORE UPDATE ON "memory_tool" FOR EACH ROW EXECUTE FUNCTION "memory_tool_times"();

            ALTER TABLE memory_transition RENAME TO memory_transition_plain;
            CREATE TABLE memory_transition (LIKE memory_transition_plain INCLUDING DEFAULTS INCLUDING CONSTRAINTS)
                PARTITION BY RANGE (created_at);
            DROP TABLE memory_transition_plain;
            DO $$ BEGIN ALTER TABLE memory_transition ALTER output SET COMPRESSION lz4, ALTER metadata SET COMPRESSION lz4;
                  EXCEPTION WHEN feature_not_supported THEN NULL; END $$;
            ALTER TABLE memory_transition ADD PRIMARY KEY (transition_id, created_at, execution_id);
            CREATE INDEX ON memory_transition (execution_id, sequence);
            CREATE TABLE memory_transition_default PARTITION OF memory_transition DEFAULT
        ;
CREATE OR REPLACE FUNCTION "memory_transition_order"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DECLARE
        previous text;
        allowed text[];
    BEGIN
        SELECT last_type, transition_count + 1 INTO previous, NEW.sequence FROM memory_execution
        WHERE execution_id = NEW.execution_id AND developer_id = NEW.developer_id FOR NO KEY UPDATE;
        IF NOT FOUND THEN
            RAISE foreign_key_violation USING MESSAGE = 'the execution does not exist';
        END IF;
        allowed = ARRAY(SELECT jsonb_array_elements_text('{"": ["init", "init_branch", "error", "cancelled"], "init": ["init_branch", "step", "wait", "finish", "error", "cancelled"], "wait": ["step", "resume", "finish_branch", "finish", "cancelled"], "init_branch": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "step": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "resume": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"], "finish_branch": ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"]}'::jsonb -> previous));
        IF NEW.type <> ALL(allowed) THEN
            RAISE check_violation USING CONSTRAINT = 'memory_transition_order', MESSAGE = concat(
                NEW.type, ' cannot follow ', coalesce(nullif(previous, ''), 'the start'),
                '; allowed: ', coalesce(nullif(array_to_string(allowed, ', '), ''), 'nothing, for it has ended'));
        END IF;
        UPDATE memory_execution
        SET last_type = NEW.type, transition_count = NEW.sequence, output = NEW.output, updated_at = NEW.created_at
        WHERE execution_id = NEW.execution_id;
        RETURN NEW;
    END;
END $$;
CREATE TRIGGER "memory_transition_order" BEFORE INSERT ON "memory_transition" FOR EACH ROW EXECUTE FUNCTION "memory_transition_order"();
CREATE OR REPLACE FUNCTION "memory_transition_stays"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_execution WHERE execution_id = OLD.execution_id)
    THEN RETURN OLD; END IF;
    RAISE restrict_violation USING MESSAGE = 'memory_transition is append-only; a row goes only with its parent';
END $$;
CREATE TRIGGER "memory_transition_stays" BEFORE UPDATE OR DELETE ON "memory_transition" FOR EACH ROW EXECUTE FUNCTION "memory_transition_stays"();
CREATE INDEX "memory_usage_listing" ON "memory_usage" ("developer_id", "created_at", "usage_id");
ALTER TABLE "memory_usage" ADD CONSTRAINT "memory_usage_cost" CHECK ("cost" >= 0);
CREATE INDEX "memory_user_listing" ON "memory_user" ("developer_id", "created_at", "user_id");
CREATE INDEX "memory_user_metadata" ON "memory_user" USING gin ("metadata" jsonb_path_ops);
ALTER TABLE "memory_user" ADD CONSTRAINT "memory_user_tenant" UNIQUE (developer_id, "user_id");
ALTER TABLE "memory_user" ADD CONSTRAINT "memory_user_public_id" UNIQUE ("public_id", "developer_id");
ALTER TABLE "memory_user" ADD CONSTRAINT "memory_user_external_id" UNIQUE NULLS NOT DISTINCT ("external_id", "developer_id");
CREATE OR REPLACE FUNCTION "memory_user_ids"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.user_id::text);
    NEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_user_ids" BEFORE INSERT OR UPDATE ON "memory_user" FOR EACH ROW EXECUTE FUNCTION "memory_user_ids"();
CREATE OR REPLACE FUNCTION "memory_user_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_user_times" BEFORE UPDATE ON "memory_user" FOR EACH ROW EXECUTE FUNCTION "memory_user_times"();
CREATE INDEX "memory_tally_user" ON "memory_tally" ("search_index_id", "user_id");
CREATE INDEX "memory_tally_agent" ON "memory_tally" ("search_index_id", "agent_id") WHERE "agent_id" IS NOT NULL;
CREATE INDEX "memory_tally_session" ON "memory_tally" ("search_index_id", "session_id") WHERE "session_id" IS NOT NULL;
CREATE INDEX "memory_tally_namespace" ON "memory_tally" ("search_index_id", "namespace") WHERE "namespace" IS NOT NULL;
CREATE INDEX "memory_session_listing" ON "memory_session" ("developer_id", "created_at", "session_id");
CREATE INDEX "memory_session_metadata" ON "memory_session" USING gin ("metadata" jsonb_path_ops);
ALTER TABLE "memory_session" ADD CONSTRAINT "memory_session_tenant" UNIQUE (developer_id, "session_id");
ALTER TABLE "memory_session" ADD CONSTRAINT "memory_session_public_id" UNIQUE ("public_id", "developer_id");
ALTER TABLE "memory_session" ADD CONSTRAINT "memory_session_external_id" UNIQUE NULLS NOT DISTINCT ("external_id", "user_id", "developer_id");
CREATE OR REPLACE FUNCTION "memory_session_ids"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.session_id::text);
    NEW.external_id = coalesce(nullif(NEW.external_id, ''), NEW.public_id);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_session_ids" BEFORE INSERT OR UPDATE ON "memory_session" FOR EACH ROW EXECUTE FUNCTION "memory_session_ids"();
CREATE OR REPLACE FUNCTION "memory_session_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_session_times" BEFORE UPDATE ON "memory_session" FOR EACH ROW EXECUTE FUNCTION "memory_session_times"();
CREATE INDEX "memory_passage_user" ON "memory_passage" ("search_index_id", "user_id", "stamped_at");
CREATE INDEX "memory_passage_agent" ON "memory_passage" ("search_index_id", "agent_id", "stamped_at") WHERE "agent_id" IS NOT NULL;
CREATE INDEX "memory_passage_session" ON "memory_passage" ("search_index_id", "session_id", "stamped_at") WHERE "session_id" IS NOT NULL;
CREATE INDEX "memory_passage_namespace" ON "memory_passage" ("search_index_id", "namespace", "stamped_at") WHERE "namespace" IS NOT NULL;
CREATE INDEX "memory_passage_words" ON "memory_passage" USING gin ("search_vector");
CREATE INDEX "memory_passage_backlog" ON "memory_passage" ("retry_at") WHERE ("embedding" IS NULL AND "retry_at" IS NOT NULL);
CREATE UNIQUE INDEX "memory_passage_of_memory" ON "memory_passage" ("memory_id", "search_index_id", "chunk") WHERE "memory_id" IS NOT NULL;
CREATE UNIQUE INDEX "memory_passage_of_entry" ON "memory_passage" ("entry_id", "search_index_id", "chunk") WHERE "entry_id" IS NOT NULL;
CREATE UNIQUE INDEX "memory_passage_of_doc" ON "memory_passage" ("doc_id", "search_index_id", "chunk") WHERE "doc_id" IS NOT NULL;
CREATE UNIQUE INDEX "memory_passage_of_item" ON "memory_passage" ("item_id", "search_index_id", "chunk") WHERE "item_id" IS NOT NULL;
CREATE OR REPLACE FUNCTION "memory_passage_stamped"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.stamp = memory_stamp();
    NEW.stamped_at = statement_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_passage_stamped" BEFORE UPDATE OF developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, position, terms, embedding, occurred_at, expires_at, superseded_at ON "memory_passage" FOR EACH ROW EXECUTE FUNCTION "memory_passage_stamped"();
ALTER TABLE "memory_passage" SET (toast_tuple_target = 8160);
CREATE OR REPLACE FUNCTION "memory_passage_tally_insert"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH change AS (
        SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum
        FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, 1 AS passages FROM new_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0
    ), merged AS (
        DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(
            SELECT tally_id FROM memory_tally
            WHERE place = ANY(ARRAY(SELECT place FROM change))
              AND current_setting('transaction_isolation') = 'read committed'
            FOR UPDATE SKIP LOCKED))
        RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum
    )
    INSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)
    SELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)
    FROM (TABLE change UNION ALL TABLE merged) parts
    GROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_passage_tally_insert" AFTER INSERT ON "memory_passage" REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_passage_tally_insert"();
CREATE OR REPLACE FUNCTION "memory_passage_tally_update"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH change AS (
        SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum
        FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, -1 AS passages FROM old_rows UNION ALL SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, 1 AS passages FROM new_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0
    ), merged AS (
        DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(
            SELECT tally_id FROM memory_tally
            WHERE place = ANY(ARRAY(SELECT place FROM change))
              AND current_setting('transaction_isolation') = 'read committed'
            FOR UPDATE SKIP LOCKED))
        RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum
    )
    INSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)
    SELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)
    FROM (TABLE change UNION ALL TABLE merged) parts
    GROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_passage_tally_update" AFTER UPDATE ON "memory_passage" REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_passage_tally_update"();
CREATE OR REPLACE FUNCTION "memory_passage_tally_delete"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH change AS (
        SELECT md5(ROW(developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace)::text)::uuid AS place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages) AS passages, bit_xor(stamp) AS checksum
        FROM (SELECT developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, stamp, -1 AS passages FROM old_rows) changed GROUP BY developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0
    ), merged AS (
        DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(
            SELECT tally_id FROM memory_tally
            WHERE place = ANY(ARRAY(SELECT place FROM change))
              AND current_setting('transaction_isolation') = 'read committed'
            FOR UPDATE SKIP LOCKED))
        RETURNING place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum
    )
    INSERT INTO memory_tally (tally_id, place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, passages, checksum)
    SELECT memory_uuid7(), place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace, sum(passages), bit_xor(checksum)
    FROM (TABLE change UNION ALL TABLE merged) parts
    GROUP BY place, developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_passage_tally_delete" AFTER DELETE ON "memory_passage" REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION "memory_passage_tally_delete"();
CREATE OR REPLACE FUNCTION "memory_passage_tally_truncate"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM memory_tally;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_passage_tally_truncate" AFTER TRUNCATE ON "memory_passage" FOR EACH STATEMENT EXECUTE FUNCTION "memory_passage_tally_truncate"();
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_once" UNIQUE NULLS NOT DISTINCT ("session_id", "user_id", "agent_id", "developer_id");
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_is_one" CHECK ((("agent_id" IS NOT NULL AND "user_id" IS NULL) OR ("agent_id" IS NULL AND "user_id" IS NOT NULL)));
CREATE OR REPLACE FUNCTION "memory_participant_shares"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    -- Its first user becomes a participant too, or forgetting them would take the others' words.
    INSERT INTO memory_participant (participant_id, developer_id, session_id, user_id)
    SELECT memory_uuid7(), developer_id, session_id, user_id FROM memory_session
    WHERE session_id = NEW.session_id AND user_id <> NEW.user_id ON CONFLICT DO NOTHING;
    UPDATE memory_session SET shared = true, user_id = NULL
    WHERE session_id = NEW.session_id AND user_id IS DISTINCT FROM NEW.user_id AND NOT shared;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_participant_shares" AFTER INSERT OR UPDATE ON "memory_participant" FOR EACH ROW WHEN (NEW.user_id IS NOT NULL) EXECUTE FUNCTION "memory_participant_shares"();
CREATE INDEX "memory_memory_expiry" ON "memory_memory" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "memory_memory_unindexed" ON "memory_memory" ("memory_id") WHERE NOT "indexed";
CREATE INDEX "memory_memory_user" ON "memory_memory" ("user_id", "created_at", "memory_id") WHERE "user_id" IS NOT NULL;
CREATE INDEX "memory_memory_agent" ON "memory_memory" ("agent_id", "created_at", "memory_id") WHERE "agent_id" IS NOT NULL;
CREATE INDEX "memory_memory_session" ON "memory_memory" ("session_id", "created_at", "memory_id") WHERE "session_id" IS NOT NULL;
CREATE INDEX "memory_memory_metadata" ON "memory_memory" USING gin ("metadata" jsonb_path_ops);
CREATE INDEX "memory_memory_key" ON "memory_memory" ("key", "user_id", "agent_id") WHERE "key" IS NOT NULL;
CREATE INDEX "memory_memory_successor" ON "memory_memory" ("superseded_by_id") WHERE "superseded_by_id" IS NOT NULL;
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_tenant" UNIQUE (developer_id, "memory_id");
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_has_owner" CHECK (("user_id" IS NOT NULL OR "agent_id" IS NOT NULL OR "session_id" IS NOT NULL));
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_ttl" CHECK (("ttl" > '0:00:00'::interval OR "ttl" IS NULL));
CREATE OR REPLACE FUNCTION "memory_memory_expires"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN
        NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_expires" BEFORE INSERT OR UPDATE OF ttl ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_expires"();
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
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_public_id" UNIQUE ("public_id", "developer_id");
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_once" UNIQUE ("fingerprint", "developer_id");
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_type" CHECK ("memory_type" IN ('episodic', 'semantic', 'procedural', 'entity', 'relationship', 'custom', 'declarative'));
CREATE OR REPLACE FUNCTION "memory_memory_ids"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.public_id = coalesce(nullif(NEW.public_id, ''), NEW.memory_id::text);
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_ids" BEFORE INSERT OR UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_ids"();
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
CREATE OR REPLACE FUNCTION "memory_memory_history"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        NEW.via = coalesce(nullif(NEW.via, ''), nullif(current_setting('memory.via', true), ''), 'orm');
        NEW.changed_at = coalesce(NEW.changed_at, NEW.created_at);
    ELSIF (OLD.content, OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at) IS DISTINCT FROM
          (NEW.content, NEW.memory_type, NEW.category, NEW.metadata, NEW.occurred_at) THEN
        INSERT INTO memory_memoryversion (memory_version_id, developer_id, memory_id, version, content,
                                          memory_type, category, metadata, occurred_at, changed_at, via)
        VALUES (memory_uuid7(), OLD.developer_id, OLD.memory_id, OLD.version, OLD.content,
                OLD.memory_type, OLD.category, OLD.metadata, OLD.occurred_at, OLD.changed_at, OLD.via);
        NEW.version = OLD.version + 1;
        NEW.via = coalesce(nullif(current_setting('memory.via', true), ''), 'orm');
        NEW.changed_at = clock_timestamp();
    ELSE
        NEW.version = OLD.version;
        NEW.via = OLD.via;
        NEW.changed_at = OLD.changed_at;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_memory_history" BEFORE INSERT OR UPDATE ON "memory_memory" FOR EACH ROW EXECUTE FUNCTION "memory_memory_history"();
CREATE INDEX "memory_job_due" ON "memory_job" ("retry_at") WHERE "retry_at" IS NOT NULL;
CREATE INDEX "memory_job_state" ON "memory_job" ("state", "updated_at");
CREATE OR REPLACE FUNCTION "memory_job_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_job_times" BEFORE UPDATE ON "memory_job" FOR EACH ROW EXECUTE FUNCTION "memory_job_times"();
CREATE INDEX "memory_item_expiry" ON "memory_item" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "memory_item_unindexed" ON "memory_item" ("item_id") WHERE NOT "indexed";
CREATE INDEX "memory_item_value" ON "memory_item" USING gin ("value" jsonb_path_ops);
ALTER TABLE "memory_item" ADD CONSTRAINT "memory_item_tenant" UNIQUE (developer_id, "item_id");
ALTER TABLE "memory_item" ADD CONSTRAINT "memory_item_key" UNIQUE ("developer_id", "namespace", "key");
ALTER TABLE "memory_item" ADD CONSTRAINT "memory_item_ttl" CHECK (("ttl" > '0:00:00'::interval OR "ttl" IS NULL));
CREATE OR REPLACE FUNCTION "memory_item_expires"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN
        NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_item_expires" BEFORE INSERT OR UPDATE OF ttl ON "memory_item" FOR EACH ROW EXECUTE FUNCTION "memory_item_expires"();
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
CREATE INDEX "memory_file_listing" ON "memory_file" ("developer_id", "created_at", "file_id");
CREATE INDEX "memory_file_staged" ON "memory_file" ("file_id") WHERE "staged" IS NOT NULL;
CREATE OR REPLACE FUNCTION "memory_file_discards"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    INSERT INTO memory_discardedfile (discarded_file_id, developer_id)
    VALUES (OLD.file_id, OLD.developer_id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_file_discards" AFTER DELETE ON "memory_file" FOR EACH ROW EXECUTE FUNCTION "memory_file_discards"();
CREATE OR REPLACE FUNCTION "memory_file_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,staged}'::text[] <> to_jsonb(OLD) - '{updated_at,staged}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_file_times" BEFORE UPDATE ON "memory_file" FOR EACH ROW EXECUTE FUNCTION "memory_file_times"();
CREATE INDEX "memory_entry_expiry" ON "memory_entry" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "memory_entry_unindexed" ON "memory_entry" ("entry_id") WHERE NOT "indexed";
CREATE INDEX "memory_entry_user" ON "memory_entry" ("user_id", "created_at", "entry_id") WHERE "user_id" IS NOT NULL;
CREATE INDEX "memory_entry_agent" ON "memory_entry" ("agent_id", "created_at", "entry_id") WHERE "agent_id" IS NOT NULL;
CREATE INDEX "memory_entry_session" ON "memory_entry" ("session_id", "created_at", "entry_id") WHERE "session_id" IS NOT NULL;
CREATE INDEX "memory_entry_metadata" ON "memory_entry" USING gin ("metadata" jsonb_path_ops);
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_tenant" UNIQUE (developer_id, "entry_id");
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_has_owner" CHECK (("user_id" IS NOT NULL OR "agent_id" IS NOT NULL OR "session_id" IS NOT NULL));
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_ttl" CHECK (("ttl" > '0:00:00'::interval OR "ttl" IS NULL));
CREATE OR REPLACE FUNCTION "memory_entry_expires"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN
        NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_expires" BEFORE INSERT OR UPDATE OF ttl ON "memory_entry" FOR EACH ROW EXECUTE FUNCTION "memory_entry_expires"();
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
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_position" UNIQUE ("session_id", "position");
CREATE UNIQUE INDEX "memory_entry_external_id" ON "memory_entry" ("session_id", "external_id", "developer_id") WHERE "external_id" IS NOT NULL;
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_role" CHECK ("role" IN ('user', 'assistant', 'system', 'developer', 'tool', 'function'));
CREATE OR REPLACE FUNCTION "memory_entry_redacted"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM memory_source WHERE entry_id = NEW.entry_id;
    RETURN NULL;
END $$;
CREATE TRIGGER "memory_entry_redacted" AFTER UPDATE OF content ON "memory_entry" FOR EACH ROW WHEN (OLD.content <> NEW.content) EXECUTE FUNCTION "memory_entry_redacted"();
CREATE OR REPLACE FUNCTION "memory_entry_numbered"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM FROM memory_session WHERE session_id = NEW.session_id FOR NO KEY UPDATE;
    SELECT coalesce(max(position) + 1, 0) INTO NEW.position FROM memory_entry WHERE session_id = NEW.session_id;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_entry_numbered" BEFORE INSERT ON "memory_entry" FOR EACH ROW WHEN (NEW.position < 0) EXECUTE FUNCTION "memory_entry_numbered"();
CREATE INDEX "memory_doc_expiry" ON "memory_doc" ("expires_at") WHERE "expires_at" IS NOT NULL;
CREATE INDEX "memory_doc_unindexed" ON "memory_doc" ("doc_id") WHERE NOT "indexed";
CREATE INDEX "memory_doc_user" ON "memory_doc" ("user_id", "created_at", "doc_id") WHERE "user_id" IS NOT NULL;
CREATE INDEX "memory_doc_agent" ON "memory_doc" ("agent_id", "created_at", "doc_id") WHERE "agent_id" IS NOT NULL;
CREATE INDEX "memory_doc_session" ON "memory_doc" ("session_id", "created_at", "doc_id") WHERE "session_id" IS NOT NULL;
CREATE INDEX "memory_doc_metadata" ON "memory_doc" USING gin ("metadata" jsonb_path_ops);
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_tenant" UNIQUE (developer_id, "doc_id");
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_has_owner" CHECK (("user_id" IS NOT NULL OR "agent_id" IS NOT NULL OR "session_id" IS NOT NULL));
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_ttl" CHECK (("ttl" > '0:00:00'::interval OR "ttl" IS NULL));
CREATE OR REPLACE FUNCTION "memory_doc_expires"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN
        NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_doc_expires" BEFORE INSERT OR UPDATE OF ttl ON "memory_doc" FOR EACH ROW EXECUTE FUNCTION "memory_doc_expires"();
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
CREATE UNIQUE INDEX "memory_doc_key" ON "memory_doc" ("key", "user_id", "agent_id", "session_id", "developer_id") NULLS NOT DISTINCT WHERE "key" IS NOT NULL;
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_tenant" UNIQUE (developer_id, "block_id");
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_key" UNIQUE NULLS NOT DISTINCT ("user_id", "agent_id", "scope", "key", "developer_id");
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_owner" CHECK ((("agent_id" IS NOT NULL AND "scope" = 'agent' AND "user_id" IS NULL) OR ("agent_id" IS NULL AND "scope" IN ('user', 'shared') AND "user_id" IS NOT NULL)));
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_fits" CHECK ("char_limit" >= (LENGTH("content") + regexp_count("content",  E'[\\U00010000-\\U0010FFFF]')));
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
CREATE OR REPLACE FUNCTION "memory_apikey_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at,last_used_at}'::text[] <> to_jsonb(OLD) - '{updated_at,last_used_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_apikey_times" BEFORE UPDATE ON "memory_apikey" FOR EACH ROW EXECUTE FUNCTION "memory_apikey_times"();
ALTER TABLE "memory_workflow" ADD CONSTRAINT "memory_workflow_tenant" UNIQUE (developer_id, "workflow_id");
ALTER TABLE "memory_workflow" ADD CONSTRAINT "memory_workflow_once" UNIQUE ("task_version_id", "name");
CREATE OR REPLACE FUNCTION "memory_workflow_stays"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_taskversion WHERE task_version_id = OLD.task_version_id)
    THEN RETURN OLD; END IF;
    RAISE restrict_violation USING MESSAGE = 'memory_workflow is append-only; a row goes only with its parent';
END $$;
CREATE TRIGGER "memory_workflow_stays" BEFORE UPDATE OR DELETE ON "memory_workflow" FOR EACH ROW EXECUTE FUNCTION "memory_workflow_stays"();
ALTER TABLE "memory_step" ADD CONSTRAINT "memory_step_once" UNIQUE ("workflow_id", "position");
CREATE OR REPLACE FUNCTION "memory_step_stays"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM memory_workflow WHERE workflow_id = OLD.workflow_id)
    THEN RETURN OLD; END IF;
    RAISE restrict_violation USING MESSAGE = 'memory_step is append-only; a row goes only with its parent';
END $$;
CREATE TRIGGER "memory_step_stays" BEFORE UPDATE OR DELETE ON "memory_step" FOR EACH ROW EXECUTE FUNCTION "memory_step_stays"();
CREATE OR REPLACE FUNCTION "memory_developer_times"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    NEW.created_at = OLD.created_at;
    IF to_jsonb(NEW) - '{updated_at}'::text[] <> to_jsonb(OLD) - '{updated_at}'::text[] THEN
        NEW.updated_at = clock_timestamp();
    ELSE
        NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER "memory_developer_times" BEFORE UPDATE ON "memory_developer" FOR EACH ROW EXECUTE FUNCTION "memory_developer_times"();
CREATE INDEX "memory_developer_name_507c0c3f_like" ON "memory_developer" ("name" varchar_pattern_ops);
ALTER TABLE "memory_agent" ADD CONSTRAINT "memory_agent_developer_id_a922604b_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_developer_id_1238059c_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_item" ADD CONSTRAINT "memory_item_developer_id_629b9346_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_project" ADD CONSTRAINT "memory_project_developer_id_5bcda0cd_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_agent_project_id_c15ffb13" ON "memory_agent" ("project_id");
ALTER TABLE "memory_receipt" ADD CONSTRAINT "memory_receipt_developer_id_36602cc5_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_receipt_key_bf28a7e0_like" ON "memory_receipt" ("key" varchar_pattern_ops);
CREATE INDEX "memory_receipt_expires_at_1888b40b" ON "memory_receipt" ("expires_at");
ALTER TABLE "memory_searchindex" ADD CONSTRAINT "memory_searchindex_developer_id_7c2b67c5_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_secret" ADD CONSTRAINT "memory_secret_developer_id_43ff1c31_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_session" ADD CONSTRAINT "memory_session_developer_id_f41f14d3_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_relation" ADD CONSTRAINT "memory_relation_developer_id_52a3dea4_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_relation_tail_id_8b90a71a" ON "memory_relation" ("tail_id");
CREATE INDEX "memory_relation_session_id_a5784ba8" ON "memory_relation" ("session_id");
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_developer_id_6e09a650_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_developer_id_4d983b96_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_source" ADD CONSTRAINT "memory_source_developer_id_80ffaae1_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_source_entry_id_48cc7533" ON "memory_source" ("entry_id");
ALTER TABLE "memory_stafflimit" ADD CONSTRAINT "memory_stafflimit_developer_id_0c3762a1_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_stafflimit_staff_id_b4a60aed" ON "memory_stafflimit" ("staff_id");
CREATE INDEX "memory_stafflimit_staff_id_b4a60aed_like" ON "memory_stafflimit" ("staff_id" varchar_pattern_ops);
ALTER TABLE "memory_sweep" ADD CONSTRAINT "memory_sweep_developer_id_28b4c103_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_task" ADD CONSTRAINT "memory_task_developer_id_77a069e6_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_task_agent_id_4cbcb6fa" ON "memory_task" ("agent_id");
ALTER TABLE "memory_taskversion" ADD CONSTRAINT "memory_taskversion_developer_id_59e9b869_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_execution" ADD CONSTRAINT "memory_execution_developer_id_8bbc4775_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_execution_task_version_id_463960d9" ON "memory_execution" ("task_version_id");
ALTER TABLE "memory_tool" ADD CONSTRAINT "memory_tool_developer_id_d1ec5765_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_tool_task_id_bd01a95c" ON "memory_tool" ("task_id");
ALTER TABLE "memory_usage" ADD CONSTRAINT "memory_usage_developer_id_df4431dd_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_user" ADD CONSTRAINT "memory_user_developer_id_e954534b_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_user_project_id_5ba05e88" ON "memory_user" ("project_id");
CREATE INDEX "memory_tally_place_4579ba0f" ON "memory_tally" ("place");
CREATE INDEX "memory_session_user_id_d5f01300" ON "memory_session" ("user_id");
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_developer_id_2bdac534_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_participant_agent_id_8cea97f4" ON "memory_participant" ("agent_id");
CREATE INDEX "memory_participant_user_id_cb1db1b9" ON "memory_participant" ("user_id");
ALTER TABLE "memory_job" ADD CONSTRAINT "memory_job_developer_id_0ca0eb46_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_job_agent_id_d695a244" ON "memory_job" ("agent_id");
CREATE INDEX "memory_job_session_id_2afd15c3" ON "memory_job" ("session_id");
CREATE INDEX "memory_job_user_id_acddfb8d" ON "memory_job" ("user_id");
CREATE INDEX "memory_item_user_id_fd42b390" ON "memory_item" ("user_id");
ALTER TABLE "memory_file" ADD CONSTRAINT "memory_file_developer_id_4d54e7f2_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_file_agent_id_b6250be3" ON "memory_file" ("agent_id");
CREATE INDEX "memory_file_project_id_4d012dbf" ON "memory_file" ("project_id");
CREATE INDEX "memory_file_user_id_dba1fe6e" ON "memory_file" ("user_id");
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_developer_id_2349ee6a_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_block_agent_id_bbcdad8a" ON "memory_block" ("agent_id");
CREATE INDEX "memory_block_user_id_07399623" ON "memory_block" ("user_id");
ALTER TABLE "memory_apikey" ADD CONSTRAINT "memory_apikey_developer_id_84458eaf_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_apikey_digest_50e42df8_like" ON "memory_apikey" ("digest" varchar_pattern_ops);
CREATE INDEX "memory_apikey_user_id_1169464f" ON "memory_apikey" ("user_id");
ALTER TABLE "memory_workflow" ADD CONSTRAINT "memory_workflow_developer_id_5bbd7dd0_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_step" ADD CONSTRAINT "memory_step_developer_id_beb019d6_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_blockversion" ADD CONSTRAINT "memory_blockversion_developer_id_2b313801_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_blockversion" ADD CONSTRAINT "memory_blockversion_block_fk" FOREIGN KEY ("block_id", developer_id) REFERENCES "memory_block" ("block_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_link" ADD CONSTRAINT "memory_link_developer_id_85d33a65_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_link" ADD CONSTRAINT "memory_link_source_fk" FOREIGN KEY ("source_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_link" ADD CONSTRAINT "memory_link_target_fk" FOREIGN KEY ("target_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX "memory_link_target_id_29e85f62" ON "memory_link" ("target_id");
ALTER TABLE "memory_memoryversion" ADD CONSTRAINT "memory_memoryversion_developer_id_35dec936_fk_memory_de" FOREIGN KEY ("developer_id") REFERENCES "memory_developer" ("developer_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_memoryversion" ADD CONSTRAINT "memory_memoryversion_memory_fk" FOREIGN KEY ("memory_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_agent" ADD CONSTRAINT "memory_agent_project_fk" FOREIGN KEY ("project_id", developer_id) REFERENCES "memory_project" ("project_id", developer_id) ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_relation" ADD CONSTRAINT "memory_relation_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_relation" ADD CONSTRAINT "memory_relation_head_fk" FOREIGN KEY ("head_id", developer_id) REFERENCES "memory_entry" ("entry_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_relation" ADD CONSTRAINT "memory_relation_tail_fk" FOREIGN KEY ("tail_id", developer_id) REFERENCES "memory_entry" ("entry_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_source" ADD CONSTRAINT "memory_source_memory_fk" FOREIGN KEY ("memory_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_source" ADD CONSTRAINT "memory_source_entry_fk" FOREIGN KEY ("entry_id", developer_id) REFERENCES "memory_entry" ("entry_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_task" ADD CONSTRAINT "memory_task_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_taskversion" ADD CONSTRAINT "memory_taskversion_task_fk" FOREIGN KEY ("task_id", developer_id) REFERENCES "memory_task" ("task_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_execution" ADD CONSTRAINT "memory_execution_task_fk" FOREIGN KEY ("task_id", developer_id) REFERENCES "memory_task" ("task_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_execution" ADD CONSTRAINT "memory_execution_task_version_fk" FOREIGN KEY ("task_version_id", developer_id) REFERENCES "memory_taskversion" ("task_version_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_tool" ADD CONSTRAINT "memory_tool_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_tool" ADD CONSTRAINT "memory_tool_task_fk" FOREIGN KEY ("task_id", developer_id) REFERENCES "memory_task" ("task_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_transition" ADD CONSTRAINT "memory_transition_execution_fk" FOREIGN KEY ("execution_id", developer_id) REFERENCES "memory_execution" ("execution_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_user" ADD CONSTRAINT "memory_user_project_fk" FOREIGN KEY ("project_id", developer_id) REFERENCES "memory_project" ("project_id", developer_id) ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_session" ADD CONSTRAINT "memory_session_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_passage" ADD CONSTRAINT "memory_passage_search_index_fk" FOREIGN KEY ("search_index_id", developer_id) REFERENCES "memory_searchindex" ("search_index_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_passage" ADD CONSTRAINT "memory_passage_memory_fk" FOREIGN KEY ("memory_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_passage" ADD CONSTRAINT "memory_passage_entry_fk" FOREIGN KEY ("entry_id", developer_id) REFERENCES "memory_entry" ("entry_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_passage" ADD CONSTRAINT "memory_passage_doc_fk" FOREIGN KEY ("doc_id", developer_id) REFERENCES "memory_doc" ("doc_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_passage" ADD CONSTRAINT "memory_passage_item_fk" FOREIGN KEY ("item_id", developer_id) REFERENCES "memory_item" ("item_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_participant" ADD CONSTRAINT "memory_participant_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_memory" ADD CONSTRAINT "memory_memory_superseded_by_fk" FOREIGN KEY ("superseded_by_id", developer_id) REFERENCES "memory_memory" ("memory_id", developer_id) ON DELETE SET NULL ("superseded_by_id") DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_job" ADD CONSTRAINT "memory_job_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_job" ADD CONSTRAINT "memory_job_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_job" ADD CONSTRAINT "memory_job_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_item" ADD CONSTRAINT "memory_item_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_file" ADD CONSTRAINT "memory_file_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_file" ADD CONSTRAINT "memory_file_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_file" ADD CONSTRAINT "memory_file_project_fk" FOREIGN KEY ("project_id", developer_id) REFERENCES "memory_project" ("project_id", developer_id) ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_entry" ADD CONSTRAINT "memory_entry_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_doc" ADD CONSTRAINT "memory_doc_session_fk" FOREIGN KEY ("session_id", developer_id) REFERENCES "memory_session" ("session_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_block" ADD CONSTRAINT "memory_block_agent_fk" FOREIGN KEY ("agent_id", developer_id) REFERENCES "memory_agent" ("agent_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_apikey" ADD CONSTRAINT "memory_apikey_user_fk" FOREIGN KEY ("user_id", developer_id) REFERENCES "memory_user" ("user_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_workflow" ADD CONSTRAINT "memory_workflow_task_version_fk" FOREIGN KEY ("task_version_id", developer_id) REFERENCES "memory_taskversion" ("task_version_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE "memory_step" ADD CONSTRAINT "memory_step_workflow_fk" FOREIGN KEY ("workflow_id", developer_id) REFERENCES "memory_workflow" ("workflow_id", developer_id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
