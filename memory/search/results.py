"""From the selected passages to their records. Every kind of search result is loaded here."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from memory.db import sql
from memory.models import MemoryVersion, versions
from memory.models.kinds import ITEM_AS_HIT, KINDS, RecordKind
from memory.models.visibility import Visibility
from memory.search.index.candidates import Candidates
from memory.search.ranking.features import similarity
from memory.search.ranking.ranked import Ranked
from memory.search.scope import SearchScope

# OFFSET 0 keeps the planner to two lookups by key, however few rows it thinks the tables have.
RECORDS = """
    SELECT p.passage_id, p.{model}_id, p.text, {fields}
    FROM (SELECT passage_id, {model}_id, position, heading, text, traits FROM memory_passage
          WHERE passage_id = ANY(%s) OFFSET 0) p,
    LATERAL (SELECT * FROM memory_{model} WHERE {model}_id = p.{model}_id OFFSET 0) r
"""
STATEMENTS = {
    kind: RECORDS.format(model=kind.model_name, fields=", ".join(kind.result_fields.values()))
    for kind in (*KINDS.values(), ITEM_AS_HIT)
}


@dataclass(frozen=True)
class SearchResult:
    kind: RecordKind
    pk: UUID
    passage: str  # the record's best
    fields: dict[str, Any]  # the kind's `result_fields`
    score: float
    similarity: float | None
    relevance: float
    explain: dict[str, float] | None


def load(ranked: Ranked, rows: list[int], explain: bool = False) -> dict[int, SearchResult]:
    """The results by row, in the order given. A record that was deleted since it was ranked is left out."""
    candidates = ranked.candidates
    cosines = similarity.of_rows(candidates, ranked.features.similarities, ranked.vector, rows)
    passage_ids = candidates.passage_ids(rows)
    kinds = [_kind(ranked.scope, candidates, row) for row in rows]
    by_kind = defaultdict(list)
    for kind, passage_id in zip(kinds, passage_ids, strict=True):
        by_kind[kind].append(passage_id)
    records = {
        record[0]: record[1:]
        for kind, ids in by_kind.items()
        for record in sql.rows(STATEMENTS[kind], [ids], prepare=True)
    }
    memories = [records[id][0] for id in by_kind[KINDS["memory"]] if id in records]
    texts_then = versions.texts_at(MemoryVersion, "memory", memories, ranked.scope.as_of)
    results = {}
    for row, kind, passage_id, cosine in zip(rows, kinds, passage_ids, cosines, strict=True):
        if passage_id in records:
            pk, passage, *values = records[passage_id]
            fields = dict(zip(kind.result_fields, values, strict=True))
            if pk in texts_then:
                fields |= {"content": (passage := texts_then[pk]), "passage": None}
            parts = {name: float(part[row]) for name, part in ranked.parts.items()} if explain else None
            score, relevance = float(ranked.scores[row]), float(ranked.relevance[row])
            results[row] = SearchResult(kind, pk, passage, fields, score, cosine, relevance, parts)
    return results


def _kind(scope: SearchScope, candidates: Candidates, row: int) -> RecordKind:
    if candidates["is_item"][row]:
        return ITEM_AS_HIT if isinstance(scope.visibility, Visibility) else KINDS["item"]
    return KINDS["message" if candidates["is_message"][row] else "doc" if candidates["is_doc"][row] else "memory"]
