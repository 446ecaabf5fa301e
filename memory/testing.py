"""For your own tests: `MEMORY = {"EMBEDDER": "memory.testing.FakeEmbedder"}`."""

import re
import zlib

import numpy as np

from memory.embedding.base import Embedder, Vector

__all__ = ["FakeEmbedder"]


class FakeEmbedder(Embedder):
    """Instant and repeatable, with no download. Texts are as similar as the words they share."""

    dimensions = 256
    knows_meaning = False

    def embed(self, texts: list[str]) -> list[Vector]:
        return [self._vector(text) for text in texts]

    def _vector(self, text: str) -> Vector:
        vector = np.zeros(self.dimensions, np.float32)
        for word in re.findall(r"\w+", text.casefold()) or [text]:
            vector += np.random.default_rng(zlib.crc32(word.encode())).standard_normal(self.dimensions, np.float32)
        return vector / np.linalg.norm(vector)
