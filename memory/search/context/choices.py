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
from memory.text.traits import Trait

Reason = Literal[
    "pinned", "core", "needed", "plan", "relevant", "near", "change", "question", "answer", "subject", "frame"
]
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

    @property
    def is_for_help(self) -> bool:
        """Whether it is open what the answer needs to know of the person."""
        return self.looking_back < parameters.LIKELY and not self.asks("follow_up", "agenda")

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
    """The later lines that may replace a row. One of the best rows gets the benefit of more doubt."""
    likeness = np.where(allowed, changes.likeness(ranked, row), -np.inf)
    if not is_among_the_best:
        likely = np.where(ranked.candidates.having(Trait.CHANGE), likeness, likeness - parameters.UNLESS_IT_SAYS_SO)
        return [Choice(each, "change") for each in _latest(ranked, likely)]
    latest = _latest(ranked, likeness)
    likeness += parameters.CHANGE_BY_WORDS * changes.having_words(ranked.candidates, row)
    best = np.argsort(-likeness)[: parameters.MOST_CHANGES]
    rows = dict.fromkeys([*best[likeness[best] >= parameters.MIGHT_REPLACE].tolist(), *latest])
    return [Choice(each, "change", changes_to(ranked, each, allowed)) for each in rows]


def _latest(ranked: Ranked, likeness: Floats) -> list[int]:
    rows = np.flatnonzero(likeness >= parameters.MAY_REPLACE)[::-1]
    return [int(rows[ranked.candidates["occurred_at"][rows].argmax()])] if len(rows) else []


def within(ranked: Ranked, rows: list[int], room: float) -> list[int]:
    """The first rows, as many as might fit in so many tokens. Loading and quoting the rest would be wasted."""
    sizes = SHORTEST_LINE + np.minimum(ranked.candidates["length"][rows], parameters.SHORT_TURN // 2)
    return rows[: 1 + parameters.BEST_FEW + int(np.searchsorted(np.cumsum(sizes), room))]
