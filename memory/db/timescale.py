"""Makes a partitioned table a compressed hypertable of TimescaleDB's, as Julep keeps its transitions."""

from typing import Any

from memory.contract.errors import NotSupported
from memory.db import connections, partitions, sql

COMPRESS_AFTER = "7 days"
RULES = """
    SELECT format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = %(table)s::regclass AND contype IN ('p', 'f') AND conparentid = 0
    UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = %(table)s::regclass AND NOT tgisinternal
    UNION ALL SELECT format('GRANT %%s ON %%s TO %%s', privilege_type, oid::regclass, grantee::regrole)
    FROM pg_class, aclexplode(relacl) WHERE oid = %(table)s::regclass AND grantee NOT IN (0, relowner)
"""


def convert(model: Any) -> int | None:
    """Gives the number of rows that it kept, or `None` if it was done before. Others wait for the table meanwhile."""
    table, options = model._meta.db_table, partitions.options_of(model)
    if not sql.rows("SELECT FROM pg_extension WHERE extname = 'timescaledb'"):
        raise NotSupported("the database lacks TimescaleDB; first run CREATE EXTENSION timescaledb in it")
    with connections.atomic():
        sql.rows("SET LOCAL statement_timeout = 0")
        sql.rows(f"LOCK TABLE {table}")
        if not partitions.is_partitioned(table):
            return None
        rules = [statement for (statement,) in sql.rows(RULES, {"table": table})]
        # The triggers come after the rows, which have been checked and counted already.
        for statement in (
            f"ALTER TABLE {table} RENAME TO {table}_partitioned",
            f"CREATE TABLE {table} (LIKE {table}_partitioned INCLUDING DEFAULTS INCLUDING CONSTRAINTS)",
            f"SELECT FROM create_hypertable('{table}', 'created_at')",
            f"INSERT INTO {table} SELECT * FROM {table}_partitioned",
            f"DROP TABLE {table}_partitioned",
            *rules,
            f"CREATE INDEX ON {table} ({options['by_hash']}, {options['then']})",
            f"""ALTER TABLE {table} SET (timescaledb.compress, timescaledb.compress_orderby = 'created_at DESC',
                timescaledb.compress_segmentby = '{options["by_hash"]}, developer_id')""",
            f"SELECT add_compression_policy('{table}', interval '{COMPRESS_AFTER}')",
        ):
            sql.rows(statement)
        return model.objects.count()
