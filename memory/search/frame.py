"""A set of passages as arrays. A frame never changes, so threads share it without a lock."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from memory.db import sql

Floats = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL counts microseconds from here
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
NEVER = np.iinfo(np.int64).max
BLOCK = 64
SOURCE = "coalesce(memory_id, entry_id, doc_id, item_id)"


def hashed(column: str) -> str:
    """SQL for the 64-bit handle by which arrays know an id."""
    return f"uuid_hash_extended({column}, 0)"


# Sent as one binary record a row, which NumPy reads in a single step.
COLUMNS = {
    "id": ("passage_id", "V16"),
    "key": (hashed("passage_id"), "i8"),
    "source": (hashed(SOURCE), "i8"),
    "group": (hashed(f"CASE WHEN entry_id IS NULL THEN {SOURCE} ELSE session_id END"), "i8"),
    "position": ("position", "i4"),
    "chunk": ("chunk", "i4"),
    "is_message": ("entry_id IS NOT NULL", "?"),
    "is_doc": ("doc_id IS NOT NULL", "?"),
    "asks": ("strpos(right(text, 120), '?') > 0", "?"),
    "superseded": ("superseded_at IS NOT NULL", "?"),
    "embedded": ("embedding IS NOT NULL", "?"),
    "occurred_at": ("occurred_at", "i8"),
    "expires_at": ("coalesce(expires_at, 'infinity')", "i8"),
    "stamp": ("stamp", "i8"),
    "stamped_at": ("stamped_at", "i8"),
}
PACKED = f"record_send(ROW({', '.join(expression for expression, _ in COLUMNS.values())}))"
WIRE = np.dtype(
    [("count", "V4")]
    + [part for name, (_, kind) in COLUMNS.items() for part in ((f"{name} header", "V8"), (name, f">{kind}"))]
)
ROW = np.dtype([(name, kind) for name, (_, kind) in COLUMNS.items()] + [("speaker", "i4"), ("length", "i4")])


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def unpack_vectors(packed: Sequence[bytes | None], width: int, after: Floats | None = None) -> Floats:
    """Unit vectors from pgvector's wire format, following those of `after`; zeros where there is none."""
    start = 0 if after is None else len(after)
    vectors = np.empty((start + len(packed), width), np.float32)
    if start:
        vectors[:start] = after
    blank = bytes(4 * (width + 1))
    for at in range(0, len(packed) if width else 0, BLOCK):  # in blocks, since fresh memory costs more than the work
        joined = b"".join([vector or blank for vector in packed[at : at + BLOCK]])
        block = vectors[start + at : start + at + BLOCK]
        block[:] = np.frombuffer(joined, ">f4").reshape(-1, width + 1)[:, 1:]
        block /= np.maximum(np.sqrt(np.vecdot(block, block)), 1e-30)[:, None]
    return vectors


@dataclass(frozen=True, eq=False)
class Frame:
    width: int  # of the vectors held; 0 where they stay in the database
    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, ROW))
    vectors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    terms: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # each row's, one after another
    vocabulary: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    languages: frozenset[str] = frozenset()

    def updated(self, select: str) -> Self:
        """With the passages that the query selects added, in place of their earlier versions."""
        vector = "vector_send(embedding)" if self.width else "NULL::bytea"
        fetched = sql.rows(f"SELECT {PACKED}, speaker, language, terms, {vector} FROM ({select}) passages")
        if not fetched:
            return self
        packed, speaker_names, languages, texts, vectors = zip(*fetched, strict=True)
        wire = np.frombuffer(b"".join(packed), WIRE)
        rows = np.empty(len(wire), ROW)
        for name in COLUMNS:
            rows[name] = wire[name]
        rows["length"] = [text.count(" ") + 1 if text else 0 for text in texts]
        rows["speaker"], speakers = _numbered(speaker_names, self.speakers)
        terms, vocabulary = _numbered(" ".join(filter(None, texts)).split(" ") if any(texts) else [], self.vocabulary)
        old = self.keeping(~np.isin(self.rows["key"], rows["key"]))
        unpacked = unpack_vectors(vectors, self.width, old.vectors)
        rows, terms = np.concatenate([old.rows, rows]), np.concatenate([old.terms, terms])
        return type(self)(self.width, rows, unpacked, terms, vocabulary, speakers, self.languages.union(languages))

    def keeping(self, mask: Mask) -> Self:
        if mask.all():
            return self
        terms = self.terms[np.repeat(mask, self.rows["length"])]
        return type(self)(
            self.width,
            self.rows[mask],
            self.vectors[mask],
            terms,
            self.vocabulary,
            self.speakers,
            self.languages,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def checksum(self) -> tuple[int, int]:
        return len(self), int(np.bitwise_xor.reduce(self.rows["stamp"]))

    @cached_property
    def term_rows(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.rows["length"])

    @cached_property
    def nbytes(self) -> int:
        """With room for what a view derives from it."""
        return self.vectors.nbytes + 2 * self.rows.nbytes + 4 * self.terms.nbytes + 250 * len(self.vocabulary) + 4096


def _numbered(names: Iterable[str], known: dict[str, int]) -> tuple[Ints, dict[str, int]]:
    numbers = defaultdict(count(len(known)).__next__, known)
    return np.fromiter(map(numbers.__getitem__, names), np.int32), dict(numbers)
