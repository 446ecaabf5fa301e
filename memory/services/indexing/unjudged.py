"""The messages of a session that wait for the classifiers, with all that judging them takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

import numpy as np

from memory.db import connections, forks, sql
from memory.models import Entry, Passage, SearchIndex
from memory.search.parameters import MOST_LATE
from memory.services.indexing import embedding, frames
from memory.text.traits import NOT_FROM_USER, Trait

PASSAGE = sql.Columns(Passage, {field.name for field in Passage._meta.concrete_fields} - {"terms", "embedding"})
ENTRY = sql.Columns(Entry)
WAITING = f"""
    WITH waiting AS (
        SELECT * FROM memory_passage
        WHERE search_index_id = %(index)s AND session_id = %(session)s AND NOT judged AND chunk = 0 AND kind = 'message'
        ORDER BY position LIMIT %(most)s
    ), earlier AS (
        SELECT p.traits, p.occurred_at FROM (
            SELECT entry_id FROM memory_entry
            WHERE session_id = %(session)s AND position < (SELECT min(position) FROM waiting)
            ORDER BY position DESC LIMIT 20
        ) e, LATERAL (SELECT * FROM memory_passage
                      WHERE entry_id = e.entry_id AND search_index_id = %(index)s AND chunk = 0 OFFSET 0) p
        WHERE judged ORDER BY p.position DESC LIMIT 1
    )
    SELECT {PASSAGE.of("p")}, {ENTRY.of("e")}, halfvec_send(p.embedding),
           (SELECT withdrawn IS NOT NULL FROM memory_entry
            WHERE session_id = p.session_id AND position = p.position - 1),
           coalesce(earlier.traits, 0), coalesce(earlier.occurred_at, p.occurred_at)
    FROM waiting p LEFT JOIN earlier ON true,
    LATERAL (SELECT * FROM memory_entry WHERE entry_id = p.entry_id OFFSET 0) e ORDER BY p.position
"""

_locks: WeakValueDictionary[UUID, Any] = WeakValueDictionary()
forks.after_fork(_locks.clear)
_under_way = ContextVar("under_way", default=frozenset[UUID]())  # sessions


@contextmanager
def in_turn(session_id: UUID) -> Iterator[bool]:
    """Keeps two threads from doing the same work, as when the next message comes while a reply is being judged.

    It yields false if the caller is judging this session already, and a withdrawal has indexed some of it anew.
    """
    if session_id in _under_way.get():
        yield False
        return
    lock = _locks.setdefault(session_id, threading.Lock())
    if not lock.acquire(blocking=False):
        connections.release()
        lock.acquire()
    token = _under_way.set(_under_way.get() | {session_id})
    try:
        yield True
    finally:
        _under_way.reset(token)
        lock.release()


def of_session(
    index: SearchIndex, session_id: UUID, most: int, unsaved: embedding.Vectors
) -> tuple[list[Passage], frames.Turn | None]:
    """Their first passages, in order and as far as they are ready, and the turn before them if there are any."""
    passages, earlier = [], []
    for row in map(iter, sql.rows(WAITING, {"index": index.pk, "session": session_id, "most": most}, prepare=True)):
        passages.append(passage := PASSAGE.instance(row))
        passage.entry = ENTRY.instance(row)
        vector, passage.follows_a_withdrawal, flags, at = row
        passage.embedding = (
            np.frombuffer(vector, ">f2", offset=4).astype(np.float32) if vector else unsaved.get(passage.pk)
        )
        earlier.append(frames.Turn(Trait(flags), at))
    if index.has_vectors:
        _embed_late_replies(index, passages)
        # A text that the model has refused is judged by its words.
        passages = list(takewhile(lambda each: each.embedding is not None or each.attempts, passages))
    return passages, earlier[0] if passages else None


def _embed_late_replies(index: SearchIndex, passages: list[Passage]) -> None:
    """What the user says after a reply does not wait for the process that stored it."""
    late = [each for each in passages if each.embedding is None and each.traits & NOT_FROM_USER and not each.error]
    if 0 < len(late) <= MOST_LATE:
        outcomes = embedding.embed(index, [(each.pk, each.heading + each.text) for each in late])
        for each, outcome in zip(late, outcomes, strict=True):
            each.embedding = outcome if isinstance(outcome, np.ndarray) else None
