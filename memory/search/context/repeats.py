"""Passages that would only say again what another says. Rows are given, and kept, best first."""

from itertools import count

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import DAY, Mask
from memory.search.ranking.ranked import Ranked
from memory.text.traits import NOT_FROM_USER


def without_repeats(ranked: Ranked, rows: list[int], by_day: bool = False) -> list[int]:
    """The same words from one speaker stand once, as last said."""
    candidates = ranked.candidates
    digests, times = candidates["digest"], candidates["occurred_at"]
    kept: dict[object, int] = {}
    for row in rows:
        speaker = candidates["speaker"][row], candidates.having(NOT_FROM_USER)[row]
        # A statement has the digest of its whole message.
        words = digests[row] if digests[row] and candidates["chunk"][row] >= 0 else tuple(candidates.terms_of(row))
        key = (words, speaker, by_day and times[row] // DAY)
        kept[key] = row if times[row] > times[kept.get(key, row)] else kept.get(key, row)
    return list(kept.values())


def without_lookalikes(ranked: Ranked, rows: list[int]) -> list[int]:
    """Of messages and memories that differ in little more than a number, the best and the latest stay."""
    candidates = ranked.candidates
    said = [row for row in rows if not candidates["is_doc"][row]]
    if len(said) <= parameters.BEST_FEW:
        return rows
    alike, times = _alike(ranked, said), candidates["occurred_at"][said]
    free, dropped = np.ones(len(said), bool), set()
    for n in range(len(said)):
        if free[n]:
            others = np.flatnonzero(alike[n] & free)
            free[others] = False
            if len(others) > parameters.BEST_FEW:
                latest = others[times[others].argmax()]
                dropped |= {said[other] for other in others if other not in (n, latest)}
    return [row for row in rows if row not in dropped]


def _alike(ranked: Ranked, rows: list[int]) -> Mask:
    candidates = ranked.candidates
    words = [set(filter(str.isalpha, candidates.terms_of(row))) for row in rows]
    numbers = dict(zip(set().union(*words), count()))
    having = np.zeros((len(rows), len(numbers) // 64 * 64 + 64), bool)
    for n, each in enumerate(words):
        having[n, list(map(numbers.__getitem__, each))] = True
    bits = np.packbits(having, axis=1).view(np.uint64)
    shared, sizes = np.bitwise_count(bits[:, None] & bits).sum(axis=2, dtype=np.int32), having.sum(axis=1)
    alike = (shared >= parameters.SAME_WORDS * (sizes[:, None] + sizes - shared)) & (shared > 0)
    speakers = 4 * candidates["speaker"][rows] + 2 * candidates.is_memory[rows] + candidates.having(NOT_FROM_USER)[rows]
    return (alike & (speakers[:, None] == speakers)) | np.eye(len(rows), dtype=bool)
