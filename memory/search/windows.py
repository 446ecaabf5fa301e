"""A message together with the turns around it. An answer often repeats none of the question's words."""

from dataclasses import dataclass

import numpy as np

from memory.search.frame import Floats, Ints
from memory.search.view import View
from memory.search.weights import Weights

OFFSETS = np.array([-2, -1, 0, 1, 2])


@dataclass(frozen=True)
class Windows:
    # shares[k, row]: what the row counts for in the window of `row + OFFSETS[k]`.
    shares: Floats

    @classmethod
    def of(cls, view: View, weights: Weights) -> "Windows":
        position, groups, is_message = view["position"], view.groups, view["is_message"]
        one, two = ((groups[d:] == groups[:-d]) & (position[d:] - position[:-d] <= d) & is_message[d:] for d in (1, 2))
        shares = np.zeros((len(OFFSETS), len(view)), np.float32)
        shares[0, 2:] = shares[4, :-2] = two * weights.two_away
        shares[1, 1:] = one * weights.after
        shares[2] = 1
        shares[3, :-1] = one * (weights.before + weights.question * view["asks"][:-1])
        return cls(shares)

    def total(self, values: Floats) -> Floats:
        """Each row's value plus its neighbours' shares of theirs."""
        padded = np.zeros(len(values) + len(OFFSETS) - 1, np.float32)
        for start, shares in enumerate(self.shares):
            padded[start : start + len(values)] += shares * values
        return padded[2:-2]

    def of_sparse(self, rows: Ints, values: Floats) -> tuple[Ints, Floats]:
        """`total`, for values that are zero in all other rows."""
        reached = np.maximum(rows + OFFSETS[:, None], 0)  # beyond either end, the share is zero
        totals = np.bincount(reached.ravel(), (self.shares[:, rows] * values).ravel())
        found = np.flatnonzero(totals)
        return found, totals[found].astype(np.float32)


def relative_lengths(view: View, weights: Weights) -> Floats:
    """The mean length of each window's turns, against the scope's."""
    windows = view.derived(Windows.of, weights)
    lengths = windows.total(view["length"]) / windows.total(np.ones(len(view), np.float32))
    return lengths / max(float(lengths.mean()), 1)


def spread(view: View, weights: Weights) -> Floats:
    """The standard deviation of a window's total, if each row's is 1."""
    return np.sqrt(Windows(view.derived(Windows.of, weights).shares ** 2).total(np.ones(len(view), np.float32)))
