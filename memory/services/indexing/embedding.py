"""Gives passages their vectors: straight after a write, or later from the backlog. Never in a transaction."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from itertools import cycle
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import Now

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown, EmbeddingError
from memory.db import connections, sql
from memory.embedding import gates
from memory.embedding.base import Vector
from memory.embedding.encoder import Outcome
from memory.models import Passage, SearchIndex
from memory.services.common.deadlines import NEVER, Deadline

logger = logging.getLogger("memory")

PendingVector = tuple[UUID, str]  # a passage and the text to embed
Vectors = dict[UUID, Vector]  # by passage

BATCH = 256
INLINE_BATCH = 1024
SAVE_PAUSES = (0.02, 0.1, 0.3, 0)  # a passage may be locked for a moment, as when its expiry is refreshed
MAX_ATTEMPTS = 8  # for a text that a working model refuses; an outage is waited out for ever

# These skip locked rows, so they can neither wait for a delete nor deadlock with one.
SAVE = """
    UPDATE memory_passage SET retry_at = NULL, error = '', embedding =
        (%(vectors)b::real[])[(n - 1) * %(width)s + 1 : n * %(width)s]::halfvec
    FROM unnest(%(ids)b::uuid[]) WITH ORDINALITY new (id, n)
    WHERE passage_id = new.id AND passage_id = ANY(ARRAY(
        SELECT passage_id FROM memory_passage WHERE passage_id = ANY(%(ids)b::uuid[]) FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING n
"""
FAIL = """
    UPDATE memory_passage SET error = %(error)s, attempts = attempts + %(counts)s::int,
        retry_at = CASE WHEN NOT %(counts)s THEN statement_timestamp() + %(pause)s
                        WHEN attempts + 1 < %(most)s THEN statement_timestamp() + interval '5 seconds' * 3 ^ attempts
                        ELSE '9000-01-01' END
    WHERE passage_id = ANY(ARRAY(SELECT passage_id FROM memory_passage
        WHERE passage_id = ANY(%(ids)s) AND embedding IS NULL FOR NO KEY UPDATE SKIP LOCKED))
"""
CLAIM = """
    UPDATE memory_passage SET retry_at = statement_timestamp() + %(lease)s, error = ''
    WHERE passage_id = ANY(ARRAY(
        SELECT passage_id FROM memory_passage
        WHERE embedding IS NULL AND retry_at <= statement_timestamp() AND search_index_id <> ALL(%(skip)s)
          AND (%(only)s::uuid IS NULL OR search_index_id = %(only)s)
        ORDER BY retry_at {direction} LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING search_index_id, passage_id, heading || text
"""


def lease() -> timedelta:
    """How long a passage is left to whoever took it, who may have died."""
    return timedelta(seconds=12 * settings().EMBEDDING_TIMEOUT)


def first_delay(index: SearchIndex, inline: bool) -> timedelta | None:
    """The delay before the background may embed a new passage, or `None` if it has no model for that index."""
    if not index.has_vectors or index.state == SearchIndex.State.PRIVATE:
        return None
    return lease() if inline else timedelta(0)


def embed_now(index: SearchIndex, pending: list[PendingVector], held: Collection[UUID] = ()) -> Vectors:
    """Gives the vectors of the passages in `held`, which the caller is to save."""
    unsaved: Vectors = {}
    for start in range(0, len(pending), INLINE_BATCH):
        batch = pending[start : start + INLINE_BATCH]
        outcomes = embed(index, batch, held)
        unsaved |= {
            id: each
            for (id, _), each in zip(batch, outcomes, strict=True)
            if id in held and isinstance(each, np.ndarray)
        }
        if isinstance(outcomes[-1], EmbedderDown):
            _fail([id for id, _ in pending[start + INLINE_BATCH :]], outcomes[-1])
            break
    return unsaved


def still_waiting(ids: Collection[UUID]) -> set[UUID]:
    return set(backlog().filter(pk__in=ids, error="").values_list("pk", flat=True)) if ids else set()


def embed(index: SearchIndex, pending: Sequence[PendingVector], held: Collection[UUID] = ()) -> list[Outcome]:
    connections.release()
    outcomes = index.encoder().passages([text for _, text in pending])
    if (first := next((each for each in outcomes if isinstance(each, np.ndarray)), None)) is not None:
        try:
            pin_width(index, len(first))
        except EmbeddingError as error:
            outcomes = [error if isinstance(each, np.ndarray) else each for each in outcomes]
    vectors, failures = {}, defaultdict(list)
    for (id, _), outcome in zip(pending, outcomes, strict=True):
        if isinstance(outcome, EmbeddingError):
            failures[outcome].append(id)
        elif id not in held:
            vectors[id] = outcome
    save(index, vectors)
    for failure, ids in failures.items():
        _fail(ids, failure)
    return outcomes


def save(index: SearchIndex, vectors: Vectors) -> None:
    if not vectors:
        return
    left = list(vectors)
    for pause in SAVE_PAUSES:
        values = {
            "ids": left,
            "vectors": sql.floats(np.concatenate([vectors[id] for id in left])),
            "width": index.width,
        }
        saved = {n for (n,) in sql.rows(SAVE, values, prepare=len(left) == 1)}
        if not (left := [id for n, id in enumerate(left, 1) if n not in saved]):
            return
        time.sleep(pause)


def pin_width(index: SearchIndex, width: int) -> None:
    """The first vector decides an index's size, whichever process made it."""
    if not index.width:
        row = SearchIndex.objects.filter(id=index.id)
        row.filter(width=None).update(width=width)
        index.width = row.values_list("width", flat=True).first() or width
    if index.width != width:
        raise EmbeddingError(f"the vector has {width} dimensions, but the index has {index.width}")


def _fail(ids: list[UUID], error: EmbeddingError) -> None:
    if ids:
        # Log only the error's class, since an embedder's own message may quote the text.
        logger.warning(
            "%d passages were not embedded (%s); `memoryctl status` says why", len(ids), type(error).__name__
        )
        reason = validation.clean_text(str(error)[:500])
        sql.rows(
            FAIL,
            {
                "ids": ids,
                "error": reason,
                "counts": not isinstance(error, EmbedderDown),
                "most": MAX_ATTEMPTS,
                "pause": timedelta(seconds=max(getattr(error, "retry_after", 0) or 0, 5)),
            },
        )


def embed_backlog(
    only: UUID | None = None, progress: Callable[[int], object] | None = None, deadline: Deadline = NEVER
) -> int:
    """Embed what is due. Several workers can do so at once, and share the backlog."""
    done = 0
    down: list[UUID] = []
    # Take the oldest and the newest in turn, or a small write would wait for the whole of someone's import.
    for direction in cycle(["ASC", "DESC"]):
        wanted = {"lease": lease(), "skip": down, "only": only, "limit": BATCH}
        if deadline.has_passed() or not (claimed := sql.rows(CLAIM.format(direction=direction), wanted)):
            break
        by_index = defaultdict(list)
        for index_id, *job in claimed:
            by_index[index_id].append(tuple(job))
        for index in list(SearchIndex.objects.filter(id__in=list(by_index))):
            outcomes = embed(index, by_index[index.id])
            if isinstance(outcomes[-1], EmbedderDown):
                down.append(index.id)
            embedded = sum(isinstance(outcome, np.ndarray) for outcome in outcomes)
            done += embedded
            if progress:
                progress(embedded)
    return done


def backlog() -> QuerySet[Passage]:
    """The passages that wait for a vector. One that was given up on stays here, with a retry date that never comes."""
    return Passage.objects.filter(embedding__isnull=True, retry_at__isnull=False)


def retry_now(passages: QuerySet[Passage]) -> int:
    """Make the failed ones due, even those given up on."""
    gates.clear()
    return backlog().filter(pk__in=passages.values("pk")).exclude(error="").update(retry_at=Now(), attempts=0)
