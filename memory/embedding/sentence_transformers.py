"""Any model of sentence-transformers, by its name or its folder."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memory.contract.conf import settings
from memory.contract.errors import missing_extra
from memory.embedding.base import Tokenizer
from memory.embedding.local import InProcessEmbedder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# These were trained with prefixes that their own files do not declare.
E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?$")
E5_PROMPTS = {"query": "query: ", "document": "passage: "}


class SentenceTransformersEmbedder(InProcessEmbedder):
    def __init__(self, model: str, with_own_prefixes: bool = True) -> None:
        super().__init__(model)
        self.options: dict[str, Any] = {"show_progress_bar": False} | ({} if with_own_prefixes else {"prompt": ""})

    def embed(self, texts: list[str]) -> Sequence[Any]:
        return list(self.loaded().encode_document(texts, **self.options))

    def embed_query(self, text: str) -> Any:
        return self.loaded().encode_query(text, **self.options)

    def load(self) -> tuple[Any, Tokenizer | None]:
        with missing_extra("sentence-transformers"):
            from sentence_transformers import SentenceTransformer

        prompts = E5_PROMPTS if E5.search(Path(self.name).name) else None
        model = SentenceTransformer(self.name, cache_folder=str(settings().MODEL_DIR), prompts=prompts)
        tokenizer = getattr(model.tokenizer, "backend_tokenizer", None)
        longest_prefix = max(filter(None, model.prompts.values()), key=len, default="")
        return model, tokenizer and Tokenizer.of(tokenizer, model.max_seq_length, longest_prefix)

    def problem(self) -> tuple[str, str] | None:
        if not find_spec("sentence_transformers"):
            return (
                "sentence-transformers is not installed.",
                'Run: pip install "django-agent-memory[sentence-transformers]"',
            )
        if Path(self.name).is_dir() or self._is_on_the_hub():
            return None
        return (
            f"The model {self.name!r} is no folder, and Hugging Face does not give it.",
            "Check its name and your connection, or download it elsewhere and set EMBEDDING_MODEL to its folder.",
        )

    def _is_on_the_hub(self) -> bool:
        """Whether the model is on Hugging Face. Once it has been downloaded, this makes no request."""
        from huggingface_hub import file_exists, try_to_load_from_cache

        names = [self.name] if "/" in self.name else [f"sentence-transformers/{self.name}", self.name]
        files = [(name, file) for name in names for file in ("modules.json", "config.json")]
        try:
            is_cached = any(isinstance(try_to_load_from_cache(*each, settings().MODEL_DIR), str) for each in files)
            return is_cached or any(file_exists(*each) for each in files)
        except Exception:  # a name that is not valid, or any of the ways that a request fails
            return False
