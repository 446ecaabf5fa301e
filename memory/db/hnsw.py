"""The HNSW index of one search index. A command makes it, so migrations never depend on settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from memory.db import connections, sql

MAX_DIMENSIONS = 4000  # pgvector's, for halfvec
# A graph that outgrows its memory builds far slower.
LONG_WORK = {"maintenance_work_mem": "512MB", "statement_timeout": "0", "lock_timeout": "0", "transaction_timeout": "0"}
SOUND_SINCE = (0, 8, 3)  # earlier releases of pgvector can overflow in a build, and corrupt the graph in a vacuum


def name(index_id: UUID) -> str:
    return f"memory_hnsw_{index_id.hex}"


def create(index_id: UUID, width: int) -> None:
    """Builds the index unless a valid one exists. Reads and writes go on meanwhile."""
    valid = sql.rows("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)", [name(index_id)])
    if valid == [(True,)]:
        return
    drop(index_id)  # what an interrupted build left
    with _for_long_work():
        sql.rows(
            f"CREATE INDEX {_concurrently()} {name(index_id)} ON memory_passage "
            f"USING hnsw ((embedding::halfvec({width})) halfvec_cosine_ops) WHERE search_index_id = '{index_id}'"
        )
        sql.rows("ANALYZE memory_passage")


def drop(index_id: UUID) -> None:
    with _for_long_work():
        sql.rows(f"DROP INDEX {_concurrently()} IF EXISTS {name(index_id)}")


@contextmanager
def _for_long_work() -> Iterator[None]:
    """Applies `LONG_WORK` to the connection for a while. CONCURRENTLY allows no transaction, and so no SET LOCAL."""
    before = sql.rows("SELECT name, current_setting(name) FROM pg_settings WHERE name = ANY(%s)", [list(LONG_WORK)])
    try:
        for setting, _ in before:
            sql.rows("SELECT set_config(%s, %s, false)", [setting, LONG_WORK[setting]])
        yield
    finally:
        for setting in before:
            sql.rows("SELECT set_config(%s, %s, false)", setting)


def _concurrently() -> str:
    return "CONCURRENTLY" if connections.connection().get_autocommit() else ""
