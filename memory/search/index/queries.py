"""What PostgreSQL works out for a search, mostly where a scope is too large to score whole in the process.

`passages` is the SQL of a queryset, with its values bound.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memory.db import sql
from memory.embedding.base import Vector
from memory.models.ranked_columns import SOURCE, hashed
from memory.search.index.arrays import Floats, unpack_vectors

SAMPLE = 256
PASSAGES_PER_HIT = 4
MAX_EF_SEARCH = 1000
MAX_KEYWORD_MATCHES = 5000
TERMS = "array_to_tsvector(string_to_array(terms, ' '))"  # as the GIN index has them
OPERATORS = {"euclidean": "<->", "dot_product": "<#>", "manhattan": "<+>"}


class Scored(NamedTuple):
    id: bytes
    key: int
    source: int
    cosine: float


KEYS = f"uuid_send(passage_id), {hashed('passage_id')}, {hashed(SOURCE)}"
SCORED = f"SELECT {KEYS}, 1 - (embedding <=> (TABLE query))"


def nearest_sql(passages: str, vector: Vector, limit: int, hnsw: bool) -> str:
    # The index serves only this shape: its own cast, the raw distance, ascending, with a limit.
    cast = f"::halfvec({len(vector)})" if hnsw else ""
    return f"""
        {_with_query(vector)} ({SCORED} FROM ({passages}) scope WHERE embedding IS NOT NULL
        ORDER BY embedding{cast} <=> (TABLE query){cast} LIMIT {limit})
    """


def scan_settings(limit: int) -> dict[str, str]:
    return {
        "hnsw.ef_search": str(min(limit, MAX_EF_SEARCH)),
        "hnsw.iterative_scan": "relaxed_order",
        # The planner cannot see how large the scope is, and would sort it.
        "enable_sort": "off",
        "jit": "off",
    }


def nearest(passages: str, vector: Vector, depth: int, hnsw: bool, also: Sequence[UUID] = ()) -> list[Scored]:
    """The `depth` nearest passages, or more if a few long records fill those places.

    The passages in `also` that have a vector are scored in the same round trip.
    """
    others, limit = f" UNION ALL {_scored_sql(also)}" if also else "", depth
    while True:
        statement = nearest_sql(passages, vector, limit, hnsw) + others
        found = list(map(Scored._make, sql.rows_with(scan_settings(limit), statement) if hnsw else sql.rows(statement)))
        is_short = len(found) < limit + len(also)
        if is_short and hnsw:
            hnsw = False  # even an iterative scan gives up; only an exact one can tell that there are no more
        elif is_short or len({each.source for each in found[:limit]}) * PASSAGES_PER_HIT >= depth:
            return found
        else:
            limit *= PASSAGES_PER_HIT


def scored(ids: list[UUID], vector: Vector) -> list[Scored]:
    return list(map(Scored._make, sql.rows(f"{_with_query(vector)} {_scored_sql(ids)}")))


def distances(passages: str, vector: Vector, metric: str) -> list[tuple[Scored, float]]:
    distance = f"embedding {OPERATORS[metric]} (TABLE query)"
    found = sql.rows(f"{_with_query(vector)} {SCORED}, {distance} FROM ({passages}) scope WHERE embedding IS NOT NULL")
    return [(Scored._make(row[:-1]), row[-1]) for row in found]


def vectors(ids: list[UUID], width: int) -> Floats:
    """These passages' vectors, in order, with zeros for a passage that has none."""
    found = dict(sql.rows(f"SELECT passage_id, halfvec_send(embedding) FROM ({by_id(ids)}) listed"))
    packed = [found.get(id) or b"" for id in ids]
    return unpack_vectors(b"".join(packed), np.array(list(map(bool, packed)), bool), width)


def with_terms(passages: str, terms: Iterable[str], limit: int) -> list[UUID]:
    """Finds passages through the GIN index. Each term brings a bounded number, so a rare one is never crowded out."""
    return [
        row[0]
        for row in sql.rows(
            f"""
            SELECT passage_id FROM (
                SELECT passage_id, 1 / sqrt(count(*) OVER (PARTITION BY term)) AS rarity
                FROM unnest(%(terms)s::text[]) term, LATERAL (
                    SELECT passage_id FROM ({passages.replace("%", "%%")}) scope
                    WHERE {TERMS} @@ quote_literal(term)::tsquery LIMIT {MAX_KEYWORD_MATCHES}
                ) found
            ) matches GROUP BY passage_id ORDER BY sum(rarity) DESC, passage_id DESC LIMIT {limit}
            """,
            {"terms": list(terms)},
        )
    ]


def sample(passages: str, limit: int) -> list[UUID]:
    return [row[0] for row in sql.rows(f"SELECT passage_id FROM ({passages}) scope LIMIT {limit}")]


def newest(passages: str, limit: int) -> list[UUID]:
    ordered = f"SELECT passage_id FROM ({passages}) scope ORDER BY occurred_at DESC, passage_id DESC LIMIT {limit}"
    return [row[0] for row in sql.rows(ordered)]


def by_id(ids: Iterable[UUID]) -> str:
    return f"SELECT * FROM memory_passage WHERE passage_id = ANY('{{{','.join(id.hex for id in ids)}}}'::uuid[])"


def texts(ids: Iterable[UUID]) -> list[tuple[UUID, str]]:
    return sql.rows(f"SELECT passage_id, heading || text FROM ({by_id(ids)}) listed")


def waiting(ids: Iterable[UUID]) -> list[tuple[Scored, str]]:
    """Those that the model has not failed on, with the texts to embed."""
    found = sql.rows(f"SELECT {KEYS}, 0, heading || text FROM ({by_id(ids)}) listed WHERE error = ''")
    return [(Scored._make(row[:-1]), row[-1]) for row in found]


def _scored_sql(ids: Iterable[UUID]) -> str:
    return f"{SCORED} FROM ({by_id(ids)}) listed WHERE embedding IS NOT NULL"


def _with_query(vector: Vector) -> str:
    return f"WITH query AS (SELECT {sql.vector(vector)})"
