"""Reads other products' stores, without changing them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from memory.adapters.kuralle import SCOPES, FilePersistentMemoryStore
from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import parse
from memory.contract.inputs.blocks import BlockKey, BlockSave
from memory.contract.inputs.items import ItemPut
from memory.transfer.base import Options, ParsedRows, Skipped, attempt
from memory.transfer.tables import Converter

TABLES = """
    SELECT table_name AS name, array_agg(column_name::text) AS columns FROM information_schema.columns
    WHERE table_schema = ANY(current_schemas(false)) GROUP BY 1 ORDER BY 1
"""
INDEXED_FIELDS = r"""(
    SELECT array_agg(DISTINCT regexp_replace(field_name, '\.\d+$', '')) FROM store_vectors v
    WHERE (v.prefix, v.key) = (s.prefix, s.key)
)"""


@dataclass(frozen=True)
class StoredElsewhere:
    put: ItemPut
    times: dict[str, Any]


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.startswith(("postgres://", "postgresql://"))


@contextmanager
def _read_only(url: str) -> Iterator[Any]:
    try:
        with psycopg.connect(url, row_factory=dict_row, connect_timeout=10) as connection:
            connection.read_only = True
            yield connection
    except psycopg.Error as error:
        reason = (
            "the URL is malformed" if error.sqlstate is None and isinstance(error, psycopg.ProgrammingError) else error
        )
        raise InvalidInput(f"the database cannot be read: {reason}") from None


def database(url: str, options: Options) -> ParsedRows:
    with _read_only(url) as connection:
        tables = {row["name"]: set(row["columns"]) for row in connection.execute(TABLES)}
        found = [
            (name, "langgraph")
            for name, columns in tables.items()
            if name == "store" and {"prefix", "key", "value"} <= columns
        ]
        found += [
            (name, "mem0")
            for name, columns in tables.items()
            if columns == {"id", "vector", "payload"} and not re.search("_entities$|^mem0migrations$", name)
        ]
        found = [
            (name, kind) for name, kind in found if options.format in (None, kind) and options.table in (None, name)
        ]
        if not found:
            raise InvalidInput("the database has no such LangGraph store or mem0 collection")
        for name, kind in found:
            with connection.cursor("rows") as cursor:
                if kind == "mem0":
                    yield from _mem0(cursor, name, options)
                else:
                    yield from _langgraph(cursor, "store_vectors" in tables, options)


def _langgraph(cursor: Any, has_vectors: bool, options: Options) -> ParsedRows:
    if options.user or options.agent:
        raise InvalidInput("items take no --user or --agent; NAMESPACE_USERS gives them their users")
    for row in cursor.execute(f"SELECT *, {INDEXED_FIELDS if has_vectors else 'NULL'} AS fields FROM store s"):
        where, expires_at = f"store, {row['prefix']} {row['key']}", row.get("expires_at")
        if expires_at and expires_at <= datetime.now(UTC):
            yield where, Skipped("expired")
            continue
        fields = (row["fields"] or False) if has_vectors else settings().ITEM_FIELDS
        put = attempt(
            parse,
            ItemPut,
            {"namespace": row["prefix"].split("."), "key": row["key"], "value": row["value"], "index": fields},
        )
        ttl = timedelta(minutes=row["ttl_minutes"]) if expires_at and row["ttl_minutes"] else None
        times = {name: row[name] for name in ("created_at", "updated_at") if row[name]} | {
            "expires_at": expires_at,
            "ttl": ttl,
        }
        yield where, put if isinstance(put, InvalidInput) else StoredElsewhere(put, times)


def _mem0(cursor: Any, table: str, options: Options) -> ParsedRows:
    converter = Converter(options, None)
    for row in cursor.execute(sql.SQL("SELECT id, payload FROM {} ORDER BY id").format(sql.Identifier(table))):
        payload = {
            name: value for name, value in (row["payload"] or {}).items() if name not in ("hash", "text_lemmatized")
        }
        fields = {
            name: payload.pop(name) for name in ("user_id", "agent_id", "run_id", "created_at") if name in payload
        }
        # mem0 serves a memory through the whole of its last day.
        expires = (day := payload.pop("expiration_date", None)) and f"{day}T23:59:59Z"
        flat = {**fields, "content": payload.pop("data", None), "expires_at": expires, "metadata": payload}
        yield f"{table}, {row['id']}", attempt(converter.memory, flat, str(row["id"]))


def is_kuralle(folder: Path) -> bool:
    folders = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    return folders <= {*SCOPES, "extracted"} and any(any(folder.glob(f"{scope}/*/*.md")) for scope in SCOPES)


def kuralle(folder: Path) -> ParsedRows:
    def block(path: Path, scope: Any, owner: str, key: str) -> tuple[BlockKey, BlockSave]:
        validation.check_limit(path.stat().st_size // 4, "MAX_CONTENT_CHARS", "characters or more")
        found = store.read(path, scope, owner, key)
        if found is None:
            raise InvalidInput("the file is gone")
        # With room to grow, since the format keeps no limit.
        limit = max(found.char_limit, 2 * validation.utf16_length(found.content))
        return parse(BlockKey, {"scope": scope, "owner": owner, "key": key}), parse(
            BlockSave, {"content": found.content, "char_limit": limit}
        )

    store = FilePersistentMemoryStore(folder)
    return ((str(found[0].relative_to(store.root)), attempt(block, *found)) for found in store.files())
