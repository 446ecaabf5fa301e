"""The arrays of each owner's records of each kind, kept in the process and checked on every search.

A search is put together from these parts, so an agent's knowledge is held once for all its users.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import inf
from operator import attrgetter
from typing import Any
from uuid import UUID

import numpy as np
from cachetools import TTLCache

from memory.contract.conf import settings
from memory.db import connections, forks, sql
from memory.models.kinds import KINDS
from memory.search.index.arrays import EPOCH, MICROSECOND, PassageArrays
from memory.search.index.candidates import Part
from memory.search.metrics import metrics
from memory.search.scope import SearchScope

IDLE_SECONDS = 900  # bounds how long another process holds the words of someone forgotten
OVERHEAD_BYTES = 8192
ALL_KINDS = frozenset({*KINDS, "statement"})
VERSION = """
    SELECT {n}, kind, sum(passages)::bigint, bit_xor(checksum), timestamptz_send(statement_timestamp())
    FROM ({tallies}) tallies GROUP BY kind HAVING sum(passages) > 0
"""

Key = tuple[str, UUID, SearchScope]  # a database, a search index and a scope in it


@dataclass(frozen=True)
class ScopeVersion:
    """Arrays are current if they have this many passages, and their stamps XOR to this checksum."""

    count: int
    checksum: int
    now: int


@dataclass
class CachedScope:
    key: Key
    arrays: PassageArrays | None = None
    candidates: Part | None = None
    max_rows: float = inf  # the number of rows at which it turned out too large for the cache
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def nbytes(self) -> int:
        return OVERHEAD_BYTES + (0 if (arrays := self.arrays) is None else arrays.nbytes)

    @cached_property
    def passages_sql(self) -> tuple[str, list[Any]]:
        _, index_id, scope = self.key
        return scope.passages_sql(index_id)

    def current(self, version: ScopeVersion, width: int) -> PassageArrays:
        """The arrays as of the version or later, with vectors of that width."""
        arrays = self.arrays
        # Keep the vectors that are loaded, since a search with a smaller scope may share this part.
        if arrays and version.count <= settings().EXACT_SEARCH_ROWS:
            width = max(width, arrays.width)
        if arrays is not None and (arrays.width, arrays.checksum) == (width, (version.count, version.checksum)):
            metrics().cache_lookups.labels("hit").inc()
            return arrays
        with self.lock:  # so that concurrent first searches load it once
            arrays = self.arrays
            if arrays and arrays.width == width:
                metrics().cache_lookups.labels("update").inc()
                arrays = self._updated_to(arrays, version)
            else:
                metrics().cache_lookups.labels("load").inc()
                arrays = PassageArrays(width).updated(*self.passages_sql)
            self.arrays, self.candidates = arrays, None
        if self.nbytes > settings().CACHE_BYTES:
            self.arrays, self.max_rows = None, len(arrays)
        _keep(self)
        return arrays

    def unfiltered(self, arrays: PassageArrays, now: int) -> Part:
        """The candidates without filters, which most searches share."""
        candidates = self.candidates
        if candidates is None or candidates.arrays is not arrays or candidates.valid_until <= now:
            candidates = Part(arrays, arrays.valid(now), arrays.next_change(now))
            self.candidates = candidates if arrays is self.arrays else None
        return candidates

    def _updated_to(self, arrays: PassageArrays, version: ScopeVersion) -> PassageArrays:
        (select, params), wanted = self.passages_sql, (version.count, version.checksum)
        if arrays and arrays.checksum != wanted:
            newest = EPOCH + int(arrays.columns["stamped_at"].max()) * MICROSECOND
            arrays = arrays.updated(f"SELECT * FROM ({select}) scope WHERE stamped_at > %s", [*params, newest])
        if arrays.checksum == wanted:
            return arrays
        # A delete, a rollback or a late commit: compare row by row.
        [(packed,)] = sql.rows(f"SELECT string_agg(int8send(stamp), '') FROM ({select}) scope", params)
        stamps = np.frombuffer(packed or b"", ">i8").astype(np.int64)
        arrays = arrays.keeping(np.isin(arrays.columns["stamp"], stamps))
        if len(arrays) == len(stamps):
            return arrays
        # Every row but those held, not just the missing stamps: a row may have changed again meanwhile.
        held = ",".join(map(str, arrays.columns["stamp"].tolist()))
        return arrays.updated(
            f"SELECT * FROM ({sql.bind(select, params)}) scope WHERE stamp <> ALL('{{{held}}}'::bigint[])"
        )


_lock = threading.Lock()


@lru_cache(1)
def _sized(budget: int) -> TTLCache[Key, CachedScope]:
    return TTLCache(budget, IDLE_SECONDS, getsizeof=attrgetter("nbytes"))


def _scopes() -> TTLCache[Key, CachedScope]:
    """The cache itself. Beyond `CACHE_BYTES` it drops the least recently used."""
    return _sized(settings().CACHE_BYTES)


def parts_of(scope: SearchScope, index_id: UUID) -> list[tuple[CachedScope, ScopeVersion]]:
    """The scope's parts that have passages, each with its version in the database."""
    owners, alias = scope.by_owner(), connections.alias()
    if unread := [each for each in owners if (index_id, each.visibility) not in scope.versions]:
        scope.versions.update(_versions(unread, index_id))
    found = []
    for owner in owners:
        for kind in sorted(owner.kinds):
            key = (alias, index_id, owner.of_kind(kind))
            if version := scope.versions[index_id, owner.visibility].get(kind):
                found.append((_entry(key), version))
            elif key in _scopes():
                drop(key[2].__eq__)
    return found


def _versions(owners: list[SearchScope], index_id: UUID) -> dict[Any, dict[str, ScopeVersion]]:
    """Of every kind, in one round trip, since a context searches some kinds and then others."""
    selects = [replace(each, kinds=ALL_KINDS).tallies_sql(index_id) for each in owners]
    statement = " UNION ALL ".join(VERSION.format(n=n, tallies=select) for n, (select, _) in enumerate(selects))
    found: dict[Any, dict[str, ScopeVersion]] = {(index_id, each.visibility): {} for each in owners}
    for n, kind, count, checksum, now in sql.rows(statement, [p for _, each in selects for p in each], prepare=True):
        found[index_id, owners[n].visibility][kind] = ScopeVersion(count, checksum, int.from_bytes(now, signed=True))
    return found


def _entry(key: Key) -> CachedScope:
    with _lock:
        cached = _scopes().get(key) or CachedScope(key)
        _put(cached)  # so that its idle time starts again
    return cached


def _keep(cached: CachedScope) -> None:
    with _lock:
        _put(cached)


def _put(cached: CachedScope) -> None:
    _scopes().pop(cached.key, None)
    with suppress(ValueError):  # larger than the whole cache
        _scopes()[cached.key] = cached


def size() -> int:
    with _lock:
        return int(_scopes().currsize)


def clear() -> None:
    _sized.cache_clear()


def drop(holds: Callable[[SearchScope], bool]) -> None:
    with _lock:
        for key in [key for key in _scopes() if holds(key[2])]:
            _scopes().pop(key, None)


def drop_idle() -> None:
    with _lock:
        _scopes().expire()


@forks.after_fork
def _start_afresh() -> None:
    """Makes a new lock and empties the cache, since another thread of the parent may have held a lock."""
    global _lock
    _lock = threading.Lock()
    clear()
