"""The passages that one search may see, in conversation order. They may be put together from several cached parts."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeVar
from uuid import UUID

import numpy as np

from memory.search.index.arrays import NEVER, Floats, Ints, Mask, PassageArrays
from memory.text.traits import Trait

T = TypeVar("T")
NO_POSTINGS = (np.empty(0, np.intp), np.empty(0, np.float32))


class Candidates(ABC):
    parts: list["Part"]

    def __init__(self, size: int) -> None:
        self._size = size
        self._columns: dict[str, Any] = {}
        self._derived: dict[Any, Any] = {}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, column: str) -> Any:
        if column not in self._columns:
            self._columns[column] = self._column(column)
        return self._columns[column]

    @abstractmethod
    def _column(self, name: str) -> Any: ...

    @abstractmethod
    def derived(self, compute: Callable[..., T], *args: Any) -> T:
        """An array that `compute` gives for each part. A part keeps it for all the searches that it serves."""

    @abstractmethod
    def postings(self, term: str) -> tuple[Ints, Floats]:
        """The rows that have the term, and how often each has it."""

    @abstractmethod
    def place_of(self, row: int) -> tuple[PassageArrays, int]:
        """The arrays that hold a row, and its number there."""

    def overall(self, compute: Callable[..., T], *args: Any) -> T:
        """Computes and caches a value that depends on all the rows, but not on the query."""
        key = (compute, *args)
        if key not in self._derived:
            self._derived[key] = compute(self, *args)
        return self._derived[key]

    def having(self, traits: Trait) -> Mask:
        """The rows with any of these traits."""
        return self.derived(_having, traits)

    def mask(self, rows: list[int]) -> Mask:
        found = np.zeros(len(self), bool)
        found[rows] = True
        return found

    def terms_of(self, row: int) -> list[str]:
        arrays, at = self.place_of(row)
        return list(map(arrays.words.__getitem__, arrays.terms_of(at).tolist()))

    def vectors_of(self, rows: list[int]) -> Floats:
        return np.array([arrays.vectors[at] for arrays, at in map(self.place_of, rows)], np.float32)

    def cosines(self, units: Floats) -> Floats:
        """Each row's cosine with a unit vector. Given several vectors, it returns a column for each."""
        # Not `@`, whose BLAS threads go on spinning and take the core that PostgreSQL needs next.
        found = (
            np.vecdot(part.arrays.vectors if units.ndim == 1 else part.arrays.vectors[:, None], units)[part.rows]
            for part in self.parts
        )
        return np.concatenate(list(found))

    def passage_ids(self, rows: Ints | list[int]) -> list[UUID]:
        return [UUID(bytes=id) for id in self["id"][rows].tolist()]

    def locate(self, keys: Ints) -> tuple[Ints, Mask]:
        """The rows with these keys, and which of the keys were found."""
        order, ordered = self._by_key
        at = np.minimum(np.searchsorted(ordered, keys), len(self) - 1)
        found = ordered[at] == keys
        return order[at[found]], found

    @cached_property
    def width(self) -> int:
        """The vectors' width, or 0 if some part does not hold its vectors."""
        return min(part.arrays.width for part in self.parts)

    @cached_property
    def languages(self) -> set[str]:
        return {language for part in self.parts for language in part.arrays.languages}

    @cached_property
    def groups(self) -> Ints:
        """A number for each session, doc or memory, ascending along the rows."""
        return np.cumsum(self.derived(_starts, "group")) - 1

    @cached_property
    def group_starts(self) -> Ints:
        return np.flatnonzero(self.derived(_starts, "group"))

    @cached_property
    def records(self) -> Ints:
        """A number for each record, ascending along the rows."""
        return np.cumsum(self.derived(_starts, "source")) - 1

    @cached_property
    def record_starts(self) -> Ints:
        return np.flatnonzero(self.derived(_starts, "source"))

    @cached_property
    def is_memory(self) -> Mask:
        return ~(self["is_message"] | self["is_doc"])

    @cached_property
    def judgements(self) -> Floats:
        """A row for each passage: how surely it is lasting, how surely of its kind, and how surely of each topic."""
        return self["scores"].view(np.uint8).reshape(len(self), -1) / np.float32(255)

    @cached_property
    def has_messages(self) -> bool:
        return bool(self["is_message"].any())

    @cached_property
    def _by_key(self) -> tuple[Ints, Ints]:
        order = np.argsort(self["key"])
        return order, self["key"][order]


class Part(Candidates):
    """Some rows of one set of arrays."""

    def __init__(self, arrays: PassageArrays, mask: Mask, valid_until: int = NEVER) -> None:
        self.arrays = arrays
        self.rows = arrays.order[mask[arrays.order]]
        self.valid_until = valid_until
        super().__init__(len(self.rows))

    @property
    def parts(self) -> list["Part"]:  # type: ignore[override]
        return [self]  # not kept, or a cycle would hold the arrays after the cache has dropped them

    def _column(self, name: str) -> Any:
        return self.arrays.columns[name][self.rows]

    def derived(self, compute: Callable[..., T], *args: Any) -> T:
        return self.overall(compute, *args)

    def postings(self, term: str) -> tuple[Ints, Floats]:
        if (number := self.arrays.vocabulary.get(term)) is None:
            return NO_POSTINGS
        rows, counts = self.arrays.postings(number)
        found = self._places[rows]
        return (found, counts) if len(self) == len(self.arrays) else (found[found >= 0], counts[found >= 0])

    def place_of(self, row: int) -> tuple[PassageArrays, int]:
        return self.arrays, self.rows[row]

    def without(self, unwanted: Mask) -> "Part":
        if not unwanted.any():
            return self
        mask = np.zeros(len(self.arrays), bool)
        mask[self.rows[~unwanted]] = True
        return Part(self.arrays, mask)

    @cached_property
    def _places(self) -> Ints:
        places = np.full(len(self.arrays), -1)
        places[self.rows] = np.arange(len(self))
        return places


class Combined(Candidates):
    """The rows of several parts, one after another. It lasts for one search, so a shared part is held only once."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        *self._starts, size = accumulate(map(len, parts), initial=0)
        super().__init__(size)

    def _column(self, name: str) -> Any:
        return np.concatenate([part[name] for part in self.parts])

    def derived(self, compute: Callable[..., T], *args: Any) -> T:
        return self.overall(_joined, compute, *args)

    def postings(self, term: str) -> tuple[Ints, Floats]:
        rows, counts = zip(*(part.postings(term) for part in self.parts), strict=True)
        return np.concatenate([each + start for each, start in zip(rows, self._starts, strict=True)]), np.concatenate(
            counts
        )

    def place_of(self, row: int) -> tuple[PassageArrays, int]:
        n = bisect_right(self._starts, row) - 1
        return self.parts[n].place_of(row - self._starts[n])


def combined(parts: list[Part]) -> Candidates | None:
    parts = list(filter(len, parts))
    return Combined(parts) if len(parts) > 1 else next(iter(parts), None)


def _joined(candidates: Candidates, compute: Callable[..., Any], *args: Any) -> Any:
    return np.concatenate([part.derived(compute, *args) for part in candidates.parts], axis=-1)


def _having(part: Part, traits: Trait) -> Mask:
    return part["traits"] & int(traits) != 0


def _starts(part: Part, column: str) -> Mask:
    return np.concatenate([[True], part[column][1:] != part[column][:-1]])
