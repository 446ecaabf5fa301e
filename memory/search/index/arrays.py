"""A set of passages as arrays. They never change, so threads share them without a lock."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import compress, count
from mmap import ACCESS_COPY, mmap
from typing import Any, NamedTuple, Self, TypeVar
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.db import sql
from memory.models.ranked_columns import COLUMNS, hashed
from memory.models.validity import WAITING_SQL, valid_mask

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL counts microseconds from here
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
NEVER = np.iinfo(np.int64).max
BLOCK = 64
SPARE_ROWS = 8
ALWAYS_AFRESH = 300  # rows; in arrays up to this size, a write has all statistics worked out again
T = TypeVar("T")
READ = f"""
    SELECT array_agg(speaker), array_agg(language), string_agg(nullif(terms, ''), ' '), string_agg({{vector}}, ''),
           {", ".join(f"string_agg({expression}, '')" for expression, _ in COLUMNS.values())}
    FROM ({{select}}) passages
"""
WAITING = f"SELECT {hashed('passage_id')} FROM memory_passage scope WHERE passage_id = ANY(%s) AND {WAITING_SQL}"
NO_ROWS = {name: np.empty(0, kind) for name, (_, kind) in COLUMNS.items()} | dict.fromkeys(
    ["speaker", "language"], np.empty(0, np.int32)
)
ROW_BYTES = sum(column.itemsize for column in NO_ROWS.values())
NO_VECTORS = np.empty((0, 0), np.float32)


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def _matrix(rows: int, width: int) -> Floats:
    """An uninitialised matrix.

    A large one is memory-mapped, or the allocator would keep it and break the cache's cap.
    """
    size = 4 * rows * width
    return np.ndarray((rows, width), np.float32, mmap(-1, size, access=ACCESS_COPY) if size > 1 << 18 else None)


def unpack_vectors(packed: bytes | None, embedded: Mask, width: int, after: Floats = NO_VECTORS) -> Floats:
    """Unit vectors from pgvector's wire format, following those of `after`; zeros for rows that are not `embedded`."""
    start, end = len(after), len(after) + len(embedded)
    room: Any = after.base  # the spare rows behind `after`, which no one else sees
    if room is None or len(room) < end:
        room = _matrix(end + end // 16 + SPARE_ROWS, width)
        room[:start] = after.reshape(start, width)
    vectors, rows = room[:end], start + np.flatnonzero(embedded)
    vectors[start:][~embedded] = 0
    halves = np.frombuffer(packed or b"", ">f2").reshape(-1, width + 2)[:, 2:]
    for at in range(0, len(rows), BLOCK):  # in blocks, since fresh memory costs more than the work
        block = halves[at : at + BLOCK].astype(np.float32)
        vectors[rows[at : at + BLOCK]] = block / np.maximum(np.sqrt(np.vecdot(block, block)), 1e-30)[:, None]
    return vectors


class Span(NamedTuple):
    """Some rows, their terms, and the words that they brought into the vocabulary."""

    rows: slice
    terms: slice
    words: slice


@dataclass(frozen=True)
class Head:
    """The first rows, and what was worked out for them. Arrays that only add a few rows share it."""

    span: Span
    derived: dict[Any, Any] = field(default_factory=dict)


class InvertedIndex(NamedTuple):
    starts: Ints  # for each term's number, where its entries start in `rows` and `counts`
    rows: Ints
    counts: Floats

    @classmethod
    def of(cls, arrays: "PassageArrays", span: Span) -> "InvertedIndex":
        rows = np.repeat(np.arange(span.rows.start, span.rows.stop), arrays.columns["length"][span.rows])
        pairs, counts = np.unique(arrays.terms[span.terms].astype(np.int64) << 32 | rows, return_counts=True)
        starts = np.cumsum(np.bincount((pairs >> 32) + 1, minlength=span.words.stop + 1))
        return cls(starts, pairs.astype(np.int32), counts.astype(np.float32))


@dataclass(frozen=True, eq=False)
class PassageArrays:
    width: int = 0  # of the vectors held; 0 where they stay in the database
    columns: dict[str, Any] = field(default_factory=NO_ROWS.copy)
    vectors: Floats = field(default_factory=NO_VECTORS.copy)
    terms: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # each row's, one after another
    vocabulary: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    languages: dict[str, int] = field(default_factory=dict)
    inherited: Head | None = None
    _of_the_tail: dict[Any, Any] = field(default_factory=dict, init=False)

    def updated(self, select: str, params: Any = None) -> Self:
        """New arrays with the passages that the query selects, in place of their earlier versions.

        Call it only once on the same arrays, since the new vectors are written into their spare rows.
        """
        vector = "halfvec_send(embedding)" if self.width else "NULL::bytea"
        [(speaker_names, language_names, texts, packed, *wire)] = sql.rows(
            READ.format(select=select, vector=vector), params, prepare=params is not None
        )
        if not speaker_names:
            return self
        new: dict[str, Any] = {
            name: np.frombuffer(values, f">{kind}")
            for (name, (_, kind)), values in zip(COLUMNS.items(), wire, strict=True)
        }
        old = self.keeping(~np.isin(self.columns["key"], new["key"].astype(np.int64))) if len(self) else self
        new["speaker"], speakers = _numbered(speaker_names, old.speakers)
        new["language"], languages = _numbered(language_names, old.languages)
        terms, vocabulary = _numbered(texts.split(" ") if texts else [], old.vocabulary)
        columns = {
            name: np.concatenate([column, new[name]], dtype=column.dtype) for name, column in old.columns.items()
        }
        vectors = unpack_vectors(packed, new["embedded"], self.width, old.vectors) if self.width else old.vectors
        terms, settled = np.concatenate([old.terms, terms]), old.head.span.rows.stop
        head = old.head if settled > ALWAYS_AFRESH and len(columns["key"]) - settled < settled // 16 else None
        return type(self)(self.width, columns, vectors, terms, vocabulary, speakers, languages, head)

    def valid(self, now: int) -> Mask:
        valid, columns = valid_mask(self.columns, now), self.columns
        ahead = np.flatnonzero((columns["occurred_at"] > now) & ~columns["is_message"] & ~columns["is_doc"])
        if len(ahead):
            ids = [UUID(bytes=id) for id in columns["id"][ahead].tolist()]
            valid[np.isin(columns["key"], [key for (key,) in sql.rows(WAITING, [ids])])] = False
        return valid

    def next_change(self, now: int) -> int:
        """When `valid` may next give another answer."""
        moments = (self.columns[name] for name in ("expires_at", "superseded_at", "occurred_at"))
        return min(int(column[column > now].min(initial=NEVER)) for column in moments)

    def keeping(self, mask: Mask) -> Self:
        """New arrays with only the masked rows. Words and names that only the other rows had are dropped too."""
        if mask.all():
            return self
        columns = {name: column[mask] for name, column in self.columns.items()}
        columns["speaker"], speakers = _pruned(columns["speaker"], self.speakers)
        columns["language"], languages = _pruned(columns["language"], self.languages)
        terms, vocabulary = _pruned(self.terms[np.repeat(mask, self.columns["length"])], self.vocabulary)
        vectors, kept = NO_VECTORS, len(columns["key"])
        if self.width:
            vectors = _matrix(kept + kept // 16 + SPARE_ROWS, self.width)[:kept]
            self.vectors.take(np.flatnonzero(mask), axis=0, out=vectors, mode="clip")
        head = self.inherited if mask[self.head.span.rows].all() else None  # as when a new reply gets its vector
        return type(self)(self.width, columns, vectors, terms, vocabulary, speakers, languages, head)

    def __len__(self) -> int:
        return len(self.columns["key"])

    @cached_property
    def checksum(self) -> tuple[int, int]:
        return len(self), int(np.bitwise_xor.reduce(self.columns["stamp"]))

    @cached_property
    def head(self) -> Head:
        sizes = len(self), len(self.terms), len(self.vocabulary)
        return self.inherited or Head(Span(*(slice(0, size) for size in sizes)))

    def derived(self, compute: Callable[[Self, Span], T]) -> list[T]:
        """Cached results of `compute` for the head and any later rows, so a write costs only its own rows' work."""
        if compute not in self.head.derived:
            self.head.derived[compute] = compute(self, self.head.span)
        if self.inherited and compute not in self._of_the_tail:
            sizes = len(self), len(self.terms), len(self.vocabulary)
            tail = Span(*(slice(head.stop, size) for head, size in zip(self.head.span, sizes, strict=True)))
            self._of_the_tail[compute] = compute(self, tail)
        return [self.head.derived[compute], *([self._of_the_tail[compute]] if self.inherited else [])]

    def postings(self, number: int) -> tuple[Ints, Floats]:
        """The rows that have the term, and how often each has it."""
        found = [
            (index.rows[at], index.counts[at])
            for index in self.derived(InvertedIndex.of)
            if number + 1 < len(index.starts) and (at := slice(*index.starts[number : number + 2].tolist()))
        ]
        return (
            found[0]
            if len(found) == 1
            else (np.concatenate([found[0][0], found[1][0]]), np.concatenate([found[0][1], found[1][1]]))
        )

    @cached_property
    def order(self) -> Ints:
        """The rows' indexes, in the order that their conversation or doc has them."""
        return np.lexsort(
            [self.columns["position"].astype(np.int64) << 32 | self.columns["chunk"], self.columns["group"]]
        )

    @cached_property
    def words(self) -> list[str]:
        """The vocabulary's words, indexed by their numbers."""
        return list(self.vocabulary)

    def terms_of(self, row: int) -> Ints:
        end = self.term_ends[row]
        return self.terms[end - self.columns["length"][row] : end]

    @cached_property
    def term_ends(self) -> Ints:
        return np.cumsum(self.columns["length"])

    @cached_property
    def nbytes(self) -> int:
        """An estimate of the memory that the arrays take, with room for what searches derive from them."""
        vectors: Any = self.vectors if self.vectors.base is None else self.vectors.base
        rows = len(self) * (2 * ROW_BYTES + 120)
        return vectors.nbytes + rows + 5 * self.terms.nbytes + 300 * len(self.vocabulary) + 4096


def _numbered(names: Sequence[str], known: dict[str, int]) -> tuple[Ints, dict[str, int]]:
    numbers = defaultdict(count(len(known)).__next__, known)
    numbered = np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))
    numbers.default_factory = None
    return numbered, numbers


def _pruned(numbered: Ints, known: dict[str, int]) -> tuple[Ints, dict[str, int]]:
    used = np.zeros(len(known), bool)
    used[numbered] = True
    if used.all():
        return numbered, known
    return (np.cumsum(used, dtype=np.int32) - 1)[numbered], dict(zip(compress(known, used.tolist()), count()))
