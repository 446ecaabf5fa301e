"""Frames kept in the process, one for each scope, and checked against the database on every search."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any, Literal, Protocol

import numpy as np
from django.db.models import QuerySet

from memory.conf import settings
from memory.db import sql
from memory.embedding.base import Vector
from memory.metrics import CACHE_LOOKUPS
from memory.search.frame import EPOCH, MICROSECOND, Floats, Frame
from memory.search.view import View

IDLE_SECONDS = 900  # bounds how long another process holds the words of someone forgotten
ENTRY_BYTES = 8192
CENSUS = """
    SELECT coalesce(sum(passages), 0)::bigint, coalesce(bit_xor(checksum), 0),
           timestamptz_send(statement_timestamp())
    FROM ({tallies}) tallies
"""


class Corpus(Hashable, Protocol):
    """One scope's passages in one index."""

    def passages(self) -> QuerySet[Any]: ...

    def select(self, table: Literal["passages", "tallies"]) -> str: ...


@dataclass(frozen=True)
class Census:
    count: int
    checksum: int
    now: int


@dataclass
class Entry:
    corpus: Corpus
    census_sql: str
    frame: Frame | None = None
    view: View | None = None
    too_many: float = inf  # rows to fit, as a load has shown
    nbytes: int = 0
    used_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def passages_sql(self) -> str:
        return self.corpus.select("passages")

    def forget(self) -> None:
        if self.frame is not None:
            self.frame = self.view = None
            _resize(self, None)

    def census(self) -> Census:
        [(count, checksum, now)] = sql.rows(self.census_sql, hot=True)
        return Census(count, checksum, int.from_bytes(now, signed=True))

    def current(self, census: Census, width: int, query: Vector | None) -> tuple[Frame, Floats | None]:
        """The frame as of the census or later. With a `width`, it has its vectors or comes with the query's cosines.

        Vectors are read on the second search that needs them, so that neither search takes long.
        """
        frame, cosines = self.frame, None
        if frame is not None and query is None and not frame.width:
            width = 0
        if frame is not None and (frame.width, frame.checksum) == (width, (census.count, census.checksum)):
            CACHE_LOOKUPS.labels("hit").inc()
            return frame, None
        with self.lock:  # so that concurrent first searches load it once
            frame = self.frame
            CACHE_LOOKUPS.labels("update" if frame else "load").inc()
            if not frame:
                frame, cosines = Frame.read(self.passages_sql, query if width else None)
            else:
                frame = frame if frame.width == width else frame.with_vectors(self.passages_sql, width)
                frame = self._caught_up(frame, census)
            self.frame, self.view = frame, None
        _resize(self, frame)
        return frame, cosines

    def live_view(self, frame: Frame, now: int) -> View:
        """The view without filters, which most searches share."""
        view = self.view
        if view is None or view.frame is not frame or view.first_expiry <= now:
            view = View(frame, frame.live(now))
            self.view = view if frame is self.frame else None
        return view

    def _caught_up(self, frame: Frame, census: Census) -> Frame:
        select, wanted = self.passages_sql, (census.count, census.checksum)
        if frame and frame.checksum != wanted:
            newest = EPOCH + int(frame.rows["stamped_at"].max()) * MICROSECOND
            frame = frame.updated(f"SELECT * FROM ({select}) scope WHERE stamped_at > '{newest.isoformat()}'")
        if frame.checksum == wanted:
            return frame
        # A delete, a rollback or a late commit: compare row by row.
        [(packed,)] = sql.rows(f"SELECT string_agg(int8send(stamp), '') FROM ({select}) scope")
        stamps = np.frombuffer(packed or b"", ">i8").astype(np.int64)
        frame = frame.keeping(np.isin(frame.rows["stamp"], stamps))
        if len(frame) == len(stamps):
            return frame
        # Every row but those held, not just the missing stamps: a row may have changed again meanwhile.
        held = ",".join(map(str, frame.rows["stamp"].tolist()))
        return frame.updated(f"SELECT * FROM ({select}) scope WHERE stamp <> ALL('{{{held}}}'::bigint[])")


_entries: OrderedDict[Corpus, Entry] = OrderedDict()
_lock = threading.Lock()
_nbytes = 0


def entry_for(corpus: Corpus) -> Entry:
    with _lock:
        entry = _entries.get(corpus)
        if entry is not None:
            entry.used_at = time.monotonic()
            _entries.move_to_end(corpus)
            return entry
    entry = Entry(corpus, CENSUS.format(tallies=corpus.select("tallies")), used_at=time.monotonic())
    _resize(entry, None)
    return entry


def size() -> int:
    return _nbytes


def clear() -> None:
    trim(0)


def trim(budget: int | None = None) -> None:
    """Drop the least recently used entries until the rest fit, and any that have been idle for long."""
    global _nbytes
    budget = settings().CACHE_BYTES if budget is None else budget
    with _lock:
        while _entries:
            oldest = next(iter(_entries.values()))
            if _nbytes <= budget and oldest.used_at > time.monotonic() - IDLE_SECONDS:
                break
            _nbytes -= _entries.pop(oldest.corpus).nbytes


def _resize(entry: Entry, frame: Frame | None) -> None:
    global _nbytes
    if frame is not None and frame.nbytes + ENTRY_BYTES > settings().CACHE_BYTES:
        entry.frame, entry.view, entry.too_many, frame = None, None, len(frame), None
    with _lock:
        if replaced := _entries.pop(entry.corpus, None):
            _nbytes -= replaced.nbytes
        entry.nbytes = ENTRY_BYTES + (frame.nbytes if frame is not None else 0)
        _entries[entry.corpus] = entry
        _nbytes += entry.nbytes
    trim()
