"""What a request needs, and the rows that are chosen for it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from memory.classifiers.linear import Scores
from memory.search import parameters
from memory.search.index.arrays import Mask
from memory.search.ranking import changes
from memory.search.ranking.ranked import Ranked

Reason = Literal["pinned", "core", "needed", "plan", "relevant", "change", "question", "answer", "subject", "frame"]
MOST_CHANGES = 2


@dataclass(frozen=True)
class Need:
    """The latest request of a conversation, with as much of the turns before it as bears on it."""

    text: str = ""  # what is searched for; blank for the newest records
    vector: Any = None
    dialogue_vector: Any = None  # the same for all the user's latest turns, each counting less than the next
    labels: Scores = field(default_factory=dict)
    at_hand: frozenset[int] = frozenset()  # the digests of the messages that the prompt has already
    degraded: bool = False

    def asks(self, *labels: str) -> bool:
        return any(self.labels.get(label, 0) > parameters.LIKELY for label in labels)


@dataclass
class Choice:
    row: int
    reason: Reason
    needs: list["Choice"] = field(default_factory=list)  # it may not stand without these

    def rows(self) -> list[int]:
        """Its own, and those of all that it needs."""
        found, left = {self.row: None}, list(self.needs)
        while left:
            if (each := left.pop()).row not in found:
                found[each.row] = None
                left += each.needs
        return list(found)


def changes_to(ranked: Ranked, row: int, allowed: Mask, known: dict[int, list[Choice]]) -> list[Choice]:
    """The likeliest later changes to a row, and those to each of them in turn. `known` has the rows done so far."""
    if row not in known:
        likeness = np.where(allowed, changes.likeness(ranked, row), -np.inf)
        best = [
            each for each in np.argsort(-likeness)[:MOST_CHANGES].tolist() if likeness[each] >= parameters.MAY_REPLACE
        ]
        known[row] = [Choice(each, "change", changes_to(ranked, each, allowed, known)) for each in best]
    return known[row]
