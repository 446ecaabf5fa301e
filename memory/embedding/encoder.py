"""Calls an embedder safely: in bounded batches, with every vector checked and bad texts isolated."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from memory.conf import settings
from memory.embedding.base import Embedder, Space, Vector
from memory.embedding.providers import embedder_for
from memory.errors import EmbedderDown, EmbeddingError
from memory.tokens import estimate

Outcome = Vector | EmbeddingError
MAX_DIMENSIONS = 16_000  # pgvector's


def checked(raw: Any, dimensions: int | None) -> Vector:
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(raw, dtype=np.float32)
    except (TypeError, ValueError, OverflowError):
        raise EmbeddingError("the vector is not a list of numbers") from None
    if vector.ndim != 1 or not 0 < len(vector) <= MAX_DIMENSIONS:
        raise EmbeddingError(f"the vector must be a flat list of 1 to {MAX_DIMENSIONS:,} numbers")
    if dimensions and len(vector) != dimensions:
        raise EmbeddingError(f"the vector has {len(vector)} dimensions, but the index has {dimensions}")
    # PostgreSQL sorts the NaN distance of such a vector above every real one.
    if not 1e-12 < np.abs(vector).max() < 1e12:
        raise EmbeddingError("the vector is zero or not finite")
    return vector


class Encoder:
    def __init__(self, space: Space, dimensions: int | None) -> None:
        self.space = space
        self.dimensions = dimensions
        self._batch_size = settings().EMBEDDING_BATCH_SIZE
        self._answers = False

    def query(self, text: str) -> Vector:
        raw = self._call(lambda embedder: embedder.embed_query(self.space.query_prefix + text))
        return checked(raw, self.dimensions)

    def passages(self, texts: Sequence[str]) -> list[Outcome]:
        """For each text its vector, or the reason that it has none."""
        outcomes: dict[str, Outcome] = {}
        try:
            for batch in self._batches(list(dict.fromkeys(texts))):
                self._embed(batch, outcomes)
        except EmbedderDown as error:
            return [outcomes.get(text, error) for text in texts]
        return [outcomes[text] for text in texts]

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        tokens = 0
        for text in texts:
            size = estimate(text)
            if batch and (len(batch) >= self._batch_size or tokens + size > settings().EMBEDDING_BATCH_TOKENS):
                yield batch
                batch, tokens = [], 0
            batch.append(text)
            tokens += size
        if batch:
            yield batch

    def _embed(self, batch: list[str], outcomes: dict[str, Outcome]) -> None:
        try:
            vectors = self._vectors(batch)
        except EmbedderDown:
            raise
        except EmbeddingError as error:
            self._require_an_answer(error)
            if len(batch) == 1:
                outcomes[batch[0]] = error
                return
            # Halving finds both a provider's cap on a batch and the one text that it refuses.
            half = (len(batch) + 1) // 2
            self._batch_size = min(self._batch_size, max(half, 8))
            self._embed(batch[:half], outcomes)
            self._embed(batch[half:], outcomes)
            return
        for text, raw in zip(batch, vectors, strict=True):
            try:
                outcomes[text] = vector = checked(raw, self.dimensions)
                self.dimensions = len(vector)
            except EmbeddingError as error:
                outcomes[text] = error

    def _vectors(self, batch: list[str]) -> list[Any]:
        texts = [self.space.passage_prefix + text for text in batch]
        vectors = self._call(lambda embedder: list(embedder.embed(texts)))
        if len(vectors) != len(batch):
            raise EmbeddingError(f"the embedder returned {len(vectors)} vectors for {len(batch)} texts")
        self._answers = True
        return vectors

    def _require_an_answer(self, cause: EmbeddingError) -> None:
        """A model that refuses a harmless word too is down; halving would only multiply the calls."""
        if not self._answers:
            try:
                self._vectors(["hello"])
            except EmbeddingError:
                raise EmbedderDown(str(cause)) from cause

    def _call(self, use: Callable[[Embedder], Any]) -> Any:
        try:
            return use(embedder_for(self.space))
        except EmbeddingError:
            raise
        except Exception as error:  # an embedder is the user's code, and may raise anything
            raise EmbeddingError(f"the embedder raised {type(error).__name__}: {error}") from error
