"""Tables partitioned by the month of `created_at`, and each month by hash."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import transaction

from memory.db import connections, sql
from memory.db.constraints import DeclaredRule

HASH_PARTITIONS = 4
MONTHS_AHEAD = 2


class Partitioned(DeclaredRule):
    """Remakes a new, empty table as a partitioned one. It must come first among the model's constraints."""

    def __init__(self, *, name: str, by_hash: str, then: str, compressed: list[str]) -> None:
        super().__init__(name=name, by_hash=by_hash, then=then, compressed=compressed)

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        table, by_hash = model._meta.db_table, self.options["by_hash"]
        compression = ", ".join(f"ALTER {column} SET COMPRESSION lz4" for column in self.options["compressed"])
        return f"""
            ALTER TABLE {table} RENAME TO {table}_plain;
            CREATE TABLE {table} (LIKE {table}_plain INCLUDING DEFAULTS INCLUDING CONSTRAINTS)
                PARTITION BY RANGE (created_at);
            DROP TABLE {table}_plain;
            DO $$ BEGIN ALTER TABLE {table} {compression};
                  EXCEPTION WHEN feature_not_supported THEN NULL; END $$;
            ALTER TABLE {table} ADD PRIMARY KEY ({model._meta.pk.column}, created_at, {by_hash});
            CREATE INDEX ON {table} ({by_hash}, {self.options["then"]});
            CREATE TABLE {table}_default PARTITION OF {table} DEFAULT
        """


def options_of(model: Any) -> dict[str, Any]:
    return next(rule.options for rule in model._meta.constraints if isinstance(rule, Partitioned))


def is_partitioned(table: str) -> bool:
    return bool(sql.rows("SELECT FROM pg_partitioned_table WHERE partrelid = %s::regclass", [table]))


def prepare(model: Any) -> int:
    """Make the coming months' partitions, and those whose rows are waiting in the default one."""
    table = model._meta.db_table
    if not is_partitioned(table):  # TimescaleDB has taken it over
        return 0
    by_hash = options_of(model)["by_hash"]
    months = [datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)]
    for _ in range(MONTHS_AHEAD):
        months.append(_following(months[-1]))
    waiting = sql.rows(f"SELECT DISTINCT date_trunc('month', created_at, 'UTC') FROM {table}_default")
    return sum(_create(table, by_hash, month) for month in {*months, *(month.astimezone(UTC) for (month,) in waiting)})


def _following(month: datetime) -> datetime:
    return (month + timedelta(days=32)).replace(day=1)


def _create(table: str, by_hash: str, month: datetime) -> bool:
    name, start, end = f"{table}_{month:%Y_%m}", month.isoformat(), _following(month).isoformat()
    exists = "SELECT FROM pg_class WHERE relname = %s AND pg_table_is_visible(oid)"
    if sql.rows(exists, [name]):
        return False
    with transaction.atomic(connections.alias()):
        # Writers queue behind these locks, so give up soon; the default partition serves until the next try.
        sql.rows("SET LOCAL lock_timeout = '2s'")
        sql.lock([sql.lock_key("partitions", table)])
        if sql.rows(exists, [name]):
            return False
        # Detached tables have none of the parent's triggers, so the rows move without being checked anew.
        for statement in (
            f"ALTER TABLE {table} DETACH PARTITION {table}_default",
            f"CREATE TABLE {name} (LIKE {table} INCLUDING ALL) PARTITION BY HASH ({by_hash})",
            *(
                f"CREATE TABLE {name}_{n} PARTITION OF {name} "
                f"FOR VALUES WITH (MODULUS {HASH_PARTITIONS}, REMAINDER {n})"
                for n in range(HASH_PARTITIONS)
            ),
            f"""WITH moved AS (
                    DELETE FROM {table}_default WHERE created_at >= '{start}' AND created_at < '{end}' RETURNING *
                ) INSERT INTO {name} SELECT * FROM moved""",
            f"ALTER TABLE {table} ATTACH PARTITION {name} FOR VALUES FROM ('{start}') TO ('{end}')",
            f"ALTER TABLE {table} ATTACH PARTITION {table}_default DEFAULT",
        ):
            sql.rows(statement)
    return True
