"""One search, from top to bottom: candidates, features, rank, select, load."""

import logging
import re
from datetime import UTC, datetime
from typing import Any, Literal

from memory.classifiers import fitted
from memory.classifiers.linear import Scores
from memory.contract.conf import settings
from memory.contract.errors import EmbeddingError, InvalidInput
from memory.contract.inputs.reading import Ranking
from memory.db import connections
from memory.embedding import calibration
from memory.embedding.base import Vector
from memory.models import Counter, SearchIndex
from memory.models.traffic import Trouble
from memory.search import results
from memory.search.index.candidates import Candidates
from memory.search.index.indexes import live_index
from memory.search.index.loader import CandidateLoader
from memory.search.metrics import metrics
from memory.search.options import DEFAULT_OPTIONS, RankOptions
from memory.search.query import ParsedQuery, owners_name
from memory.search.ranking import changes, reranking, selection, weights
from memory.search.ranking.features import conversation, keywords, phrases, similarity, time
from memory.search.ranking.features.base import Features
from memory.search.ranking.ranked import Ranked
from memory.search.results import SearchResult
from memory.search.scope import SearchScope
from memory.text import hooks
from memory.text.chunking import clip
from memory.types import Hits

logger = logging.getLogger("memory")


def search(
    scope: SearchScope, request: Ranking, options: RankOptions = DEFAULT_OPTIONS, vector: Vector | None = None
) -> Hits[SearchResult]:
    """In the developer's live index. `vector` stands in for the query's own."""
    ranked, degraded = rank(scope, request, options, vector)
    return Hits(page(ranked, request, options) if ranked else (), degraded)


def rank(
    scope: SearchScope, request: Ranking, options: RankOptions = DEFAULT_OPTIONS, vector: Vector | None = None
) -> tuple[Ranked | None, bool]:
    """Also whether the search is degraded."""
    index = live_index(scope.developer_id, fresh=scope.visibility is None)
    while index:
        query_vector, degraded = _query_vector(index, scope, request, vector)
        if ranked := rank_in_index(index, scope, request, query_vector, options):
            return ranked, not _rerank(ranked, request) or degraded
        # The index looks empty. So does one that `reindex` has just replaced.
        searched, index = index, live_index(scope.developer_id, fresh=True)
        if index == searched:
            break
        vector = None  # it may be of another model
    return None, False


def rank_in_index(
    index: SearchIndex, scope: SearchScope, request: Ranking, vector: Vector | None, options: RankOptions
) -> Ranked | None:
    """Without a vector, the search is by keyword whatever the mode. `None` if there are no candidates."""
    needs_range = vector is not None and options.with_relevance
    cosine_range = calibration.cosine_range(index.encoder()) if needs_range else calibration.CosineRange()

    # 1. Candidates: the passages that this search may return, as arrays.
    loader = CandidateLoader(index, scope, request.offset + request.limit)
    candidates = loader.load(request.query, vector)
    if not candidates:
        return None

    # 2. Features: what is known of each candidate, before any weight.
    features = _features(loader, candidates, request, vector, options)

    # 3. Rank: the weighted parts of each score, which `explain` shows.
    parts = weights.weigh(candidates, features, request)
    ranked = Ranked(scope, candidates, features, parts, vector, index.width, cosine_range)
    if features.query and features.mode != "vector" and features.query.asks("present"):
        ranked.add("latest", changes.correction(ranked))
    ranked.eligible = selection.eligible(ranked, request, options)
    return ranked


def page(ranked: Ranked, request: Ranking, options: RankOptions) -> list[SearchResult]:
    # 4. Select: the best passage of each record, for the page asked for.
    rows = selection.page(ranked, request, options)

    # 5. Load: the records behind those passages.
    return list(results.load(ranked, rows, request.explain).values())


def _rerank(ranked: Ranked, request: Ranking) -> bool:
    """Whether all went well. A vector search keeps to its cosines."""
    if not settings().RERANKER or ranked.features.mode in ("vector", "newest"):
        return True
    ranked.add("reranker", reranking.corrections(ranked.candidates, ranked.scores, ranked.eligible, request.query))
    if "reranker" not in ranked.parts:
        _degraded(Trouble.RERANKER)
    return "reranker" in ranked.parts


