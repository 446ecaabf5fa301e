"""The HNSW index of one search index. A command makes it, so migrations never depend on settings."""

from uuid import UUID

from memory.db import connections, sql

MAX_DIMENSIONS = 4000  # pgvector's, for halfvec
BUILD_MEMORY = "512MB"


def name(index_id: UUID) -> str:
    return f"memory_hnsw_{index_id.hex}"


def create(index_id: UUID, width: int) -> None:
    """Reads and writes go on meanwhile."""
    valid = sql.rows("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)", [name(index_id)])
    if valid == [(True,)]:
        return
    drop(index_id)  # what an interrupted build left
    # CONCURRENTLY allows no transaction, and so no SET LOCAL. A graph that outgrows this builds far slower.
    sql.rows(f"SET maintenance_work_mem = '{BUILD_MEMORY}'")
    try:
        sql.rows(
            f"CREATE INDEX {_concurrently()} {name(index_id)} ON memory_passage "
            f"USING hnsw ((embedding::halfvec({width})) halfvec_cosine_ops) WHERE search_index_id = '{index_id}'"
        )
    finally:
        sql.rows("RESET maintenance_work_mem")


def drop(index_id: UUID) -> None:
    sql.rows(f"DROP INDEX {_concurrently()} IF EXISTS {name(index_id)}")


def _concurrently() -> str:
    return "CONCURRENTLY" if connections.connection().get_autocommit() else ""
