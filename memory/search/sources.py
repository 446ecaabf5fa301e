"""Gets the arrays for one search: all in the process if the scope is small, fewer as it grows."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from memory.conf import settings
from memory.db import sql
from memory.embedding.base import Vector
from memory.search import cache, candidates
from memory.search.columns import hashed
from memory.search.frame import Frame, Ints
from memory.search.question import Question
from memory.search.view import View

ROW_BYTES = 400  # of a frame without vectors, roughly
POOL = 1000
CURRENT = "superseded_at IS NULL AND (expires_at IS NULL OR expires_at > statement_timestamp())"


@dataclass(frozen=True)
class Source:
    corpus: cache.Corpus
    width: int
    has_hnsw: bool
    language: str
    # The records allowed, by the passage's foreign key to them. Without it, all current ones are.
    narrowed: dict[str, QuerySet[Any]] | None = None
    cached: bool = True

    def view(self, query: str, vector: Vector | None, depth: int) -> View | None:
        """`None` if the corpus is empty."""
        exact_rows, share = settings().EXACT_SEARCH_ROWS, settings().CACHE_BYTES // 2
        if not self.cached:
            [(count,)] = sql.rows(f"SELECT count(*) FROM ({self.allowed} LIMIT {exact_rows + 1}) scope")
            return _whole(self.allowed, vector) if count <= exact_rows else self._pool(query, vector, depth)
        entry = cache.entry_for(self.corpus)
        census = entry.census()
        if not census.count:
            entry.forget()
            return None
        small = census.count <= exact_rows
        if census.count >= entry.too_many or (not small and census.count * ROW_BYTES > share):
            return _whole(self.allowed, vector) if small else self._pool(query, vector, depth)
        exact = small or (not self.has_hnsw and census.count * (ROW_BYTES + 4 * self.width) <= share)
        frame, cosines = entry.current(census, self.width if exact else 0, vector)
        if self.narrowed is not None:
            return View(frame, np.isin(frame.rows["source"], _handles(self.narrowed)), cosines)
        return entry.live_view(frame, census.now) if cosines is None else View(frame, frame.live(census.now), cosines)

    @cached_property
    def allowed(self) -> str:
        """The SQL of the passages that the search may return."""
        if self.narrowed is None:
            return f"SELECT * FROM ({cache.entry_for(self.corpus).passages_sql}) scope WHERE {CURRENT}"
        of_records = (Q(**{f"{field}__in": records.values("pk")}) for field, records in self.narrowed.items())
        return sql.compiled(self.corpus.passages().filter(reduce(or_, of_records)))

    def _pool(self, query: str, vector: Vector | None, depth: int) -> View:
        """Too large even for its words to be held: score each arm's best, among a sample of the rest."""
        size = max(POOL, depth)
        one_each = f"SELECT * FROM ({self.allowed}) every WHERE chunk = 0"  # or one long doc could fill the pool
        if not query.strip():
            return _whole(candidates.by_id(candidates.newest(one_each, size)), vector)
        ids = candidates.some(self.allowed, size) + candidates.some(one_each, depth)
        sampled = sql.rows(f"SELECT DISTINCT language FROM ({candidates.by_id(ids)}) sample")
        words = Question.parse(query, {self.language, *(name for (name,) in sampled)}).words
        ids += candidates.with_terms(self.allowed, {term for word in words for term in word.terms}, size)
        if vector is not None:
            ids += [UUID(bytes=each.id) for each in candidates.nearest(self.allowed, vector, depth, self.has_hnsw)]
        return _whole(candidates.by_id(ids), vector)


def _whole(passages: str, vector: Vector | None) -> View:
    frame, cosines = Frame.read(passages, vector)
    return View(frame, np.ones(len(frame), bool), cosines)


def _handles(narrowed: dict[str, QuerySet[Any]]) -> Ints:
    selects = " UNION ALL ".join(f"({sql.compiled(records.values('pk'))})" for records in narrowed.values())
    [(packed,)] = sql.rows(f"SELECT string_agg(int8send({hashed('id')}), '') FROM ({selects}) allowed (id)")
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)
