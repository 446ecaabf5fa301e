"""Models that run in this process."""

import hashlib
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown
from memory.embedding.base import Embedder, Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MODEL = f"{MINILM}-int8"
MINILM_FILES = {MINILM: "onnx/model.onnx", DEFAULT_MODEL: "onnx/model_quantized.onnx"}
MINILM_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER_FILES = ("config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")
RECENT_VECTORS = 2048
BATCH = 8  # a batch is padded to its longest text, and a CPU gains nothing from a larger one
MOST_THREADS = 8
RELOAD_SECONDS = 60

on_one_core = ContextVar("on_one_core", default=False)  # for work that nobody waits for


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
        # A message is soon a query, and then an earlier turn of the next ones. The keys are hashes, so no text is held.
        self._recent: LRUCache[bytes, Any] = LRUCache(RECENT_VECTORS)
        self._recent_lock = threading.Lock()

    def embed(self, texts: list[str]) -> Sequence[Any]:
        return self._remembered(texts, "", self._passages)

    def embed_query(self, text: str) -> Any:
        if self.name in MINILM_FILES:  # this model embeds queries and passages alike
            return self.embed([text])[0]
        return self._remembered([text], "query", lambda texts: self.loaded().query_embed(texts))[0]

    def _remembered(self, texts: list[str], kind: str, embed: Callable[[list[str]], Iterable[Any]]) -> list[Any]:
        keys = {text: _digest(kind, text) for text in texts}
        with self._recent_lock:
            found = {text: self._recent.get(key) for text, key in keys.items()}
        if missing := sorted((text for text, vector in found.items() if vector is None), key=len):
            found.update(zip(missing, embed(missing), strict=True))
            with self._recent_lock:
                self._recent.update({keys[text]: found[text] for text in missing})
        return [found[text] for text in texts]

    def _passages(self, texts: list[str]) -> Iterable[Any]:
        model = self.loaded()
        if self.name != DEFAULT_MODEL:
            return model.embed(texts, BATCH)
        # An 8-bit model's vector would depend on the rest of its batch, so each core takes one text at a time.
        if len(texts) < 2 or on_one_core.get():
            return model.embed(texts, 1)
        with ThreadPoolExecutor(min(_cores(), MOST_THREADS)) as pool:
            return list(pool.map(lambda text: next(iter(model.embed(text))), texts))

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


def _digest(kind: str, text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16, person=kind.encode()).digest()


def _known_models(library: Any) -> set[str]:
    return {known["model"].lower() for known in library.list_supported_models()}


def _fastembed() -> Any:
    from fastembed import TextEmbedding  # slow to import
    from fastembed.common.model_description import ModelSource, PoolingType

    for name, file in MINILM_FILES.items():
        if name.lower() not in _known_models(TextEmbedding):
            TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=MINILM), 384, file)
    return TextEmbedding
