"""Why the best of the passages that a context left out are not in it."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from memory.search.index.arrays import Mask

Omission = Literal[
    "below_min_relevance",
    "system_prompt",
    "tool_result",
    "disputed",
    "boilerplate",
    "past",
    "not_needed",
    "repeat",
    "small_talk",
    "unrelated",
    "weaker",
    "lookalike",
    "no_room",
]


class Omissions:
    """Follows some rows through the steps of the choice. The first step that drops a row gives its reason."""

    def __init__(self, rows: Collection[int] = ()) -> None:
        self.rows = rows
        self.reasons: dict[int, Omission] = {}

    def note(self, reason: Omission, kept: Mask | list[int]) -> None:
        for row in self.rows:
            if not (kept[row] if isinstance(kept, np.ndarray) else row in kept):
                self.reasons.setdefault(row, reason)

    def pardon(self, rows: Collection[int]) -> None:
        """A later step chose these after all, so only the budget can keep them out."""
        for row in self.reasons.keys() & rows:
            del self.reasons[row]

    def of(self, row: int) -> Omission:
        return self.reasons.get(row, "no_room")
