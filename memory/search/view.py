"""The rows of a frame that one search may see, in conversation order, with their own statistics."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

import numpy as np

from memory.search.frame import NEVER, Floats, Frame, Ints, Mask

T = TypeVar("T")
NO_POSTINGS = (np.empty(0, np.intp), np.empty(0, np.float32))


class View:
    def __init__(self, frame: Frame, mask: Mask, cosines: Floats | None = None) -> None:
        """With the cosines of the frame's rows, it serves that one query."""
        rows = np.flatnonzero(mask)
        order = np.lexsort([frame.rows[name][rows] for name in ("chunk", "position", "group")])
        self.frame = frame
        self.rows = rows[order]
        self.cosines = None if cosines is None else cosines[self.rows]
        self._columns: dict[str, Any] = {}
        self._derived: dict[Any, Any] = {}
        self._postings: dict[int, tuple[Ints, Floats]] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Any:
        if column not in self._columns:
            self._columns[column] = self.frame.rows[column][self.rows]
        return self._columns[column]

    def derived(self, compute: Callable[..., T], *args: Any) -> T:
        """Something that depends on the rows alone, computed once for all searches of this view."""
        key = (compute, *args)
        if key not in self._derived:
            self._derived[key] = compute(self, *args)
        return self._derived[key]

    def postings(self, term: str) -> tuple[Ints, Floats]:
        """The rows that have the term, and how often each has it."""
        number = self.frame.vocabulary.get(term)
        if number is None:
            return NO_POSTINGS
        if number not in self._postings:
            # A scan is quick, and unlike an inverted index it needs no rebuilding after a write.
            found = self._places[self.frame.term_rows[np.flatnonzero(self.frame.terms == number)]]
            rows, counts = np.unique(found[found >= 0], return_counts=True)
            self._postings[number] = rows, counts.astype(np.float32)
        return self._postings[number]

    def all_terms(self) -> tuple[Ints, Ints]:
        """The row and the number of every term."""
        rows = self._places[self.frame.term_rows]
        return rows[rows >= 0], self.frame.terms[rows >= 0]

    def passage_ids(self, rows: Ints | list[int]) -> list[UUID]:
        return [UUID(bytes=id) for id in self["id"][rows].tolist()]

    def locate(self, keys: Ints) -> tuple[Ints, Mask]:
        """The rows with these keys, and which of the keys were found."""
        order, ordered = self._by_key
        at = np.minimum(np.searchsorted(ordered, keys), len(self) - 1)
        found = ordered[at] == keys
        return order[at[found]], found

    @cached_property
    def first_expiry(self) -> int:
        return int(self["expires_at"].min(initial=NEVER))

    @cached_property
    def groups(self) -> Ints:
        """A number for each session, doc or memory, ascending along the rows."""
        return np.concatenate([[0], np.cumsum(self["group"][1:] != self["group"][:-1])])

    @cached_property
    def group_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    @cached_property
    def has_messages(self) -> bool:
        return bool(self["is_message"].any())

    @cached_property
    def _places(self) -> Ints:
        places = np.full(len(self.frame), -1)
        places[self.rows] = np.arange(len(self))
        return places

    @cached_property
    def _by_key(self) -> tuple[Ints, Ints]:
        order = np.argsort(self["key"])
        return order, self["key"][order]
