"""The best rows by any score, without sorting them all."""

from typing import Literal

import numpy as np

from memory.search.index.arrays import Floats, Ints, Mask
from memory.search.index.candidates import Candidates


def best_rows(
    candidates: Candidates,
    scores: Floats,
    eligible: Mask | None,
    count: int,
    each: Literal["record", "snippet", "doc passage"] = "record",
) -> list[int]:
    """The best row of each record, or of each part of one, best first.

    A tie goes to the later event, then to the later write.
    """
    rows = None if eligible is None else np.flatnonzero(eligible)
    values = scores if rows is None else scores[rows]
    take = 2 * count
    while True:
        top = _highest(values, take)
        top = top if rows is None else rows[top]
        ids = candidates["id"][top].view(">u8").reshape(-1, 2)
        top = top[
            np.lexsort([ids[:, 1], ids[:, 0], -candidates["chunk"][top], candidates["occurred_at"][top], scores[top]])[
                ::-1
            ]
        ]
        records = candidates["source"][top]
        if each != "record":
            records = (
                records + candidates["position" if each == "snippet" else "chunk"][top] * candidates["is_doc"][top]
            )
        firsts = np.sort(np.unique(records, return_index=True)[1])
        if len(firsts) >= count or len(top) == len(values):
            return top[firsts[:count]].tolist()
        take *= 4


def _highest(values: Floats, count: int) -> Ints:
    """The places of that many highest values, and of any that tie with the last."""
    if len(values) <= count:
        return np.arange(len(values))
    # The least of the maxima of `count` slices is a floor that one quick pass finds.
    floor = values[: len(values) // count * count].reshape(count, -1).max(axis=1).min()
    above = np.flatnonzero(values > floor)
    if len(above) < count:
        return np.flatnonzero(values >= floor)
    return above[values[above] >= np.partition(values[above], -count)[-count]]
