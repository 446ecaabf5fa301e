"""From scores to a page: which rows qualify, one passage for each record, and diversity if asked for."""

from functools import reduce

import numpy as np

from memory.contract.inputs.reading import Ranking
from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.index.top import best_rows
from memory.search.options import RankOptions
from memory.search.query import ParsedQuery
from memory.search.ranking.features import keywords, similarity
from memory.search.ranking.features.base import Features
from memory.search.ranking.ranked import Ranked

DIVERSITY_POOL = 100


def eligible(ranked: Ranked, request: Ranking, options: RankOptions) -> Mask | None:
    """The rows that may be hits, or `None` if all may."""
    candidates, features = ranked.candidates, ranked.features
    conditions = [ranked.relevance >= request.min_relevance if request.min_relevance else None]
    similar = None
    if features.similarities and request.min_similarity is not None:
        similar = features.similarities.values >= request.min_similarity - 1e-6  # float32 puts a text a hair below 1
    if features.query and features.mode != "vector":
        conditions.append(_by_words(candidates, features, features.query, similar, options))
    if features.query and request.all_words:
        conditions.append(keywords.having_all_words(candidates, features.matches))
    if not options.keyword_hits_skip_threshold:
        conditions.append(similar)
    masks = [mask for mask in conditions if mask is not None]
    return reduce(np.logical_and, masks) if masks else None


def _by_words(
    candidates: Candidates, features: Features, query: ParsedQuery, similar: Mask | None, options: RankOptions
) -> Mask | None:
    is_hybrid, quoted = features.mode == "hybrid", features.values.get("phrase")
    if not is_hybrid and quoted is not None and (query.is_all_quoted or quoted.any()):
        return quoted
    if similar is not None and options.keyword_hits_skip_threshold:
        return keywords.having_any_word(candidates, features.matches) | similar
    return None if is_hybrid or options.include_unmatched else keywords.having_any_word(candidates, features.matches)


def page(ranked: Ranked, request: Ranking, options: RankOptions) -> list[int]:
    candidates, qualified, width, end = ranked.candidates, ranked.eligible, ranked.width, request.offset + request.limit
    scores = np.zeros_like(ranked.scores) if options.newest_first else ranked.scores
    if not (request.diversity and width):
        return best_rows(candidates, scores, qualified, end, options.one_hit_for_each)[request.offset :]
    pool = best_rows(candidates, scores, qualified, max(DIVERSITY_POOL, end), options.one_hit_for_each)
    if not pool:
        return []
    order = _diverse(scores[pool], similarity.vectors_of(candidates, pool, width), request.diversity, end)
    return [pool[i] for i in order[request.offset :]]


def _diverse(relevance: Floats, vectors: Floats, diversity: float, count: int) -> list[int]:
    """Maximal marginal relevance: each pick trades its score against its likeness to those before it."""
    relevance = (relevance - relevance.min()) / max(float(np.ptp(relevance)), 1e-9)
    likeness = np.zeros(len(relevance), np.float32)
    picked: list[int] = []
    while len(picked) < min(count, len(relevance)):
        worth = (1 - diversity) * relevance - diversity * likeness
        worth[picked] = -np.inf
        picked.append(int(worth.argmax()))
        likeness = np.maximum(likeness, vectors @ vectors[picked[-1]])
    return picked
