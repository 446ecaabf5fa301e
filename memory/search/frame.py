"""A set of passages as arrays. A frame never changes, so threads share it without a lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import compress, count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from memory.db import sql
from memory.embedding.base import Vector
from memory.search.columns import COLUMNS, WIRE

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL counts microseconds from here
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
NEVER = np.iinfo(np.int64).max
BLOCK = 64
READ = """
    SELECT string_agg(packed, ''), array_agg(speaker), array_agg(language), string_agg(nullif(terms, ''), ' '),
           array_agg({extra})
    FROM ({select}) passages
"""
NO_ROWS = {name: np.empty(0, kind) for name, (_, kind) in COLUMNS.items()} | dict.fromkeys(
    ["speaker", "language"], np.empty(0, np.int32)
)
NO_VECTORS = np.empty((0, 0), np.float32)


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def unpack_vectors(packed: Sequence[bytes | None], width: int, after: Floats = NO_VECTORS) -> Floats:
    """Unit vectors from pgvector's wire format, following those of `after`; zeros where there is none."""
    start, end = len(after), len(after) + len(packed)
    room: Any = after.base  # the spare rows behind `after`, which no frame shows
    if room is None or len(room) < end:
        room = np.empty((end + end // 16, width), np.float32)
        room[:start] = after.reshape(start, width)
    vectors, blank = room[:end], bytes(4 * (width + 1))
    for at in range(0, len(packed), BLOCK):  # in blocks, since fresh memory costs more than the work
        joined = b"".join([vector or blank for vector in packed[at : at + BLOCK]])
        block = vectors[start + at : start + at + BLOCK]
        block[:] = np.frombuffer(joined, ">f4").reshape(-1, width + 1)[:, 1:]
        block /= np.maximum(np.sqrt(np.vecdot(block, block)), 1e-30)[:, None]
    return vectors


@dataclass(frozen=True, eq=False)
class Frame:
    width: int = 0  # of the vectors held; 0 where they stay in the database
    rows: dict[str, Any] = field(default_factory=NO_ROWS.copy)  # an array for each column
    vectors: Floats = field(default_factory=NO_VECTORS.copy)
    terms: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # each row's, one after another
    vocabulary: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    languages: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, select: str, query: Vector | None) -> tuple[Self, Floats | None]:
        """Without vectors, which take longest to send, but with each row's cosine to the query."""
        if query is None:
            return cls().updated(select), None
        frame, distances = cls()._with_rows(select, f"embedding <=> {sql.vector(query)}")
        return frame, 1 - np.array(distances, np.float32)

    def updated(self, select: str) -> Self:
        """With the passages that the query selects, in place of their earlier versions. Only once for a frame."""
        frame, packed = self._with_rows(select, "vector_send(embedding)" if self.width else "NULL::bytea")
        return replace(frame, vectors=unpack_vectors(packed, self.width, frame.vectors)) if self.width else frame

    def with_vectors(self, select: str, width: int) -> Self:
        """Less the rows that have changed since they were read."""
        if not width:
            return replace(self, width=0, vectors=NO_VECTORS)
        packed = dict(sql.rows(f"SELECT stamp, vector_send(embedding) FROM ({select}) passages"))
        frame = self.keeping(np.isin(self.rows["stamp"], list(packed)))
        vectors = unpack_vectors([packed[stamp] for stamp in frame.rows["stamp"].tolist()], width)
        return replace(frame, width=width, vectors=vectors)

    def live(self, now: int) -> Mask:
        return (self.rows["expires_at"] > now) & ~self.rows["superseded"]

    def keeping(self, mask: Mask) -> Self:
        """Words and names that only the other rows had go too."""
        if mask.all():
            return self
        rows = {name: column[mask] for name, column in self.rows.items()}
        rows["speaker"], speakers = _pruned(rows["speaker"], self.speakers)
        rows["language"], languages = _pruned(rows["language"], self.languages)
        terms, vocabulary = _pruned(self.terms[np.repeat(mask, self.rows["length"])], self.vocabulary)
        vectors = self.vectors.compress(mask, axis=0) if self.width else NO_VECTORS
        return type(self)(self.width, rows, vectors, terms, vocabulary, speakers, languages)

    def _with_rows(self, select: str, extra: str) -> tuple[Self, Sequence[Any]]:
        """Also the extra column of the rows that were added, whose vectors the frame still lacks."""
        [(packed, speaker_names, language_names, texts, extras)] = sql.rows(READ.format(select=select, extra=extra))
        if not packed:
            return self, ()
        wire = np.frombuffer(packed, WIRE)
        new = {name: wire[name] for name in COLUMNS}
        old = self.keeping(~np.isin(self.rows["key"], new["key"])) if len(self) else self
        new["speaker"], speakers = _numbered(speaker_names, old.speakers)
        new["language"], languages = _numbered(language_names, old.languages)
        terms, vocabulary = _numbered(texts.split(" ") if texts else [], old.vocabulary)
        rows = {name: np.concatenate([column, new[name]], dtype=column.dtype) for name, column in old.rows.items()}
        terms = np.concatenate([old.terms, terms])
        return type(self)(self.width, rows, old.vectors, terms, vocabulary, speakers, languages), extras

    def __len__(self) -> int:
        return len(self.rows["key"])

    @cached_property
    def checksum(self) -> tuple[int, int]:
        return len(self), int(np.bitwise_xor.reduce(self.rows["stamp"]))

    @cached_property
    def term_rows(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.rows["length"])

    @cached_property
    def nbytes(self) -> int:
        """With room for what a view derives from it."""
        rows = 2 * len(self) * WIRE.itemsize
        return self.vectors.nbytes * 17 // 16 + rows + 4 * self.terms.nbytes + 250 * len(self.vocabulary) + 4096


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
