"""A fastembed model, run in this process."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from memory.conf import settings
from memory.embedding.base import Embedder
from memory.errors import EmbedderDown

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 8  # a batch is padded to its longest text, and a CPU gains nothing from a larger one
RELOAD_SECONDS = 60


class LocalEmbedder(Embedder):
    def __init__(self, model: str) -> None:
        self.name = model
        self._model: Any = None
        self._lock = threading.Lock()
        self._failure = ""
        self._retry_at = 0.0

    def embed(self, texts: list[str]) -> Sequence[Any]:
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        vectors = self._loaded().embed([texts[i] for i in order], batch_size=BATCH)
        by_position = dict(zip(order, vectors, strict=True))
        return [by_position[i] for i in range(len(texts))]

    def _loaded(self) -> Any:
        with self._lock:
            # A failed download takes long, so every call must not wait for one of its own.
            if self._model is None and time.monotonic() >= self._retry_at:
                try:
                    self._model = self._load()
                except Exception as error:
                    self._failure = f"the local model {self.name} could not be loaded: {error}"
                    self._retry_at = time.monotonic() + RELOAD_SECONDS
            if self._model is None:
                raise EmbedderDown(self._failure)
            return self._model

    def _load(self) -> Any:
        from fastembed import TextEmbedding  # slow to import
        from fastembed.common.model_description import ModelSource, PoolingType

        if all(known["model"] != DEFAULT_MODEL for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                DEFAULT_MODEL, PoolingType.MEAN, True, ModelSource(hf=DEFAULT_MODEL), dim=384
            )
        return TextEmbedding(self.name, cache_dir=str(settings().MODEL_DIR))
