"""Calls an embedder safely: in bounded batches, with every vector checked and bad texts isolated."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown, EmbedderTimeout, EmbeddingError
from memory.embedding import gates
from memory.embedding.base import Embedder, Space, Vector
from memory.embedding.providers import IN_PROCESS, configured_space, embedder_for
from memory.text.chunking import ChunkSize
from memory.text.tokens import estimate

Outcome = Vector | EmbeddingError
MAX_DIMENSIONS = 16_000  # pgvector's
SHORTEST, LONGEST = 0.01, 60_000  # half precision cannot hold a vector beyond these, so it keeps only its direction


def validate_vector(raw: Any, dimensions: int | None) -> Vector:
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
    length = np.linalg.norm(vector)
    return vector if SHORTEST <= length <= LONGEST else vector / length


class Encoder:
    def __init__(self, space: Space, dimensions: int | None) -> None:
        self.space = space
        self.dimensions = dimensions
        self._gate = gates.of(space)
        self._batch_size = self._gate.largest_batch(settings().EMBEDDING_BATCH_SIZE)
        self._answers = False

    def query(self, text: str) -> Vector:
        raw = self._call(lambda embedder: embedder.embed_query(self.space.query_prefix + text))
        return validate_vector(raw, self.dimensions)

    def queries(self, texts: Sequence[str]) -> list[Vector]:
        return [self.query(texts[0])] if len(texts) == 1 else self.together(texts, [])

    def together(self, queries: Sequence[str], passages: Sequence[str]) -> list[Vector]:
        """Embeds all of these or raises. It takes one call if the model embeds queries as it does passages."""
        texts = [self.space.passage_prefix + text for text in passages]
        if self._unguarded(lambda embedder: type(embedder).embed_query is not Embedder.embed_query):
            vectors = self._vectors(texts) if texts else []
            return [*map(self.query, queries), *(validate_vector(raw, self.dimensions) for raw in vectors)]
        texts[:0] = [self.space.query_prefix + text for text in queries]
        return [validate_vector(raw, self.dimensions) for raw in self._vectors(texts)]

    def chunk_size(self, tokens: int) -> ChunkSize:
        """A size of at most `tokens` that the model can read.

        Counts are estimated if it has no tokenizer or is down.
        """
        try:
            tokenizer = self._unguarded(lambda embedder: embedder.tokenizer())
        except EmbeddingError:
            tokenizer = None
        if tokenizer is None:
            return ChunkSize(tokens)
        return ChunkSize(
            min(tokens, tokenizer.most_tokens - tokenizer.count(self.space.passage_prefix)), tokenizer.count
        )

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
        if len(batch) > (size := self._batch_size):  # it has shrunk since the batch was made
            for start in range(0, len(batch), size):
                self._embed(batch[start : start + size], outcomes)
            return
        try:
            vectors = self._vectors([self.space.passage_prefix + text for text in batch])
        except EmbeddingError as error:
            self._blame_the_texts(error, len(batch))
            if len(batch) == 1:
                outcomes[batch[0]] = EmbeddingError(str(error))
                return
            # Halving finds both a provider's cap on a batch and the one text that it refuses.
            half = (len(batch) + 1) // 2
            self._batch_size = min(self._batch_size, max(half, 8))
            self._embed(batch[:half], outcomes)
            self._embed(batch[half:], outcomes)
            return
        for text, raw in zip(batch, vectors, strict=True):
            try:
                outcomes[text] = vector = validate_vector(raw, self.dimensions)
                self.dimensions = len(vector)
            except EmbeddingError as error:
                outcomes[text] = error

    def _vectors(self, texts: list[str]) -> list[Any]:
        vectors = self._call(lambda embedder: list(embedder.embed(texts)))
        if len(vectors) != len(texts):
            raise EmbeddingError(f"the embedder returned {len(vectors)} vectors for {len(texts)} texts")
        self._answers = True
        return vectors

    def _blame_the_texts(self, error: EmbeddingError, count: int) -> None:
        """Returns if the texts may be at fault, and raises if the model is down.

        A model that fails on a harmless word too is down, and halving the batch would only multiply the calls.
        """
        timed_out = isinstance(error, EmbedderTimeout)
        if isinstance(error, EmbedderDown) and not timed_out:
            raise error
        try:
            if timed_out or not self._answers:
                self._probe()
        except EmbeddingError:
            raise EmbedderDown(str(error)) from error
        self._answers = True
        if timed_out:  # each such try is slow, so later calls start small too
            self._gate.open()
            self._batch_size = max(count // 2, 1)
            self._gate.limit_batches(self._batch_size)

    def _probe(self) -> None:
        if len(self._unguarded(lambda embedder: list(embedder.embed(["hello"])))) != 1:
            raise EmbeddingError("the embedder returned no vector")

    def _call(self, use: Callable[[Embedder], Any]) -> Any:
        return self._gate.call(lambda: self._unguarded(use), self._probe)

    def _unguarded(self, use: Callable[[Embedder], Any]) -> Any:
        try:
            return use(embedder_for(self.space))
        except EmbeddingError:
            raise
        except Exception as error:  # an embedder is the user's code, and may raise anything
            kind = EmbedderTimeout if isinstance(error, TimeoutError) else EmbeddingError
            raise kind(f"the embedder raised {type(error).__name__}: {error}") from error


def load_the_model() -> EmbeddingError | None:
    """Loads an in-process model ahead of time, so that no request waits for it."""
    try:
        if (space := configured_space()).provider in IN_PROCESS:
            Encoder(space, None).query("hello")
    except EmbeddingError as error:
        return error
    return None
