DROP INDEX CONCURRENTLY IF EXISTS memory_memory_chain;
CREATE INDEX CONCURRENTLY "memory_memory_chain" ON "memory_memory" ("key", "user_id", "agent_id", "occurred_at") WHERE "key" IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS "memory_memory_key";
DROP INDEX CONCURRENTLY IF EXISTS memory_doc_source;
CREATE UNIQUE INDEX CONCURRENTLY memory_doc_source ON memory_doc (source) WHERE source IS NOT NULL;
