"""Docs as Julep sees them: lists of snippets, each with a vector, searched snippet by snippet."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from typing import Any
from uuid import UUID

import numpy as np

from memory.db import connections
from memory.embedding.encoder import validate_vector
from memory.errors import EmbeddingError, InvalidInput
from memory.inputs.docs import DocSearch, Embed
from memory.inputs.reading import Ranking
from memory.integration import hooks
from memory.models import Agent, Doc, Passage, SearchIndex, User
from memory.models.visibility import Visibility
from memory.search import pipeline
from memory.search.options import RankOptions
from memory.search.scope import SearchScope
from memory.search.store.indexes import live_index
from memory.services import search
from memory.services.integration import mirrors
from memory.text.chunking import clip
from memory.types import Hit

Vectors = dict[UUID, dict[int, list[float]]]


def docs_of(owner: User | Agent) -> Any:
    """An agent's are those that belong to no user."""
    return Doc.objects.visible(_visibility(owner)).servable()


def _visibility(owner: User | Agent) -> Visibility:
    names = (owner.external_id, None) if isinstance(owner, User) else (None, owner.external_id)
    return Visibility(owner.developer_id, *names)


def vectors(index: SearchIndex | None, doc_ids: Sequence[Any]) -> Vectors:
    """By doc and snippet. A snippet of several passages gets their mean."""
    parts: dict[Any, list[Any]] = defaultdict(list)
    passages = Passage.objects.filter(search_index=index, doc_id__in=doc_ids, embedding__isnull=False)
    for doc_id, position, vector in passages.values_list("doc_id", "position", "embedding") if index else ():
        parts[doc_id, position].append(vector)
    found: Vectors = defaultdict(dict)
    for (doc_id, position), several in parts.items():
        found[doc_id][position] = np.mean(several, axis=0).tolist()
    return found


def find(owner: User | Agent, request: DocSearch) -> list[tuple[Hit, str, list[float] | None]]:
    """Each hit with its whole snippet and that snippet's vector."""
    index = live_index(owner.developer_id, fresh=True)
    if index is None:
        return []
    by_vector = request.vector is not None
    try:
        vector = validate_vector(request.vector, index.width) if by_vector else None
    except EmbeddingError as error:
        raise InvalidInput(f"{error}; /embed gives vectors that fit", field="vector") from None
    ranking = Ranking(
        query=request.text or "",
        mode=request.mode,
        alpha=request.alpha,
        limit=request.limit,
        min_similarity=request.confidence if by_vector else None,
        diversity=request.mmr_strength if by_vector else 0,
    )
    options = RankOptions(
        one_hit_for_each="snippet",
        typo_threshold=request.trigram_similarity_threshold,
        language=request.lang,
        keyword_hits_skip_threshold=request.mode == "hybrid",
    )

    def read() -> Any:
        is_filtered = request.metadata_filter or mirrors.has_met_unregistered.get()
        filtered = {"doc": docs_of(owner).containing(request.metadata_filter)} if is_filtered else None
        scope = SearchScope(owner.developer_id, frozenset(["doc"]), _visibility(owner), filtered)
        return pipeline.search(scope, ranking, options, vector)

    results = mirrors.verified(read, mirrors.among_results).found
    found = [(result.pk, search.as_hit(result, UTC)) for result in results]
    ids = [pk for pk, _ in found]
    snippets = {doc.pk: doc.snippets() for doc in Doc.objects.filter(pk__in=ids)}
    embedded = vectors(index, ids if request.include_embeddings else [])
    return [
        (hit, snippets[pk][hit.position], embedded[pk].get(hit.position))
        for pk, hit in found
        if hit.position < len(snippets.get(pk, ()))
    ]


def embed(developer_id: UUID, request: Embed) -> list[list[float]]:
    """As queries, in the space of the live index."""
    index = live_index(developer_id, fresh=True) or SearchIndex(**SearchIndex.configured())
    texts = hooks.screened([request.text] if isinstance(request.text, str) else request.text)
    if not index.has_vectors or not all(map(str.strip, texts)):
        raise InvalidInput("must not be blank" if index.has_vectors else "the embedder is 'none'", field="text")
    connections.release()
    return [
        index.encoder().query(clip(request.embed_instruction + text, index.chunk_tokens)).tolist() for text in texts
    ]
