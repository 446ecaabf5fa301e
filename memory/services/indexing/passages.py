"""Makes the passages of records, in the same transaction as their text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction

from memory.db import connections, sql
from memory.db.fields import uuid7
from memory.embedding.base import Vector
from memory.models import Memory, Passage, SearchIndex
from memory.models.kinds import KINDS
from memory.models.records import Searchable, Text
from memory.services import supersession
from memory.services.common.transactions import has_old_snapshot, indexes_lock, writing
from memory.services.indexing import embedding, finishing, inserting
from memory.text import analysis, sections, traits
from memory.text.chunking import ChunkSize, chunks, without_inline_data

Finish = Callable[[str, SearchIndex, Sequence[Any], list[dict[str, Any]]], None]
BATCH = 200
WRITTEN_TO = """
    SELECT {columns} FROM memory_searchindex i
    WHERE developer_id = %s AND state IN ('live', 'building') ORDER BY state DESC
"""


def indexes(developer_id: UUID) -> list[SearchIndex]:
    """Those that a write goes to, the live one first. The first write makes it."""
    found = sql.instances(SearchIndex, WRITTEN_TO, "i", [developer_id], prepare=True)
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


def index_new(
    developer_id: UUID, records: Sequence[Searchable], wait: bool = True, finish: Finish = finishing.finish
) -> None:
    """For records that this transaction inserted, with `indexed` set. With `wait`, `finish` follows the commit."""
    for index in indexes(developer_id) if records else ():
        add_passages(index, records, finish if wait else None)
    _check_after_commit(records, wait)


def index_missing(developer_id: UUID, model: Any, ids: Sequence[UUID], wait: bool = True) -> None:
    """Give these records whatever passages they lack."""
    records = locked(model.objects.in_shared_index(), ids) if ids else []
    for index in indexes(developer_id) if records else ():
        add_passages(index, without_passages(index, records), finishing.finish if wait else None)
    mark_indexed(model, records)
    _check_after_commit(records, wait)


def _check_after_commit(records: Sequence[Searchable], wait: bool) -> None:
    """An old snapshot hides a new index, and a new value of the same key. Upkeep looks too, should this process die."""
    if not (records and has_old_snapshot()):
        return
    model, ids, alias = type(records[0]), [record.pk for record in records], connections.alias()
    model._default_manager.filter(pk__in=ids).update(indexed=False)

    def check() -> None:
        with connections.use_database(alias):
            index_changed_rows(model, ids, wait)

    transaction.on_commit(check, alias, robust=True)


def mark_indexed(model: Any, records: Sequence[Searchable]) -> None:
    model.objects.filter(pk__in=[record.pk for record in records], indexed=False).update(indexed=True, index_error="")


def locked(rows: Any, ids: Sequence[UUID]) -> list[Any]:
    """Read under a lock, so that the text cannot change or go before its passages are in."""
    return list(rows.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))


def without_passages(index: SearchIndex, records: Sequence[Any]) -> list[Any]:
    if not records:
        return []
    field = KINDS[records[0].kind].model_name
    done = Passage.objects.filter(**{f"{field}__in": [record.pk for record in records]}, search_index=index, chunk=0)
    have = set(done.values_list(field, flat=True))
    return [record for record in records if record.pk not in have]


def add_passages(
    index: SearchIndex,
    records: Sequence[Searchable],
    finish: Finish | None = None,
    vectors: Mapping[str, Vector] | None = None,
) -> None:
    """`vectors` has those that have been made already, by heading and text."""
    insert(index, records, rows_of(index, records), vectors or {}, finish)


def rows_of(index: SearchIndex, records: Sequence[Searchable]) -> list[dict[str, Any]]:
    """The passages that these records should have."""
    size = index.chunk_size()
    rows = [row for record in records for row in _passages(index, record, size)]
    by_language = defaultdict(list)
    for row in rows:
        by_language[row["language"]].append(row)
    for language, group in by_language.items():
        analysed = analysis.analyse([row["heading"] + row["text"] for row in group], language)
        for row, terms in zip(group, analysed, strict=True):
            row["terms"] = " ".join(terms)
    return rows


def insert(
    index: SearchIndex,
    records: Sequence[Searchable],
    rows: list[dict[str, Any]],
    vectors: Mapping[str, Vector],
    finish: Finish | None = None,
) -> None:
    """Without `finish`, or in an index that is not live, their vectors are left to upkeep."""
    if not rows:
        return
    for row in rows:
        if (vector := vectors.get(row["heading"] + row["text"])) is not None:
            row["embedding"] = vector.tolist()
    finish = finish if index.state == SearchIndex.State.LIVE else None
    model = type(records[0])
    inserting.insert(index, model, model.kind, rows, embedding.first_delay(index, inline=bool(finish)))
    if finish:
        alias = connections.alias()
        transaction.on_commit(partial(finish, alias, index, list(records), rows), alias)


def _passages(index: SearchIndex, record: Any, size: ChunkSize) -> Iterator[dict[str, Any]]:
    texts, is_prose = record.texts(), record.kind in ("memory", "message")
    digests = {text: traits.digest(text.body) if is_prose else 0 for text in texts}
    is_altered = is_prose and [(text.body, text.role) for text in texts] != [
        (record.content, getattr(record, "role", ""))
    ]
    pieces = ((text, *piece) for text in texts for piece in _pieces(index, record.kind, text, size))
    for number, (text, heading, piece) in enumerate(pieces):
        yield {
            "id": uuid7(),
            "source": record.pk,
            "position": text.position,
            "chunk": number,
            "speaker": getattr(record, "name", ""),
            "heading": heading,
            "text": piece,
            "traits": int(traits.of(piece, text.role)) + traits.Trait.ALTERED * is_altered if is_prose else 0,
            "digest": digests[text],
            "language": getattr(record, "language", "") or analysis.language_of(piece, index.language),
        }


def _pieces(index: SearchIndex, kind: str, text: Text, size: ChunkSize) -> Iterable[tuple[str, str]]:
    """Each with its heading."""
    body = text.body if index.state == SearchIndex.State.PRIVATE else without_inline_data(text.body)
    if kind == "doc":
        return sections.passages(body, text.heading.removesuffix("\n"), size)
    return ((text.heading, piece) for piece in chunks(body, size))


def index_changed_rows(model: Any, ids: Sequence[UUID], wait: bool = True) -> None:
    """These rows were written by something other than a service."""
    by_developer = defaultdict(list)
    for pk, developer_id in model.objects.filter(pk__in=ids).values_list("pk", "developer_id"):
        by_developer[developer_id].append(pk)
    for developer_id, pks in by_developer.items():
        with writing(developer_id):
            for start in range(0, len(pks), BATCH):
                if model is Memory:
                    supersession.reorder_chains(developer_id, pks[start : start + BATCH])
                index_missing(developer_id, model, pks[start : start + BATCH], wait)


def vectors_of(index: SearchIndex | None, model: Any, ids: Sequence[UUID]) -> dict[str, Vector]:
    """A text that stays the same need not be embedded again."""
    theirs = Passage.objects.filter(
        **{f"{KINDS[model.kind].model_name}__in": ids}, search_index=index, embedding__isnull=False
    )
    found = theirs.values_list("heading", "text", "embedding") if index else ()
    return {heading + text: np.asarray(vector) for heading, text, vector in found}


def batches(rows: Any, after: Any = None) -> Iterator[list[UUID]]:
    ids = rows.order_by("pk").values_list("pk", flat=True)
    batch = list((ids.filter(pk__gt=after) if after else ids)[:BATCH])
    while batch:
        yield batch
        batch = list(ids.filter(pk__gt=batch[-1])[:BATCH])
