"""What a request needs, and the rows that are chosen for it."""

from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import UUID

import numpy as np

from memory.classifiers.linear import Scores
from memory.search import parameters
from memory.search.index.arrays import Floats, Mask
from memory.search.ranking import changes
from memory.search.ranking.ranked import Ranked

Reason = Literal["pinned", "core", "needed", "plan", "relevant", "change", "question", "answer", "subject", "frame"]
SHORTEST_LINE = 12  # tokens, roughly


@dataclass(frozen=True)
class Need:
    """The latest request of a conversation, with as much of the turns before it as bears on it."""

    text: str = ""  # what is searched for; blank for the newest records
    vector: Any = None
    dialogue_vector: Any = None  # the same for all the user's latest turns, each counting less than the next
    labels: Scores = field(default_factory=dict)
    at_hand: frozenset[int] = frozenset()  # the digests of the messages that the prompt has already
    degraded: bool = False
    rules: frozenset[UUID] = frozenset()  # statements that count as pinned, by their passages

    @property
    def is_greeting(self) -> bool:
        return self.asks("greeting") or self.is_only("greeting")

    def is_only(self, label: str) -> bool:
        """Whether it is that more than it is anything else, or needs any topic."""
        return self.labels.get(label, 0) >= max([parameters.LEADS, *self.labels.values()])

    def asks(self, *labels: str) -> bool:
        return any(self.labels.get(label, 0) > parameters.LIKELY for label in labels)

    @property
    def looking_back(self) -> float:
        """How likely it is to ask about what was said, where most requests ask for help."""
        labels = ("recall", "assistant_said", "total", "when", "recap")
        return min(sum(self.labels.get(label, 0) for label in labels), 1)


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


def changes_to(ranked: Ranked, row: int, allowed: Mask, is_among_the_best: bool = False) -> list[Choice]:
    """The likeliest later changes to a row, and the latest. One of the best rows gets the benefit of more doubt."""
    likeness = np.where(allowed, changes.likeness(ranked, row), -np.inf)
    latest, least, most = _latest(ranked, likeness), parameters.MAY_REPLACE, 1
    if is_among_the_best:
        likeness += parameters.CHANGE_BY_WORDS * changes.having_words(ranked.candidates, row)
        least, most = parameters.MIGHT_REPLACE, parameters.MOST_CHANGES
    best = np.argsort(-likeness)[:most]
    rows = dict.fromkeys([*best[likeness[best] >= least].tolist(), *latest])
    return [_with_the_latest_word(ranked, each, allowed) for each in rows]


def _with_the_latest_word(ranked: Ranked, row: int, allowed: Mask) -> Choice:
    later = _latest(ranked, np.where(allowed, changes.likeness(ranked, row), -np.inf))
    return Choice(row, "change", [_with_the_latest_word(ranked, each, allowed) for each in later])


def _latest(ranked: Ranked, likeness: Floats) -> list[int]:
    rows = np.flatnonzero(likeness >= parameters.MAY_REPLACE)[::-1]
    return [int(rows[ranked.candidates["occurred_at"][rows].argmax()])] if len(rows) else []


def within(ranked: Ranked, rows: list[int], room: float) -> list[int]:
    """The first rows, as many as might fit in so many tokens. Loading and quoting the rest would be wasted."""
    sizes = SHORTEST_LINE + np.minimum(ranked.candidates["length"][rows], parameters.SHORT_TURN // 2)
    return rows[: 1 + parameters.BEST_FEW + int(np.searchsorted(np.cumsum(sizes), room))]
