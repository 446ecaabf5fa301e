from dataclasses import dataclass, field
from typing import Any, Literal

from memory.search.query import ParsedQuery
from memory.search.ranking.features.keywords import WordMatch
from memory.search.ranking.features.similarity import Similarities
from memory.text.dates import Period
from memory.types import Mode


@dataclass
class Features:
    """What one search knows of its candidates."""

    mode: Mode | Literal["newest"]  # as it turned out: text if the model gave no vector, newest for a blank query
    # By name, an array with a value for each candidate. A feature that does not apply is absent.
    values: dict[str, Any] = field(default_factory=dict)
    query: ParsedQuery | None = None  # if the search looks at words
    matches: list[WordMatch] = field(default_factory=list)
    similarities: Similarities | None = None
    periods: list[Period] = field(default_factory=list)  # that the query names
    coverage: float = 1.0  # see `keywords.best_coverage`

    def add(self, **features: Any) -> None:
        self.values |= {name: values for name, values in features.items() if values is not None}
