"""Makes the passages of records, in the same transaction as their text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from memory.db import sql
from memory.db.fields import uuid7
from memory.embedding.base import Vector
from memory.models import Doc, Entry, Item, Memory, Passage, SearchIndex
from memory.models.passages import SOURCES
from memory.models.records import Searchable
from memory.search import analysis
from memory.search.chunking import chunks
from memory.services import embedding, succession
from memory.services.transactions import indexes_lock, writing

MODELS: tuple[Any, ...] = (Memory, Entry, Doc, Item)
BATCH = 500
WRITTEN_TO = """
    SELECT {columns} FROM memory_searchindex i
    WHERE developer_id = %s AND state IN ('live', 'building') ORDER BY state DESC
"""
# What a passage takes from its record's row, where the model has it.
COPIED = (
    "developer_id",
    "user_id",
    "agent_id",
    "session_id",
    "occurred_at",
    "expires_at",
    "superseded_at",
    "namespace",
)
INSERT = """
    INSERT INTO memory_passage (passage_id, {source}_id, position, chunk, speaker, heading, text, language, terms,
                                embedding, search_index_id, kind, retry_at, {columns})
    SELECT new.*, %(index)s, %(kind)s, statement_timestamp() + %(delay)s::interval, record.*
    FROM jsonb_to_recordset(%(rows)s) new (id uuid, source uuid, position int, chunk int, speaker text,
                                           heading text, text text, language text, terms text, embedding vector),
    LATERAL (SELECT {columns} FROM memory_{source} WHERE {source}_id = new.source OFFSET 0) record
"""


def indexes(developer_id: UUID) -> list[SearchIndex]:
    """Those that a write goes to, the live one first. The first write makes it."""
    found = sql.instances(SearchIndex, WRITTEN_TO, "i", [developer_id], hot=True)
    if found and not (len(found) == 1 and found[0].differences() and _discard_if_empty(found[0])):
        return found
    live = SearchIndex(developer_id=developer_id, state=SearchIndex.State.LIVE, **SearchIndex.configured())
    SearchIndex.objects.bulk_create([live], ignore_conflicts=True)
    return sql.instances(SearchIndex, WRITTEN_TO, "i", [developer_id])


def _discard_if_empty(index: SearchIndex) -> bool:
    """With nothing stored, new settings need no `reindex`."""
    if index.has_hnsw or Passage.objects.filter(search_index=index).exists():
        return False
    # A writer that we cannot see yet may be filling it.
    [(alone,)] = sql.rows("SELECT pg_try_advisory_xact_lock(%s)", [indexes_lock(index.developer_id)])
    return alone and not Passage.objects.filter(search_index=index).exists() and bool(index.delete())


def index_new(developer_id: UUID, records: Sequence[Searchable], wait: bool = True) -> None:
    """For records that this transaction inserted, with `indexed` set."""
    for index in indexes(developer_id) if records else ():
        add_passages(index, records, wait)


def refresh(developer_id: UUID, model: Any, ids: Sequence[UUID], wait: bool = True) -> None:
    """Give these records whatever passages they lack."""
    records = locked(model.objects.in_shared_index(), ids) if ids else []
    for index in indexes(developer_id) if records else ():
        add_passages(index, lacking(index, records), wait)
    mark_indexed(model, records)


def mark_indexed(model: Any, records: Sequence[Searchable]) -> None:
    model.objects.filter(pk__in=[record.pk for record in records], indexed=False).update(indexed=True)


def locked(rows: Any, ids: Sequence[UUID]) -> list[Any]:
    """Read under a lock, so that the text cannot change or go before its passages are in."""
    return list(rows.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))


def lacking(index: SearchIndex, records: Sequence[Any]) -> list[Any]:
    if not records:
        return []
    field = SOURCES[records[0].kind]
    done = Passage.objects.filter(**{f"{field}__in": [record.pk for record in records]}, search_index=index, chunk=0)
    have = set(done.values_list(field, flat=True))
    return [record for record in records if record.pk not in have]


def add_passages(
    index: SearchIndex, records: Sequence[Searchable], wait: bool, vectors: Mapping[str, Vector] | None = None
) -> None:
    """`vectors`, by text, if they have been made already."""
    rows = [row for record in records for row in _passages(index, record)]
    if not rows:
        return
    if vectors:
        for row in rows:
            row["embedding"] = vectors[row["text"]].tolist()
    by_language = defaultdict(list)
    for row in rows:
        by_language[row["language"]].append(row)
    for language, group in by_language.items():
        analysed = analysis.analyse([row["heading"] + row["text"] for row in group], language)
        for row, terms in zip(group, analysed, strict=True):
            row["terms"] = " ".join(terms)
    inline = wait and index.state == SearchIndex.State.LIVE
    model = type(records[0])
    columns = [column for column in COPIED if hasattr(model, column)]
    statement = INSERT.format(source=SOURCES[model.kind], columns=", ".join(columns))
    delay = embedding.first_delay(index, inline)
    sql.rows(statement, {"index": index.id, "kind": model.kind, "delay": delay, "rows": sql.json(rows)}, hot=True)
    if inline and index.has_vectors:
        embedding.after_commit(index, [(row["id"], row["heading"] + row["text"]) for row in rows])


def _passages(index: SearchIndex, record: Any) -> Iterator[dict[str, Any]]:
    pieces = ((text, piece) for text in record.texts() for piece in chunks(text.body, index.chunk_tokens))
    for number, (text, piece) in enumerate(pieces):
        yield {
            "id": uuid7(),
            "source": record.pk,
            "position": text.position,
            "chunk": number,
            "speaker": getattr(record, "name", ""),
            "heading": text.heading,
            "text": piece,
            "language": getattr(record, "language", "") or analysis.language_of(piece, index.language),
        }


def catch_up() -> int:
    """Index the rows that raw SQL added or changed."""
    count = 0
    for model in MODELS:
        while stale := list(model.objects.in_shared_index().filter(indexed=False).values_list("pk", flat=True)[:BATCH]):
            changed(model, stale, wait=False)
            count += len(stale)
    return count


def changed(model: Any, ids: Sequence[UUID], wait: bool = True) -> None:
    """These rows were written by something other than a service."""
    by_developer = defaultdict(list)
    for pk, developer_id in model.objects.filter(pk__in=ids).values_list("pk", "developer_id"):
        by_developer[developer_id].append(pk)
    for developer_id, pks in by_developer.items():
        with writing(developer_id):
            for start in range(0, len(pks), BATCH):
                if model is Memory:
                    succession.settle(developer_id, pks[start : start + BATCH])
                refresh(developer_id, model, pks[start : start + BATCH], wait)
