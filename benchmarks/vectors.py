"""A local model behind an on-disk cache, so that a rerun does not embed again."""

import sqlite3

import numpy as np

from benchmarks.common import CACHE
from memory.embedding import Embedder, local
from memory.embedding.local import DEFAULT_MODEL, LocalEmbedder

# The last release, which some benchmarks run too, pins no revision.
REVISION = [local.MINILM_REVISION] if hasattr(local, "MINILM_REVISION") else []


class CachedModel(Embedder):
    """For a model that embeds queries as it does passages. By default, our own default."""

    def __init__(self, model=None) -> None:
        self.model = model or LocalEmbedder(DEFAULT_MODEL, *REVISION)
        CACHE.mkdir(exist_ok=True)
        self.db = sqlite3.connect(CACHE / "vectors.sqlite", check_same_thread=False, timeout=60)
        self.db.execute("PRAGMA synchronous = off")
        self.db.execute("CREATE TABLE IF NOT EXISTS vectors (model, text, vector, PRIMARY KEY (model, text))")

    def embed(self, texts: list[str]) -> list[np.ndarray]:
        if missing := [text for text in texts if self._cached(text) is None]:
            vectors = [np.float32(vector).tobytes() for vector in self.model.embed(missing)]
            with self.db:
                rows = [(self.model.name, text, vector) for text, vector in zip(missing, vectors, strict=True)]
                self.db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        return [np.frombuffer(self._cached(text), np.float32) for text in texts]

    def tokenizer(self):
        return self.model.tokenizer()

    def _cached(self, text: str) -> bytes | None:
        row = self.db.execute("SELECT vector FROM vectors WHERE model = ? AND text = ?", (self.model.name, text))
        return (row.fetchone() or [None])[0]
