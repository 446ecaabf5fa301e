"""Builds a new search index beside the live one, then flips. Stopped at any point, it resumes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import UUID

from django.db import OperationalError, transaction
from django.db.models.functions import Now

from memory.contract.errors import Conflict, EmbeddingError
from memory.db import connections, hnsw, sql
from memory.models import Passage, SearchIndex
from memory.models.kinds import KINDS
from memory.services.common import deletion
from memory.services.common.transactions import indexes_lock, writing
from memory.services.indexing import embedding, judging, passages, sizes, stale
from memory.services.indexing.progress import Progress, no_progress

State = SearchIndex.State
LOCK_NOT_AVAILABLE = "55P03"


def reindex(
    developer_id: UUID, *, force: bool = False, with_hnsw: bool = False, progress: Progress = no_progress
) -> SearchIndex | None:
    """Returns the live index, which now matches the settings."""
    live, building = _start(developer_id, force)
    target = building or live
    if target is None:
        return None
    if building:
        _fill(building, live if live and live.space == building.space and not force else None, progress)
        _embed(building, progress)
        judging.judge_backlog(building.id, progress)
    if with_hnsw or (live and live.has_hnsw) or sizes.needs_hnsw(target):
        _add_hnsw(target)
    if building:
        with _without_writers(developer_id):
            SearchIndex.objects.for_developer(developer_id).filter(state=State.LIVE).update(state=State.RETIRED)
            if not SearchIndex.objects.filter(pk=building.pk, state=State.BUILDING).update(state=State.LIVE):
                raise Conflict("another reindex, with other settings, has replaced this one")
        embedding.embed_backlog(building.id)  # what was written during the last step
        judging.judge_backlog(building.id)
    for retired in SearchIndex.objects.for_developer(developer_id).filter(state=State.RETIRED):
        _drop(retired)
    return SearchIndex.objects.get(pk=target.pk)


def _start(developer_id: UUID, force: bool) -> tuple[SearchIndex | None, SearchIndex | None]:
    with _without_writers(developer_id):
        indexes = SearchIndex.objects.for_developer(developer_id)
        live, building = (indexes.filter(state=state).first() for state in (State.LIVE, State.BUILDING))
        if building and building.differences():
            indexes.filter(pk=building.pk).update(state=State.RETIRED)
            building = None
        if live and not building and (force or live.differences()):
            building = indexes.create(developer_id=developer_id, state=State.BUILDING, **SearchIndex.configured())
    return live, building


@contextmanager
def _without_writers(developer_id: UUID) -> Iterator[None]:
    """A transaction during which no write is in flight."""
    while True:
        with connections.atomic():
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


def _fill(index: SearchIndex, same_model: SearchIndex | None, progress: Progress) -> None:
    """Indexes the existing records. Writers already add their own passages to this index, so one pass is enough."""

    def add(rows: Any, ids: Sequence[UUID]) -> None:
        with writing(index.developer_id):
            records = passages.without_passages(index, passages.locked(rows, ids))
            passages.add_passages(index, records, vectors=passages.vectors_of(same_model, rows.model, ids))

    if same_model and same_model.width:
        embedding.pin_width(index, same_model.width)
    sources = [kind.model.objects.for_developer(index.developer_id).in_shared_index() for kind in KINDS.values()]
    advance = progress("Indexing", sum(rows.count() for rows in sources))
    for rows in sources:
        for ids in passages.batches(rows):
            stale.setting_aside(rows.model, ids, partial(add, rows))
            advance(len(ids))


def _embed(index: SearchIndex, progress: Progress) -> None:
    waiting = embedding.backlog().filter(search_index=index)
    waiting.update(retry_at=Now(), attempts=0)  # this also frees passages that a killed run had claimed
    embedding.embed_backlog(index.id, progress("Embedding", waiting.count()))
    index.refresh_from_db()
    # Texts that a working model refuses stay findable by keyword, but after an outage the index must not go live.
    failed = waiting.exclude(error="")
    if reason := (failed.filter(attempts=0) if index.width else failed).values_list("error", flat=True).first():
        raise EmbeddingError(f"{reason}. The live index is unchanged; run reindex again to resume")


def _add_hnsw(index: SearchIndex) -> None:
    if index.width and index.width <= hnsw.MAX_DIMENSIONS:
        hnsw.create(index.id, index.width)
        SearchIndex.objects.filter(pk=index.pk).update(has_hnsw=True)


def _drop(index: SearchIndex) -> None:
    hnsw.drop(index.id)
    passages = Passage.objects.filter(search_index=index)
    while deletion.delete_in_sql(Passage.objects.filter(pk__in=passages.values("pk")[:10_000])):
        pass
    index.delete()
