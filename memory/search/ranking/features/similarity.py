"""The query's cosine with the candidates: all of them, or through HNSW the ones that can matter."""

from dataclasses import dataclass
from math import hypot, isnan
from typing import Any
from uuid import UUID

import numpy as np

from memory.contract.errors import EmbeddingError
from memory.db import connections
from memory.embedding.base import Vector
from memory.search import parameters
from memory.search.index import queries
from memory.search.index.arrays import Floats, Mask, PassageArrays, Span
from memory.search.index.candidates import Candidates, Part
from memory.search.index.loader import CandidateLoader
from memory.search.index.top import best_rows
from memory.search.ranking.features import windows
from memory.search.ranking.features.scaling import cosine_noise, standardised
from memory.text.traits import NOT_FROM_USER

MAX_SCORED_BY_ID = 2000  # rows that a filter may leave for PostgreSQL to score one by one


@dataclass(frozen=True)
class Similarities:
    """The cosine of each row, NaN where unknown. Where few are known, `sample` stands for the scope."""

    values: Floats
    sample: Floats | None = None


def features(candidates: Candidates, similarities: Similarities) -> dict[str, Floats]:
    noise = cosine_noise(len(candidates))
    found = {"vector": standardised(similarities.values, noise, similarities.sample)}
    if candidates.has_messages:
        if candidates.width and candidates["embedded"].any():
            spread = hypot(float(similarities.values[candidates["embedded"]].std()), noise)
            found["vector"] -= np.clip(
                candidates.derived(_commonness) / spread, -parameters.MOST_COMMONNESS, parameters.MOST_COMMONNESS
            )
        total = windows.Windows.of(candidates).total(found["vector"])
        found["window_vector"] = total / candidates.derived(windows.spread)
    return found


def measure(loader: CandidateLoader, candidates: Candidates, vector: Vector, bm25: Floats | None) -> Similarities:
    unit = vector / np.linalg.norm(vector)
    found = _of_the_embedded(loader, candidates, unit, bm25)
    late = np.flatnonzero(candidates.overall(_are_late))
    if 0 < len(late) <= parameters.MOST_LATE:
        _fill(candidates, found.values, _scored_now(loader, candidates.passage_ids(late), unit))
    return found


def _are_late(candidates: Candidates) -> Mask:
    return ~candidates["embedded"] & candidates.having(NOT_FROM_USER)


def _scored_now(loader: CandidateLoader, ids: list[UUID], unit: Vector) -> list[queries.Scored]:
    """A reply gets its vectors just after it is stored. A search that comes sooner makes them for itself."""
    waiting = queries.waiting(ids)
    connections.release()
    vectors = loader.index.encoder().passages([text for _, text in waiting])
    return [
        each._replace(cosine=float(np.vecdot(vector, unit) / np.linalg.norm(vector)))
        for (each, _), vector in zip(waiting, vectors, strict=True)
        if not isinstance(vector, EmbeddingError)
    ]


def _of_the_embedded(
    loader: CandidateLoader, candidates: Candidates, unit: Vector, bm25: Floats | None
) -> Similarities:
    if candidates.width:
        values = candidates.cosines(unit)
        values[~candidates["embedded"]] = np.nan
        return Similarities(values)
    values = np.full(len(candidates), np.nan, np.float32)
    if len(candidates) <= max(MAX_SCORED_BY_ID, loader.depth):
        _fill(candidates, values, queries.scored(candidates.passage_ids(np.arange(len(candidates))), unit))
        return Similarities(values)
    by_words = [] if bm25 is None else best_rows(candidates, bm25, (bm25 > 0) & candidates["embedded"], loader.depth)
    _fill(
        candidates,
        values,
        queries.nearest(
            loader.allowed_sql, unit, loader.depth, loader.index.has_hnsw, candidates.passage_ids(by_words)
        ),
    )
    if bm25 is None:
        return Similarities(values)
    sample = candidates.overall(_sample, loader.width)
    return Similarities(values, np.vecdot(sample, unit))


def by_metric(
    loader: CandidateLoader, candidates: Candidates, vector: Vector, metric: str
) -> tuple[Similarities, Floats]:
    """Also each row's closeness: the cosine, the dot product, or a distance negated."""
    if metric == "cosine":
        similarities = measure(loader, candidates, vector, None)
        return similarities, np.nan_to_num(similarities.values, nan=-1)
    # The arrays hold only unit vectors.
    measured = queries.distances(loader.allowed_sql, vector, metric)
    cosines, closeness = np.full(len(candidates), np.nan, np.float32), np.full(len(candidates), -1e30, np.float32)
    _fill(candidates, cosines, [each for each, _ in measured])
    _fill(candidates, closeness, [each._replace(cosine=-distance) for each, distance in measured])
    return Similarities(cosines), closeness


def of_rows(
    candidates: Candidates, similarities: Similarities | None, vector: Vector | None, rows: list[int]
) -> list[float | None]:
    """The cosines of the hits. Those that ranking did without are fetched."""
    if similarities is None or vector is None:
        return [None] * len(rows)
    values = similarities.values
    unknown = [row for row in rows if np.isnan(values[row]) and candidates["embedded"][row]]
    if unknown and not candidates.width:
        _fill(candidates, values, queries.scored(candidates.passage_ids(unknown), vector))
    return [None if isnan(cosine) else cosine for cosine in np.clip(values[rows], -1, 1).tolist()]


def vectors_of(candidates: Candidates, rows: list[int], width: int) -> Floats:
    if candidates.width:
        return candidates.vectors_of(rows)
    return queries.vectors(candidates.passage_ids(rows), width)


def _fill(candidates: Candidates, values: Floats, scored: list[queries.Scored]) -> None:
    rows, found = candidates.locate(np.array([each.key for each in scored], np.int64))
    values[rows] = np.array([each.cosine for each in scored])[found]


def _commonness(part: Part) -> Floats:
    """How much nearer than others a message is to all the rest. Such a message is near every query too."""
    among = part["embedded"] & part["is_message"]
    if not among.any():
        return np.zeros(len(part), np.float32)
    arrays = part.arrays
    mean = sum(arrays.derived(_sum)) / arrays.columns["embedded"].sum()
    values = part.cosines(mean.astype(np.float32))
    return (values - values[among].mean()) * among


def _sum(arrays: PassageArrays, span: Span) -> Any:
    return np.einsum("ij->j", arrays.vectors[span.rows])


def _sample(candidates: Candidates, width: int) -> Floats:
    embedded = np.flatnonzero(candidates["embedded"])
    # The keys are hashes, so the smallest are a fair sample, and the same one in every process.
    rows = embedded[np.argsort(candidates["key"][embedded])[: queries.SAMPLE]]
    return vectors_of(candidates, rows.tolist(), width)
