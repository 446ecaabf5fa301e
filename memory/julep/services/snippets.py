"""Docs as Julep sees them: lists of snippets, each with a vector, searched snippet by snippet."""

from datetime import UTC
from typing import Any

from memory.contract.errors import EmbeddingError, InvalidInput
from memory.contract.inputs.reading import Ranking
from memory.embedding.encoder import validate_vector
from memory.julep.inputs.docs import DocSearch
from memory.models import Agent, Doc, User
from memory.models.visibility import Visibility
from memory.search import pipeline
from memory.search.index.indexes import live_index
from memory.search.options import RankOptions
from memory.search.scope import SearchScope
from memory.services import docs, search
from memory.services.integration import mirrors
from memory.types import Hit


def docs_of(owner: User | Agent) -> Any:
    """The docs of a user or an agent. An agent's are those that belong to no user."""
    return Doc.objects.visible(_visibility(owner)).servable()


def _visibility(owner: User | Agent) -> Visibility:
    names = (owner.external_id, None) if isinstance(owner, User) else (None, owner.external_id)
    return Visibility(owner.developer_id, *names)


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
    embedded = docs.vectors(index, ids if request.include_embeddings else [])
    return [
        (hit, snippets[pk][hit.position], embedded[pk].get(hit.position))
        for pk, hit in found
        if hit.position < len(snippets.get(pk, ()))
    ]
