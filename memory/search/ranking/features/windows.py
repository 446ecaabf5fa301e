"""A message together with the turns around it. An answer often repeats none of the question's words."""

from dataclasses import dataclass

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import Floats, Ints
from memory.search.index.candidates import Candidates

OFFSETS = np.array([-2, -1, 0, 1, 2])


@dataclass(frozen=True)
class Windows:
    # shares[k, row]: what the row counts for in the window of `row + OFFSETS[k]`.
    shares: Floats

    @classmethod
    def of(cls, candidates: Candidates) -> "Windows":
        return cls(candidates.derived(_shares))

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


def _shares(candidates: Candidates) -> Floats:
    position, groups, is_message = candidates["position"], candidates.groups, candidates["is_message"]
    one, two = ((groups[d:] == groups[:-d]) & (position[d:] - position[:-d] <= d) & is_message[d:] for d in (1, 2))
    shares = np.zeros((len(OFFSETS), len(candidates)), np.float32)
    shares[0, 2:] = shares[4, :-2] = two * parameters.SECOND_NEIGHBOUR
    shares[1, 1:] = one * parameters.NEIGHBOUR
    shares[2] = 1
    shares[3, :-1] = one * (parameters.NEIGHBOUR + parameters.QUESTION_BEFORE * candidates["asks"][:-1])
    return shares


def relative_lengths(candidates: Candidates) -> Floats:
    """The mean length of each window's turns, against the scope's."""
    lengths = candidates.derived(_mean_lengths)
    return lengths / max(float(lengths.mean()), 1)


def _mean_lengths(candidates: Candidates) -> Floats:
    windows = Windows.of(candidates)
    return windows.total(candidates["length"].astype(np.float32)) / windows.total(np.ones(len(candidates), np.float32))


def spread(candidates: Candidates) -> Floats:
    """The standard deviation of a window's total, if each row's is 1."""
    return np.sqrt(Windows(Windows.of(candidates).shares ** 2).total(np.ones(len(candidates), np.float32)))
