"""Gets the candidates of one search: every passage if the scope is small, and fewer as it grows."""

from functools import cached_property, reduce
from operator import or_
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from memory.contract.conf import settings
from memory.db import sql
from memory.embedding.base import Vector
from memory.models import SearchIndex
from memory.models.kinds import KINDS
from memory.models.ranked_columns import hashed
from memory.models.validity import VALID_SQL
from memory.search.index import cache, queries
from memory.search.index.arrays import Ints, PassageArrays
from memory.search.index.cache import CachedScope, ScopeVersion
from memory.search.index.candidates import Candidates, Part, combined
from memory.search.query import ParsedQuery
from memory.search.scope import SearchScope
from memory.text.traits import NOT_FROM_USER, Trait

ROW_BYTES = 400  # of arrays without vectors, roughly
POOL = 1000
MIN_DEPTH = 64


class CandidateLoader:
    def __init__(self, index: SearchIndex, scope: SearchScope, hits: int) -> None:
        self.index = index
        self.scope = scope
        self.width = index.width or 0
        # How many passages to take by vector, where not every one is scored.
        self.depth = max(MIN_DEPTH, queries.PASSAGES_PER_HIT * hits)

    def load(self, text: str, vector: Vector | None) -> Candidates | None:
        exact_rows, share = settings().EXACT_SEARCH_ROWS, settings().CACHE_BYTES // 2
        if self.scope.visibility is None:
            [(count,)] = sql.rows(f"SELECT count(*) FROM ({self.allowed_sql} LIMIT {exact_rows + 1}) scope")
            return self._uncached(self.allowed_sql, vector) if count <= exact_rows else self._pool(text, vector)
        parts = cache.parts_of(self.scope, self.index.pk)
        count = sum(version.count for _, version in parts)
        small = count <= exact_rows
        if any(version.count >= cached.max_rows for cached, version in parts) or (
            not small and count * ROW_BYTES > share
        ):
            return self._uncached(self.allowed_sql, vector) if small else self._pool(text, vector)
        exact = small or (not self.index.has_hnsw and count * (ROW_BYTES + 4 * self.width) <= share)
        return self._from_cache(parts, self.width if exact else 0)

    def _from_cache(self, parts: list[tuple[CachedScope, ScopeVersion]], width: int) -> Candidates | None:
        current = [(cached, cached.current(version, width), version.now) for cached, version in parts]
        if self.scope.records is None or not parts:
            found = [cached.unfiltered(arrays, now) for cached, arrays, now in current]
        else:
            allowed = _hashed_keys(self.scope.records)
            found = [Part(arrays, np.isin(arrays.columns["source"], allowed)) for _, arrays, _ in current]
        return combined([self._without_excluded(part) if part.has_messages else part for part in found])

    @cached_property
    def allowed_sql(self) -> str:
        """The SQL of the passages that the search may return."""
        if self.scope.records is None:
            passages, conditions = sql.bind(*self.scope.passages_sql(self.index.pk)), [VALID_SQL]
        else:
            of_records = (
                Q(**{f"{KINDS[kind].model_name}__in": records.values("pk")})
                for kind, records in self.scope.records.items()
            )
            passages, conditions = sql.compiled(self.scope.passages(self.index.pk).filter(reduce(or_, of_records))), []
        if self.scope.excluded_session:
            conditions.append(f"(entry_id IS NULL OR session_id <> '{self.scope.excluded_session}')")
        if self.scope.excluded_texts:
            conditions.append(f"(entry_id IS NULL OR digest NOT IN ({','.join(map(str, self.scope.excluded_texts))}))")
        if speakers := ",".join(map(str, self.scope.excluded_speakers)):
            conditions.append(f"(entry_id IS NULL OR traits & {int(NOT_FROM_USER)} NOT IN ({speakers}))")
        return f"SELECT * FROM ({passages}) scope WHERE {' AND '.join(conditions) or 'true'}"

    def _uncached(self, passages: str, vector: Vector | None) -> Part:
        arrays = PassageArrays(0 if vector is None else self.width).updated(passages)
        return Part(arrays, np.ones(len(arrays), bool))

    def _without_excluded(self, messages: Part) -> Part:
        if not (self.scope.excluded_session or self.scope.excluded_texts or self.scope.excluded_speakers):
            return messages
        found = np.isin(messages["digest"], list(self.scope.excluded_texts))
        found |= np.isin(messages["traits"] & int(NOT_FROM_USER), list(self.scope.excluded_speakers))
        if session := self.scope.excluded_session:
            found |= messages["group"] == sql.rows(f"SELECT {hashed('%s::uuid')}", [session], prepare=True)[0][0]
        return messages.without(found)

    def _pool(self, text: str, vector: Vector | None) -> Candidates:
        """Candidates for a scope too large to cache: the best by keyword and vector, and a sample of the rest."""
        size = max(POOL, self.depth)
        one_each = f"SELECT * FROM ({self.allowed_sql}) every WHERE chunk <= 0"  # or one long doc could fill the pool
        if not text.strip():
            return self._uncached(queries.by_id(queries.newest(one_each, size)), vector)
        ids = queries.sample(self.allowed_sql, size) + queries.sample(one_each, self.depth)
        sampled = sql.rows(f"SELECT DISTINCT language FROM ({queries.by_id(ids)}) sample")
        words = ParsedQuery.parse(text, {self.index.language, *(name for (name,) in sampled)}).words
        ids += queries.with_terms(self.allowed_sql, {term for word in words for term in word.terms}, size)
        if "statement" in self.scope.kinds:  # what a context needs whatever its query
            always = f"(pinned OR traits & {int(Trait.LIMIT | Trait.INSTRUCTION)} <> 0 AND user_id IS NOT NULL)"
            ids += queries.newest(f"{one_each} AND {always}", size)
        if vector is not None:
            nearest = queries.nearest(self.allowed_sql, vector, self.depth, self.index.has_hnsw)
            ids += [UUID(bytes=each.id) for each in nearest]
        return self._uncached(queries.by_id(ids), vector)


def _hashed_keys(records: dict[str, QuerySet[Any]]) -> Ints:
    selects = " UNION ALL ".join(f"({sql.compiled(rows.values('pk'))})" for rows in records.values())
    [(packed,)] = sql.rows(f"SELECT string_agg(int8send({hashed('id')}), '') FROM ({selects}) allowed (id)")
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)
