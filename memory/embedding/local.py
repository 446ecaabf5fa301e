"""Models that run in this process."""

import hashlib
import threading
import time
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown
from memory.embedding.base import Embedder, Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MODEL = f"{MINILM}-int8"
MINILM_FILES = {MINILM: "onnx/model.onnx", DEFAULT_MODEL: "onnx/model_quantized.onnx"}
MINILM_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER_FILES = ("config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")
RECENT_QUERIES = 256
BATCH = 8  # a batch is padded to its longest text, and a CPU gains nothing from a larger one
MOST_THREADS = 8
RELOAD_SECONDS = 60


class InProcessEmbedder(Embedder):
    """Loads its model on first use."""

    def __init__(self, model: str) -> None:
        self.name = model
        self._model: Any = None
        self._tokenizer: Tokenizer | None = None
        self._lock = threading.Lock()
        self._failure = ""
        self._retry_at = 0.0

    @abstractmethod
    def load(self) -> tuple[Any, Tokenizer | None]: ...

    @abstractmethod
    def problem(self) -> tuple[str, str] | None:
        """Why it could not be loaded, and the cure, as far as that shows without loading it."""

    def tokenizer(self) -> Tokenizer | None:
        self.loaded()
        return self._tokenizer

    def loaded(self) -> Any:
        with self._lock:
            # A failed download takes long, so we pause after one rather than try again on every call.
            if self._model is None and time.monotonic() >= self._retry_at:
                try:
                    self._model, self._tokenizer = self.load()
                except Exception as error:
                    self._failure = f"the local model {self.name} could not be loaded: {error}"
                    self._retry_at = time.monotonic() + RELOAD_SECONDS
            if self._model is None:
                raise EmbedderDown(self._failure)
            return self._model


class LocalEmbedder(InProcessEmbedder):
    """A model of fastembed's."""

    def __init__(self, model: str, revision: str) -> None:
        super().__init__(model)
        self.revision = revision
        # Recent queries' vectors, since a query is soon stored as a message. The keys are hashes, so no text is held.
        self._recent: dict[bytes, Any] = {}

    def embed(self, texts: list[str]) -> Sequence[Any]:
        found = {text: self._recent.pop(_digest(text), None) for text in set(texts)}
        missing = sorted((text for text, vector in found.items() if vector is None), key=len)
        vectors = self._one_by_one(missing) if self.name == DEFAULT_MODEL else self.loaded().embed(missing, BATCH)
        found.update(zip(missing, vectors, strict=True))
        return [found[text] for text in texts]

    def _one_by_one(self, texts: list[str]) -> list[Any]:
        """Embeds one text per core at a time, since an 8-bit model's vector would depend on the rest of its batch."""
        model = self.loaded()
        if len(texts) < 2:
            return list(model.embed(texts))
        with ThreadPoolExecutor(min(_cores(), MOST_THREADS)) as pool:
            return list(pool.map(lambda text: next(iter(model.embed(text))), texts))

    def embed_query(self, text: str) -> Any:
        vector = next(iter(self.loaded().query_embed(text)))
        if self.name in MINILM_FILES:  # this model embeds queries and passages alike
            if len(self._recent) >= RECENT_QUERIES:
                self._recent = {}
            self._recent[_digest(text)] = vector
        return vector

    def load(self) -> tuple[Any, Tokenizer]:
        # The runtime's own threads spin between calls, which triples what a query costs.
        threads = 1 if self.name == DEFAULT_MODEL else None
        library = _fastembed()
        folder = {"specific_model_path": self._download()} if self.revision else {}
        model = library(self.name, cache_dir=str(settings().MODEL_DIR), threads=threads, **folder)
        tokenizer = model.model.tokenizer
        return model, Tokenizer.of(tokenizer, tokenizer.truncation["max_length"])

    def _download(self) -> str:
        """Gives the model's folder. The files of a commit never change, so a cached one takes no request."""
        from huggingface_hub import hf_hub_download

        folders = [
            Path(hf_hub_download(MINILM, file, revision=self.revision, cache_dir=settings().MODEL_DIR)).parent
            for file in (*TOKENIZER_FILES, MINILM_FILES[self.name])
        ]
        return str(folders[0])

    def problem(self) -> tuple[str, str] | None:
        if self.name in MINILM_FILES or self.name.lower() in _known_models(_fastembed()):
            return None
        return (
            f"The embedder 'local' runs fastembed's models, and {self.name!r} is not one of them.",
            "Set EMBEDDER to 'sentence-transformers', and install the extra of that name.",
        )


@cache
def _cores() -> int:
    import loky  # slow to import

    return loky.cpu_count()  # within a container's quota


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()


def _known_models(library: Any) -> set[str]:
    return {known["model"].lower() for known in library.list_supported_models()}


def _fastembed() -> Any:
    from fastembed import TextEmbedding  # slow to import
    from fastembed.common.model_description import ModelSource, PoolingType

    for name, file in MINILM_FILES.items():
        if name.lower() not in _known_models(TextEmbedding):
            TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=MINILM), 384, file)
    return TextEmbedding
