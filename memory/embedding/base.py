from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class Tokenizer(NamedTuple):
    count: Callable[[str], int]
    most_tokens: int  # the most that the model reads of one text

    @classmethod
    def of(cls, tokenizer: Any, length: int, prefix: str = "") -> "Tokenizer":
        """Wraps a Hugging Face tokenizer. It is copied, since the model's own truncates and pads what it counts."""
        whole = type(tokenizer).from_str(tokenizer.to_str())
        whole.no_truncation()
        whole.no_padding()
        return cls(lambda text: len(whole.encode(text, add_special_tokens=False)), length - len(whole.encode(prefix)))


class Embedder(ABC):
    """Turns texts into vectors. Subclass it, and name the class in `MEMORY["EMBEDDER"]`."""

    knows_meaning = True  # if not, no classifier is fitted on its vectors

    @abstractmethod
    def embed(self, texts: list[str]) -> Sequence[Any]:
        """One vector for each text, in order. Raise `EmbedderDown` if no text could succeed now."""

    def embed_query(self, text: str) -> Any:
        return self.embed([text])[0]

    def tokenizer(self) -> Tokenizer | None:
        """What passages are measured with. Without one, their tokens are estimated."""
        return None


class FunctionEmbedder(Embedder):
    def __init__(self, function: Callable[[list[str]], Sequence[Any]]) -> None:
        self.function = function

    def embed(self, texts: list[str]) -> Sequence[Any]:
        return self.function(texts)


@dataclass(frozen=True)
class Space:
    """All that decides where a text lands. Vectors of different spaces are never compared."""

    provider: str
    model: str = ""
    dimensions: int | None = None
    query_prefix: str = ""
    passage_prefix: str = ""
    revision: str = ""  # of the model's files, where we pin it

    def __str__(self) -> str:
        parts = [self.provider, self.model, f"{self.dimensions} dimensions" if self.dimensions else ""]
        parts += [f"prefix {prefix!r}" for prefix in (self.query_prefix, self.passage_prefix) if prefix]
        return ", ".join(filter(None, parts))
