"""Builds a new search index beside the live one, then flips. Stopped at any point, it resumes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import OperationalError, transaction
from django.db.models.functions import Now

from memory.db import connections, hnsw, sql
from memory.errors import Conflict, EmbeddingError
from memory.models import Passage, SearchIndex
from memory.services import embedding, erasure, indexing, status
from memory.services.transactions import indexes_lock, writing

State = SearchIndex.State
# Takes a stage's name and size, and gives the function to report progress to.
Progress = Callable[[str, int], Callable[[int], object]]
BATCH = 200
LOCK_NOT_AVAILABLE = "55P03"


def quietly(stage: str, total: int) -> Callable[[int], object]:
    return lambda count: None


def reindex(
    developer_id: UUID, *, force: bool = False, with_hnsw: bool = False, progress: Progress = quietly
) -> SearchIndex | None:
    """Returns the live index, which now matches the settings."""
    live, building = _start(developer_id, force)
    target = building or live
    if target is None:
        return None
    if building:
        _fill(building, progress)
        _embed(building, progress)
    if with_hnsw or (live and live.has_hnsw) or status.needs_hnsw(target):
        _add_hnsw(target)
    if building:
        with _alone(developer_id):
            SearchIndex.objects.of(developer_id).filter(state=State.LIVE).update(state=State.RETIRED)
            if not SearchIndex.objects.filter(pk=building.pk, state=State.BUILDING).update(state=State.LIVE):
                raise Conflict("another reindex, with other settings, has replaced this one")
        embedding.work_off(building.id)  # what was written during the last step
    for retired in SearchIndex.objects.of(developer_id).filter(state=State.RETIRED):
        _drop(retired)
    return SearchIndex.objects.get(pk=target.pk)


def _start(developer_id: UUID, force: bool) -> tuple[SearchIndex | None, SearchIndex | None]:
    with _alone(developer_id):
        indexes = SearchIndex.objects.of(developer_id)
        live, building = (indexes.filter(state=state).first() for state in (State.LIVE, State.BUILDING))
        if building and building.differences():
            indexes.filter(pk=building.pk).update(state=State.RETIRED)
            building = None
        if live and not building and (force or live.differences()):
            building = indexes.create(developer_id=developer_id, state=State.BUILDING, **SearchIndex.configured())
    return live, building


@contextmanager
def _alone(developer_id: UUID) -> Iterator[None]:
    """A transaction during which no write is in flight."""
    while True:
        with transaction.atomic(connections.alias()):
            if _try_lock(developer_id):
                yield
                return
        time.sleep(1)


def _try_lock(developer_id: UUID) -> bool:
    try:
        with transaction.atomic(connections.alias()):
            # New writers queue behind us while we wait for a long transaction, so never wait long.
            sql.rows("SET LOCAL lock_timeout = '500ms'")
            sql.lock([indexes_lock(developer_id)])
            sql.rows("SET LOCAL lock_timeout TO DEFAULT")
    except OperationalError as error:
        if connections.sqlstate(error) != LOCK_NOT_AVAILABLE:
            raise
        return False
    return True


def _fill(index: SearchIndex, progress: Progress) -> None:
    """Writers add their own passages to it by now, so one pass over what was there before is enough."""
    sources = [model.objects.of(index.developer_id).in_shared_index() for model in indexing.MODELS]
    advance = progress("Indexing", sum(rows.count() for rows in sources))
    for rows in sources:
        for ids in _batches(rows):
            with writing(index.developer_id):
                indexing.add_passages(index, indexing.lacking(index, indexing.locked(rows, ids)), wait=False)
            advance(len(ids))


def _batches(rows: Any) -> Iterator[list[UUID]]:
    ids = rows.order_by("pk").values_list("pk", flat=True)
    batch = list(ids[:BATCH])
    while batch:
        yield batch
        batch = list(ids.filter(pk__gt=batch[-1])[:BATCH])


def _embed(index: SearchIndex, progress: Progress) -> None:
    waiting = embedding.backlog().filter(search_index=index)
    waiting.update(retry_at=Now(), attempts=0)  # also what a killed run had taken
    embedding.work_off(index.id, progress("Embedding", waiting.count()))
    index.refresh_from_db()
    # Texts that a working model refuses stay findable by keyword. An outage must not be flipped to.
    failed = waiting.exclude(error="")
    if reason := (failed.filter(attempts=0) if index.width else failed).values_list("error", flat=True).first():
        raise EmbeddingError(f"{reason}. The live index is unchanged; run reindex again to resume")


def _add_hnsw(index: SearchIndex) -> None:
    if index.width and index.width <= hnsw.MAX_DIMENSIONS:
        hnsw.create(index.id, index.width)
        sql.rows("ANALYZE memory_passage")
        SearchIndex.objects.filter(pk=index.pk).update(has_hnsw=True)


def _drop(index: SearchIndex) -> None:
    hnsw.drop(index.id)
    passages = Passage.objects.filter(search_index=index)
    while erasure.delete(Passage.objects.filter(pk__in=passages.values("pk")[:10_000])):
        pass
    index.delete()
