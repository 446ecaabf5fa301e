DROP INDEX CONCURRENTLY IF EXISTS "memory_passage_unjudged";
DROP INDEX CONCURRENTLY IF EXISTS "memory_passage_waiting";
DROP INDEX CONCURRENTLY IF EXISTS "memory_passage_terms";
DROP INDEX CONCURRENTLY IF EXISTS "memory_memory_added_by";
DROP INDEX CONCURRENTLY IF EXISTS "memory_entry_withdrawn";
