"""Getting, putting and listing key-value items. These are hot paths, so they are plain SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from uuid import UUID

from memory import namespaces
from memory.contract import principal
from memory.contract.inputs.items import ItemGet, ItemKey, ItemPut, ItemSearch, NamespaceQuery
from memory.db import changes, connections, filters, sql, test_cases
from memory.db.fields import uuid7
from memory.models import Item, User
from memory.models.kinds import ITEM
from memory.models.validity import UNEXPIRED_SQL
from memory.services import confinement, expiry, owners
from memory.services.common.transactions import retrying, write
from memory.services.common.values import aware
from memory.services.indexing import passages
from memory.services.indexing.private import PrivateIndex
from memory.types import StoredItem

MAX_DEPTH = 1000
COLUMNS = ", ".join(["item_id", *ITEM.result_fields])
LIVE = f"developer_id = %s AND {UNEXPIRED_SQL}"
GET_ONE = f"SELECT 0, {COLUMNS} FROM memory_item WHERE {LIVE} AND namespace = %s::text[] AND key = %s"
GET_MANY = f"""
    SELECT n, found.* FROM jsonb_to_recordset(%s) wanted (n int, labels text[], name text),
    LATERAL (SELECT {COLUMNS} FROM memory_item WHERE {LIVE} AND namespace = labels AND key = name LIMIT 1) found
"""
ROWS = """jsonb_to_recordset(%(rows)s) new (
    id uuid, namespace text[], key text, value jsonb, fields jsonb, user_id uuid, minutes float8)"""
# Rows are inserted in one order for all writers, so that two batches cannot deadlock.
PUT = f"""
    INSERT INTO memory_item (item_id, developer_id, namespace, key, value, fields, private, user_id, ttl, indexed)
    SELECT id, %(developer)s, namespace, key, value, fields, %(private)s, user_id, minutes * interval '1 minute', true
    FROM {ROWS} WHERE value IS NOT NULL ORDER BY namespace, key
    ON CONFLICT (developer_id, namespace, key) DO UPDATE SET
        value = excluded.value, fields = excluded.fields, private = excluded.private, user_id = excluded.user_id,
        ttl = excluded.ttl, expires_at = excluded.expires_at, updated_at = clock_timestamp()
    RETURNING item_id, namespace, key
"""
DELETE_AND_PUT = f"""
    WITH deleted AS (
        DELETE FROM memory_item WHERE item_id = ANY(ARRAY(
            SELECT (SELECT item_id FROM memory_item old
                    WHERE (developer_id, old.namespace, old.key) = (%(developer)s, new.namespace, new.key))
            FROM {ROWS} WHERE value IS NULL))
    ) {PUT}
