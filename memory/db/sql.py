"""Running SQL where the ORM's cost per query or per row would dominate."""

import hashlib
import struct
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, Self
from weakref import WeakSet

import numpy as np
import psycopg
import pydantic_core
from django.db.models import BooleanField, Func, QuerySet
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.types.json import Jsonb

from memory.db.connections import alias, connection

COUNTED_EXACTLY = 10_000
SAVEPOINT = "SAVEPOINT memory_options;"
UNDO = "ROLLBACK TO memory_options; RELEASE memory_options"

_with_dumper: WeakSet[Any] = WeakSet()


class FloatArray(bytes):
    """A `real[]` in PostgreSQL's binary format."""


class FloatArrayDumper(Dumper):
    format = Format.BINARY
    oid = psycopg.postgres.types["float4"].array_oid

    def dump(self, obj: FloatArray) -> bytes:
        return obj


class BinaryCursor(psycopg.Cursor[Any]):
    """Binds on the server, and reads results without parsing text."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        return super().execute(query, params, prepare=False, binary=True)


class PreparingCursor(psycopg.Cursor[Any]):
    """Like `BinaryCursor`, but it follows the connection's `prepare_threshold`, which Django leaves off by default."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        return super().execute(query, params, binary=True)


def _cursor(kind: type) -> Any:
    """Django's wrapper around a cursor of ours, so that `execute_wrapper` and the query log see the statement."""
    wrapper = connection()
    wrapper.close_if_health_check_failed()
    wrapper.ensure_connection()
    raw = wrapper.connection
    if raw not in _with_dumper:  # once per connection: registering on a cursor copies all of psycopg's dumpers
        raw.adapters.register_dumper(FloatArray, FloatArrayDumper)
        _with_dumper.add(raw)
    with wrapper.wrap_database_errors:
        return (wrapper.make_debug_cursor if wrapper.queries_logged else wrapper.make_cursor)(kind(raw))


def rows(sql: str, params: Any = None, *, prepare: bool = False) -> list[tuple[Any, ...]]:
    """Run a statement over the binary protocol. `prepare` is for a lookup by key, whose plan no value changes."""
    # The query log would get no text for a prepared statement.
    with _cursor(PreparingCursor if prepare and not connection().queries_logged else BinaryCursor) as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.rownumber is not None else []


def rows_with(options: dict[str, str], sql: str) -> list[tuple[Any, ...]]:
    """Run a query under planner settings that end with it, in one round trip."""
    wrapper = connection()
    local = "".join(f"SET LOCAL {name} = {value};" for name, value in options.items())
    # In a caller's transaction, only a rollback to a savepoint takes the settings back.
    before, after = ("", "") if wrapper.get_autocommit() else (SAVEPOINT, UNDO)
    with _cursor(psycopg.ClientCursor) as cursor:
        cursor.execute(f"{before}{local}{sql};{after}")
        while cursor.rownumber is None:
            cursor.nextset()
        return cursor.fetchall()


class Columns:
    """Some or all of a model's columns in a raw statement."""

    def __init__(self, model: Any, only: Collection[str] = ()) -> None:
        self.model = model
        self.fields = [field for field in model._meta.concrete_fields if not only or field.name in only]
        self.names = [field.attname for field in self.fields]

    def of(self, table: str) -> str:
        return ", ".join(f'{table}."{field.column}"' for field in self.fields)

    def instance(self, row: Iterator[Any]) -> Any:
        """It takes its own values from the row, and leaves the rest."""
        return self.model.from_db(alias(), self.names, list(islice(row, len(self.names))))


def instances(model: Any, sql: str, table: str, params: Any, *, prepare: bool = False) -> list[Any]:
    """Model instances from a statement that selects `{columns}` of that table."""
    columns = Columns(model)
    return [columns.instance(iter(row)) for row in rows(sql.format(columns=columns.of(table)), params, prepare=prepare)]


def json(value: Any) -> Jsonb:
    """A parameter for `jsonb_to_recordset`, the cheapest way to send many rows."""
    return Jsonb(value, dumps=pydantic_core.to_json)


def floats(values: Any) -> FloatArray:
    """A parameter from a flat NumPy array, without a Python float for each number."""
    elements = np.empty(len(values), [("size", ">i4"), ("value", ">f4")])
    elements["size"], elements["value"] = 4, values
    return FloatArray(
        struct.pack("!5i", 1, 0, psycopg.postgres.types["float4"].oid, len(values), 1) + elements.tobytes()
    )


def vector(values: Any) -> str:
    """SQL for a vector."""
    return f"'{pydantic_core.to_json(values.tolist()).decode()}'::halfvec"


def compiled(queryset: QuerySet[Any, Any]) -> str:
    """The queryset's SQL with its values bound, to run again without the ORM."""
    return bind(*sql_with_params(queryset))


def sql_with_params(queryset: QuerySet[Any, Any]) -> tuple[str, Any]:
    return queryset.query.get_compiler(connection=connection(), elide_empty=False).as_sql()


def bind(sql: str, params: Any) -> str:
    return connection().ops.compose_sql(sql, params)


def rough_counts(querysets: list[QuerySet[Any]]) -> list[int]:
    """Exact for a few rows, and the planner's estimate for many."""
    selects = [compiled(queryset.order_by().values("pk")) for queryset in querysets]
    [counts] = rows(
        "SELECT "
        + ", ".join(f"(SELECT count(*) FROM ({select} LIMIT {COUNTED_EXACTLY + 1}) few)" for select in selects)
    )
    return [
        count
        if count <= COUNTED_EXACTLY
        else max(count, int(rows(f"EXPLAIN (FORMAT JSON) {select}")[0][0][0]["Plan"]["Plan Rows"]))
        for count, select in zip(counts, selects, strict=True)
    ]


def lock_key(*parts: object) -> int:
    digest = hashlib.blake2b(repr(("memory", *map(str, parts))).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def lock(keys: Iterable[int]) -> None:
    """Take transaction locks, in one order for all writers."""
    if ordered := sorted(set(keys)):
        rows("SELECT pg_advisory_xact_lock(key) IS NULL FROM unnest(%s::bigint[]) key", [ordered])


class IsAnyOf(Func):
    """Whether a column is in a subquery. Unlike `IN`, it can use an index on one side of an OR."""

    template = "(%(expressions)s))"
    arg_joiner = " = ANY(ARRAY"
    output_field = BooleanField()
