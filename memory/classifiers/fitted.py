"""The classifiers for an embedder: from the package, else from the database, else fitted now."""

import hashlib
import io
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from memory.classifiers import labels
from memory.classifiers.linear import Linear, Scores, tokens_of
from memory.contract.errors import EmbeddingError
from memory.db import connections, forks
from memory.embedding.base import Space
from memory.embedding.encoder import Encoder
from memory.embedding.local import MINILM, MINILM_FILES
from memory.embedding.providers import IN_PROCESS, NONE, embedder_for
from memory.models import FittedClassifiers

logger = logging.getLogger("memory")

PACKAGED = Path(__file__).with_name("weights")
WORDS_ONLY = Space(NONE)
BATCH = 100
LOOK_AGAIN_SECONDS = 60  # for classifiers that another process may have fitted

_loaded: dict[str, "Classifiers"] = {}
_missing_since: dict[str, float] = {}
_fitting = threading.RLock()


@dataclass(frozen=True)
class Classifiers:
    key: str
    models: dict[str, Linear]  # by the names in `labels.LABELS`

    def scores(self, name: str, texts: Sequence[str], vectors: Sequence[Any]) -> list[Scores]:
        """A text whose vector is `None` is judged by its words alone."""
        model = self.models[name]
        if not model.reads_vectors or all(vector is not None for vector in vectors):
            return model.scores(texts, vectors)
        return [
            (of(WORDS_ONLY) if vector is None else self).models[name].scores([text], [vector])[0]
            for text, vector in zip(texts, vectors, strict=True)
        ]

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        for name, model in self.models.items():
            arrays[f"{name}.vocabulary"] = np.frombuffer("\n".join(model.vocabulary).encode(), np.uint8)
            arrays[f"{name}.words"] = np.round(model.word_weights * 8).clip(-127, 127).astype(np.int8)
            arrays[f"{name}.vector"] = np.vstack([model.vector_weights, model.bias])
        np.savez_compressed(data := io.BytesIO(), **arrays)
        return data.getvalue()

    @classmethod
    def from_bytes(cls, key: str, data: bytes) -> "Classifiers":
        arrays, models = np.load(io.BytesIO(data)), {}
        for name, groups in labels.LABELS.items():
            vocabulary, vector = arrays[f"{name}.vocabulary"].tobytes().decode().split("\n"), arrays[f"{name}.vector"]
            models[name] = Linear(groups, vocabulary, arrays[f"{name}.words"] / np.float32(8), vector[:-1], vector[-1])
        return cls(key, models)


def key_of(space: Space) -> str:
    # The default model's 8-bit vectors are as good as equal to its full ones.
    name = MINILM if space.model in MINILM_FILES and not (space.query_prefix or space.passage_prefix) else repr(space)
    return hashlib.sha256(f"{name} {labels.digest()}".encode()).hexdigest()[:16]


def of(space: Space, may_fit: bool = False) -> Classifiers:
    """Until an embedder has its own, those that read only words stand in.

    `may_fit` lets this call fit them if the model runs in this process. For a remote one, that is left to upkeep.
    """
    if found := _find(key_of(space)):
        return found
    if space == WORDS_ONLY:
        return fitted(space)
    try:
        return fitted(space) if may_fit and space.provider in IN_PROCESS else of(WORDS_ONLY)
    except EmbeddingError:
        return of(WORDS_ONLY)


def fitted(space: Space, advance: Callable[[int], object] | None = None) -> Classifiers:
    """The embedder's own, fitted now if need be. `advance` is told how many examples have been embedded."""
    if space != WORDS_ONLY and not embedder_for(space).knows_meaning:
        return of(WORDS_ONLY)
    with _fitting:
        _missing_since.pop(key := key_of(space), None)
        if not _find(key):
            logger.warning("Fitting the classifiers for (%s). This is done once, and may take minutes.", space)
            connections.release()
            row = FittedClassifiers(key=key, weights=fit(space, advance).to_bytes())
            FittedClassifiers.objects.bulk_create([row], ignore_conflicts=True)
            _loaded[key] = Classifiers.from_bytes(key, bytes(row.weights))
        return _loaded[key]


def fit(space: Space, advance: Callable[[int], object] | None = None) -> Classifiers:
    models = {}
    for name, groups in labels.LABELS.items():
        examples, vectors = labels.read(name), list[Any]()
        for start in range(0, len(examples), BATCH) if space != WORDS_ONLY else ():
            texts, encoder = [each.text for each in examples[start : start + BATCH]], Encoder(space, None)
            vectors += encoder.queries(texts) if name == "requests" else encoder.passages(texts)
            for error in (each for each in vectors[start:] if isinstance(each, EmbeddingError)):
                raise error
            if advance:
                advance(len(texts))
        models[name] = Linear.fit(groups, examples, vectors or None, _common_words() if name == "forgetting" else ())
    return Classifiers(key_of(space), models)


def _common_words() -> set[str]:
    counts = Counter(word for each in labels.own("forgetting") for word in set(tokens_of(each.text)))
    return {word for word, count in counts.items() if count >= labels.COMMON}


def _find(key: str) -> Classifiers | None:
    if key not in _loaded and time.monotonic() > _missing_since.get(key, -LOOK_AGAIN_SECONDS) + LOOK_AGAIN_SECONDS:
        path, stored = PACKAGED / f"{key}.npz", FittedClassifiers.objects.filter(key=key)
        if data := path.read_bytes() if path.exists() else stored.values_list("weights", flat=True).first():
            _loaded[key] = Classifiers.from_bytes(key, bytes(data))
        else:
            _missing_since[key] = time.monotonic()
    return _loaded.get(key)


@forks.after_fork
def _start_afresh() -> None:
    global _fitting
    _fitting = threading.RLock()
