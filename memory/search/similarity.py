"""The query's cosine with the rows of a view: all of them, or through HNSW the ones that can matter."""

import numpy as np

from memory.embedding.base import Vector
from memory.search import candidates, selection
from memory.search.frame import Floats, Ints
from memory.search.scoring import Similarities
from memory.search.sources import Source
from memory.search.view import View

FEW = 2000  # rows that a filter may leave for PostgreSQL to score one by one


def measure(source: Source, view: View, vector: Vector, depth: int, bm25: Floats | None) -> Similarities:
    if view.cosines is not None:
        return Similarities(view.cosines)
    unit = vector / np.linalg.norm(vector)
    if view.frame.width:
        # Not `@`, whose BLAS threads go on spinning and take the core that PostgreSQL needs next.
        values = np.vecdot(view.frame.vectors, unit)[view.rows]
        values[view.derived(_unembedded)] = np.nan
        return Similarities(values)
    values = np.full(len(view), np.nan, np.float32)
    if len(view) <= max(FEW, depth):
        _fill(view, values, candidates.scored(view.passage_ids(np.arange(len(view))), unit))
        return Similarities(values)
    by_words = [] if bm25 is None else selection.best(view, bm25, (bm25 > 0) & view["embedded"], depth)
    _fill(view, values, candidates.nearest(source.allowed, unit, depth, source.has_hnsw, view.passage_ids(by_words)))
    if bm25 is None:
        return Similarities(values)
    sample = view.derived(_sample, source.width)
    return Similarities(values, np.vecdot(sample, unit))


def by_metric(source: Source, view: View, vector: Vector, metric: str) -> tuple[Similarities, Floats]:
    """Also each row's closeness: the dot product, or a distance negated. Frames hold only unit vectors."""
    measured = candidates.distances(source.allowed, vector, metric)
    cosines, closeness = np.full(len(view), np.nan, np.float32), np.full(len(view), -1e30, np.float32)
    _fill(view, cosines, [each for each, _ in measured])
    _fill(view, closeness, [each._replace(cosine=-distance) for each, distance in measured])
    return Similarities(cosines), closeness


def complete(view: View, values: Floats, vector: Vector, rows: list[int]) -> None:
    """Fetch the cosines that these rows still lack."""
    if lacking := [row for row in rows if np.isnan(values[row]) and view["embedded"][row]]:
        _fill(view, values, candidates.scored(view.passage_ids(lacking), vector))


def vectors_of(view: View, rows: list[int], width: int) -> Floats:
    if view.frame.width:
        return view.frame.vectors[view.rows[rows]]
    return candidates.vectors(view.passage_ids(rows), width)


def _fill(view: View, values: Floats, scored: list[candidates.Scored]) -> None:
    rows, found = view.locate(np.array([each.key for each in scored], np.int64))
    values[rows] = np.array([each.cosine for each in scored])[found]


def _unembedded(view: View) -> Ints:
    return np.flatnonzero(~view["embedded"])


def _sample(view: View, width: int) -> Floats:
    embedded = np.flatnonzero(view["embedded"])
    # The keys are hashes, so the smallest are a fair sample, and the same one in every process.
    rows = embedded[np.argsort(view["key"][embedded])[: candidates.SAMPLE]]
    return vectors_of(view, rows.tolist(), width)
