DROP INDEX memory_doc_source;
CREATE INDEX CONCURRENTLY "memory_memory_key" ON "memory_memory" ("key", "user_id", "agent_id") WHERE "key" IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS "memory_memory_chain";
