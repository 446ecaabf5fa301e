"""Models differ in their range of cosines. A few fixed texts show what is low and what is high for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from memory.contract.errors import EmbedderDown, EmbeddingError
from memory.embedding.base import Space
from memory.embedding.encoder import Encoder

# Questions and their answers. Each is unrelated to all the other pairs, though many are phrased alike.
PAIRS = [
    ("What is the name of my dog?", "My dog is a beagle, and his name is Biscuit."),
    ("What is the date of the wedding?", "The wedding is on the first Saturday of June."),
    ("Where is my parcel?", "The parcel left our warehouse and should be with you by Friday."),
    ("How do I reset the password?", "To reset a password, open the settings and follow the link."),
    ("Which instrument do I play?", "I have been playing the cello since school."),
    ("What is the height of that mountain?", "The summit of the mountain is 3,400 metres above the sea."),
    ("Can you give me a recipe for soup?", "Simmer the leeks and potatoes in stock, then blend the soup."),
    ("How much is the rent?", "We pay 900 a month for the flat, and the rent goes up in spring."),
    ("What did the doctor say about my knee?", "I have a torn ligament in my knee and need six weeks of rest."),
    ("Can you tell me why the engine stalls?", "The car stalls because the fuel pump of the engine is worn."),
]
UNRELATED_QUANTILE = 0.9
CLEAR_RANGE = 4  # in standard deviations of the unrelated cosines


@dataclass(frozen=True)
class CosineRange:
    unrelated: float = 0.12  # the defaults are typical of sentence models
    related: float = 0.62
    trust: float = 1.0  # less for a model that barely tells the two apart

    def closeness(self, cosines: Any) -> Any:
        """About 0 for unrelated texts, and about 1 for a question and its answer."""
        return (cosines - self.unrelated) / (self.related - self.unrelated)


_known: dict[Space, CosineRange] = {}


def cosine_range(encoder: Encoder) -> CosineRange:
    """Measured once in a process, with one call to the model."""
    if encoder.space not in _known:
        try:
            _known[encoder.space] = _measure(encoder)
        except EmbedderDown:
            return CosineRange()
        except EmbeddingError:  # it refuses these texts, and would again
            _known[encoder.space] = CosineRange()
    return _known[encoder.space]


def _measure(encoder: Encoder) -> CosineRange:
    questions, answers = zip(*PAIRS, strict=True)
    vectors = np.stack(encoder.together(questions, answers))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, pairs = vectors[: len(PAIRS)] @ vectors.T, np.arange(len(PAIRS))
    others = cosines[~np.tile(np.eye(len(PAIRS), dtype=bool), 2)]
    unrelated = float(np.quantile(others, UNRELATED_QUANTILE))
    related = float(cosines[pairs, pairs + len(PAIRS)].mean())
    clear = max(CLEAR_RANGE * float(others.std()), 0.02)
    return CosineRange(
        unrelated, max(related, unrelated + clear), float(np.clip((related - unrelated) / clear, 0, 1)) ** 2
    )
