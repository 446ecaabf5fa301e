"""The candidates of one search with their scores. A search takes a page of them, and a context chooses among them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from memory.embedding.base import Vector
from memory.embedding.calibration import CosineRange
from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.ranking import relevance, weights
from memory.search.ranking.features.base import Features
from memory.search.scope import SearchScope


@dataclass
class Ranked:
    scope: SearchScope
    candidates: Candidates
    features: Features
    parts: weights.Parts
    vector: Vector | None  # the query's
    width: int | None  # of the index's vectors, if it has any
    cosine_range: CosineRange
    eligible: Mask | None = None  # the rows that may be hits, or `None` if all may
    scores: Floats = field(init=False)
    likenesses: dict[int, Floats] = field(default_factory=dict)  # by row, as far as `changes` has worked them out

    def __post_init__(self) -> None:
        self.scores = weights.total(self.parts)

    def add(self, name: str, part: Floats | None) -> None:
        if part is not None:
            self.parts[name] = part
            self.scores = self.scores + part

    @cached_property
    def odds(self) -> Floats:
        """The logarithm of the odds that a row bears on the query."""
        return relevance.log_odds(self.candidates, self.features, self.cosine_range)

    @cached_property
    def relevance(self) -> Floats:
        return 1 / (1 + np.exp(-self.odds))