"""


@dataclass(frozen=True)
class Indexing:
    """Which texts a put indexes unless it says otherwise, and where. With no `fields`, it indexes nothing."""

    fields: Sequence[str] | None = None
    private: PrivateIndex | None = None


def get_many(developer_id: UUID, wanted: Sequence[ItemGet]) -> list[StoredItem | None]:
    if len(wanted) == 1:
        rows = sql.rows(GET_ONE, [developer_id, wanted[0].namespace, wanted[0].key], prepare=True)
    else:
        keys = [{"n": n, "labels": get.namespace, "name": get.key} for n, get in enumerate(wanted)]
        rows = sql.rows(GET_MANY, [sql.json(keys), developer_id], prepare=True) if keys else []
    renew([row[1:] for row in rows if wanted[row[0]].refresh_ttl])
    found = {row[0]: stored(row[1:]) for row in rows}
    return [found.get(n) for n in range(len(wanted))]


def stored(row: Sequence[Any], score: float | None = None) -> StoredItem:
    _, _, namespace, key, value, created_at, updated_at = row
    return StoredItem(tuple(namespace), key, value, aware(created_at), aware(updated_at), score)


def renew(rows: Sequence[Sequence[Any]]) -> None:
    expiry.renew(Item, (id for id, ttl, *_ in rows if ttl))


def write_many(developer_id: UUID, requests: Sequence[ItemPut | ItemKey], how: Indexing) -> None:
    """Puts, and deletes where only a key is given. Of several changes to one key, the last counts."""
    rows = {(tuple(change.namespace), change.key): _row(change, how) for change in requests}
    if not rows:
        return
    is_plain = not any(row["fields"] or row["user"] for row in rows.values())
    if is_plain and connections.connection().get_autocommit() and not changes.has_listeners():
        confinement.require_writable()
        test_cases.refuse_write_beside_one()
        retrying(lambda: _write_rows(developer_id, rows, how))  # one statement needs no transaction around it
        return
    # Embed first, so that a failure of the caller's embedder stores nothing.
    vectors = (
        how.private.embed([Item(value=row["value"], fields=row["fields"]) for row in rows.values()])
        if how.private
        else {}
    )
    _write_and_index(developer_id, rows, how, vectors)


def _row(change: ItemPut | ItemKey, how: Indexing) -> dict[str, Any]:
    row = {"id": uuid7(), "namespace": change.namespace, "key": change.key, "value": None, "fields": [], "user": None}
    if isinstance(change, ItemPut):
        fields = how.fields if change.index is None or how.fields is None else change.index
        row |= {**Item.screened({"value": change.value}), "fields": fields or [], "minutes": change.ttl}
        row["user"] = namespaces.user_in(change.namespace)
        # The two are equal as text, but only the principal's id links to an account.
        if row["user"] == principal.current().user_id:
            row["user"] = principal.current().user_id
    return row


def _write_rows(developer_id: UUID, rows: dict[Any, dict[str, Any]], how: Indexing) -> list[tuple[Any, ...]]:
    statement = DELETE_AND_PUT if any(row["value"] is None for row in rows.values()) else PUT
    params = {"rows": sql.json(list(rows.values())), "developer": developer_id, "private": bool(how.private)}
    return sql.rows(statement, params, prepare=True)


@write
def _write_and_index(developer_id: UUID, rows: dict[Any, dict[str, Any]], how: Indexing, vectors: Any) -> None:
    users = owners.ids_by_name(User, developer_id, (row["user"] for row in rows.values()))
    for row in rows.values():
        row["user_id"] = users.get(row["user"])
    new: list[Item] = []
    replaced: list[Item] = []
    for pk, namespace, key in _write_rows(developer_id, rows, how):
        row = rows[tuple(namespace), key]
        if row["fields"]:
            (new if pk == row["id"] else replaced).append(Item(pk=pk, value=row["value"], fields=row["fields"]))
    if how.private:
        how.private.save(developer_id, new, replaced, vectors)
    else:
        passages.index_new(developer_id, new)
        passages.index_missing(developer_id, Item, [item.pk for item in replaced])


def select(developer_id: UUID, request: ItemSearch, limit: int, offset: int, without: Sequence[UUID] = ()) -> list[Any]:
    """Most recently updated first."""
    condition, params = _under(request.namespace_prefix)
    if request.filter:
        matching, values = filters.condition("value", request.filter)
        condition, params = f"{condition} AND {matching}", [*params, *values]
    return sql.rows(
        f"""SELECT {COLUMNS} FROM memory_item WHERE {LIVE} AND {condition} AND item_id <> ALL(%s::uuid[])
            ORDER BY updated_at DESC, item_id DESC LIMIT %s OFFSET %s""",
        [developer_id, *params, list(without), limit, offset],
    )


def list_namespaces(developer_id: UUID, query: NamespaceQuery) -> list[tuple[str, ...]]:
    conditions, max_depth, limit, offset = query
    clauses, params = [LIVE], [MAX_DEPTH if max_depth is None else max_depth, developer_id]
    for side, labels in conditions:
        clauses.append(f"cardinality(namespace) >= {len(labels)}")
        if side == "prefix":
            clause, bounds = _under(list(takewhile("*".__ne__, labels)))
            clauses.append(clause)
            params += bounds
        for at, label in enumerate(labels, 1):
            if label != "*":
                clauses.append(
                    f"namespace[{at if side == 'prefix' else f'cardinality(namespace) - {len(labels) - at}'}] = %s"
                )
                params.append(label)
    statement = (
        f"SELECT DISTINCT namespace[:%s] FROM memory_item WHERE {' AND '.join(clauses)} ORDER BY 1 LIMIT %s OFFSET %s"
    )
    return [tuple(namespace) for (namespace,) in sql.rows(statement, [*params, limit, offset])]


def branches(developer_id: UUID, prefix: list[str], limit: int) -> list[str]:
    """The labels that follow a prefix. Each takes one jump through the index, however many items lie under it."""
    within, bounds = _under(prefix)
    first = f"""SELECT namespace[{len(prefix) + 1}] FROM memory_item
                WHERE {LIVE} AND {within} AND namespace {{}} ORDER BY namespace LIMIT 1"""
    statement = f"""
        WITH RECURSIVE found (label) AS (
            ({first.format("> %s::text[]")})
            UNION ALL
            SELECT ({first.format(">= %s::text[] || (label || chr(1))")}) FROM found WHERE label IS NOT NULL
        ) SELECT label FROM found WHERE label IS NOT NULL LIMIT %s
    """
    return [label for (label,) in sql.rows(statement, [*[developer_id, *bounds, prefix] * 2, limit])]


def _under(prefix: list[str]) -> tuple[str, list[Any]]:
    if not prefix:
        return "true", []
    return "namespace >= %s::text[] AND namespace < %s::text[]", [prefix, namespaces.after(prefix)]