def _degraded(cause: Trouble) -> None:
    metrics().degraded_searches.inc()
    Counter.note(cause)


def _query_vector(
    index: SearchIndex, scope: SearchScope, request: Ranking, given: Vector | None
) -> tuple[Vector | None, bool]:
    """The vector, or `None` where the search needs none, and whether the model failed to give one."""
    wants_cosines = request.min_similarity is not None
    if given is not None:
        return (given, False) if index.width else (None, True)
    if not request.query.strip() or (request.mode == "text" and not wants_cosines):
        return None, False
    if not index.has_vectors:
        if request.mode == "vector" or wants_cosines:
            field = "min_similarity" if wants_cosines else "mode"
            raise InvalidInput("needs vectors, but the embedder is 'none'", field=field)
        return None, False
    [vector], degraded = embedded(index, [request.query], scope.user)
    return vector, degraded


def embedded(index: SearchIndex, queries: list[str], user: str | None) -> tuple[list[Any], bool]:
    """A vector or `None` for each query, and whether the model failed to give them."""
    if not index.width:  # it has no model, or nothing has been embedded yet
        return [None] * len(queries), index.has_vectors
    connections.release()
    try:
        # Or the user's name would make the query like every fact that has it.
        nameless = [owners_name(user).sub(_as_oneself, text) if user else text for text in queries]
        texts = [clip(hooks.screened(text.strip()), index.chunk_tokens) for text in nameless]
        return index.encoder().queries(texts), False
    except InvalidInput:  # BEFORE_WRITE keeps this query from the model
        pass
    except EmbeddingError as error:
        logger.warning("Searching by keyword only (%s)", type(error).__name__)
        _degraded(Trouble.EMBEDDER)
    return [None] * len(queries), True


def _as_oneself(name: re.Match[str]) -> str:
    return "my" if name[0][-2:] in ("'s", "’s") else "I"


def judged(index: SearchIndex, queries: list[str], vectors: list[Any]) -> list[Scores]:
    """What each query asks for."""
    return fitted.of(index.space).scores("requests", queries, vectors)


def _features(
    loader: CandidateLoader, candidates: Candidates, request: Ranking, vector: Vector | None, options: RankOptions
) -> Features:
    now = (request.as_of or datetime.now(UTC)).astimezone(request.zone)
    without_vector: Literal["text", "newest"] = "text" if request.query.strip() else "newest"
    features = Features(without_vector if vector is None else request.mode)
    if request.recency or features.mode == "newest":
        features.add(recency=time.recency(candidates, now))
    if features.mode == "newest":
        return features
    if features.mode == "vector" and vector is not None:
        features.similarities, nearness = similarity.by_metric(loader, candidates, vector, options.metric)
        features.add(nearness=nearness)
        if not (options.with_relevance or request.all_words):
            return features

    labels = options.labels or judged(loader.index, [request.query], [vector])[0]
    languages = {*candidates.languages, options.language or loader.index.language}
    query = ParsedQuery.parse(request.query, languages, labels, loader.scope.user)
    matches = keywords.find(candidates, query, options.typo_threshold)
    features.query, features.matches, features.periods = query, matches, time.periods(candidates, query, now)
    features.add(**time.features(candidates, matches, features.periods))
    if features.mode == "vector":
        return features

    bm25 = keywords.bm25(candidates, matches)
    if vector is not None:  # in text mode too, for `min_similarity`
        features.similarities = similarity.measure(loader, candidates, vector, bm25)
    if features.mode == "hybrid" and features.similarities:
        features.add(**similarity.features(candidates, features.similarities))
        features.coverage = keywords.best_coverage(candidates, matches)
    features.add(**keywords.features(candidates, matches, bm25))
    features.add(**conversation.features(candidates, query))
    features.add(phrase=phrases.having_all_phrases(candidates, query, bm25))
    return features
