"""One search, from a source of passages to a ranked page of them."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce
from uuid import UUID

import numpy as np

from memory.embedding.base import Vector
from memory.inputs.reading import Ranking
from memory.search import candidates, keywords, selection, signals, similarity, weights
from memory.search.frame import Floats, Mask
from memory.search.question import Question
from memory.search.scoring import Similarities, score_parts
from memory.search.sources import Source
from memory.search.view import View

MIN_DEPTH = 64  # candidates from each arm, where not every row is scored
DIVERSITY_POOL = 100


@dataclass(frozen=True)
class Ranked:
    passage_id: UUID
    kind: str
    score: float
    similarity: float | None
    explain: dict[str, float] | None


@dataclass(frozen=True)
class Variant:
    """For the APIs of others, which ask more of a search than ours does."""

    per_snippet: bool = False
    typo_threshold: float | None = None
    language: str | None = None
    # Whether `min_similarity` spares the rows that match by keyword.
    keywords_pass: bool = False
    metric: str = "cosine"  # of vector mode
    newest_first: bool = False
    # Whether a search without a vector goes on to the rows that match no word.
    keeps_all: bool = False


PLAIN = Variant()


def rank(source: Source, request: Ranking, vector: Vector | None, variant: Variant = PLAIN) -> list[Ranked] | None:
    """Without a vector, the ranking is by keyword whatever the mode. `None` if the corpus is empty."""
    end = request.offset + request.limit
    depth = max(MIN_DEPTH, candidates.PASSAGES_A_HIT * end)
    view = source.view(request.query, vector, depth)
    if view is None:
        return None
    if not len(view):
        return []
    now = request.as_of or datetime.now(UTC)
    eligible: Mask | None = None
    known: Similarities | None = None
    if vector is None and not request.query.strip():
        parts = {"recency": signals.recency(view, now)}
    elif vector is not None and request.mode == "vector" and variant.metric != "cosine":
        known, closeness = similarity.by_metric(source, view, vector, variant.metric)
        parts = {"vector": closeness}
    elif vector is not None and request.mode == "vector":
        known = similarity.measure(source, view, vector, depth, None)
        parts = {"vector": np.nan_to_num(known.values, nan=-1)}
    else:
        parts, eligible, known = _fused(source, view, request, vector, variant, depth, now)
    if request.recency:
        parts["recency"] = request.recency * signals.recency(view, now)
    scores = reduce(np.add, parts.values())
    if known is not None and request.min_similarity is not None and not variant.keywords_pass:
        eligible = _both(eligible, _reaching(known.values, request.min_similarity))

    rows = _pick(source, view, np.zeros_like(scores) if variant.newest_first else scores, eligible, request, variant)
    if known is not None and vector is not None and not view.frame.width:
        similarity.complete(view, known.values, vector, rows)
    cosines = np.clip(known.values[rows], -1, 1).tolist() if known else [np.nan] * len(rows)
    return [
        Ranked(
            id,
            "message" if view["is_message"][row] else "doc" if view["is_doc"][row] else "memory",
            float(scores[row]),
            None if cosine != cosine else cosine,
            {name: float(values[row]) for name, values in parts.items()} if request.explain else None,
        )
        for id, row, cosine in zip(view.passage_ids(rows), rows, cosines, strict=True)
    ]


def _fused(
    source: Source,
    view: View,
    request: Ranking,
    vector: Vector | None,
    variant: Variant,
    depth: int,
    now: datetime,
) -> tuple[dict[str, Floats], Mask | None, Similarities | None]:
    used = weights.WEIGHTS if request.alpha is None else replace(weights.WEIGHTS, alpha=request.alpha)
    question = Question.parse(request.query, {*view.frame.languages, variant.language or source.language})
    matches = keywords.find(view, question, used, variant.typo_threshold)
    bm25 = keywords.bm25(view, matches, used)
    known = None if vector is None else similarity.measure(source, view, vector, depth, bm25)
    hybrid = known is not None and request.mode == "hybrid"
    parts = score_parts(view, question, matches, bm25, known if hybrid else None, now, used)
    eligible = None if hybrid or variant.keeps_all else keywords.having_any(view, matches)
    if known is not None and request.min_similarity is not None and variant.keywords_pass:
        eligible = keywords.having_any(view, matches) | _reaching(known.values, request.min_similarity)
    if question.phrases:
        scores = reduce(np.add, parts.values())
        quoted = selection.with_phrases(view, question.phrases, scores)
        # Agents pass on whatever people type, so in hybrid mode a phrase leads but excludes nothing.
        if hybrid:
            parts["phrase"] = quoted * (np.ptp(scores) + np.float32(1))
        elif question.is_all_quoted or quoted.any():
            eligible = quoted
    if request.all_words:
        eligible = _both(eligible, keywords.having_all(view, matches))
    return parts, eligible, known


def _pick(
    source: Source, view: View, scores: Floats, eligible: Mask | None, request: Ranking, variant: Variant
) -> list[int]:
    end = request.offset + request.limit
    if not (request.diversity and source.width):
        return selection.best(view, scores, eligible, end, variant.per_snippet)[request.offset :]
    pool = selection.best(view, scores, eligible, max(DIVERSITY_POOL, end), variant.per_snippet)
    if not pool:
        return []
    order = selection.diverse(scores[pool], similarity.vectors_of(view, pool, source.width), request.diversity, end)
    return [pool[i] for i in order[request.offset :]]


def _reaching(cosines: Floats, threshold: float) -> Mask:
    return cosines >= threshold - 1e-6  # float32 puts a text a hair below 1 from itself


def _both(first: Mask | None, second: Mask) -> Mask:
    return second if first is None else first & second
