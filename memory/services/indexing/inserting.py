"""The statement that stores passages."""

from datetime import timedelta
from typing import Any

from memory.db import sql
from memory.models import SearchIndex
from memory.models.kinds import KINDS

# What a passage takes from its record's row, where the model has it.
COPIED = (
    "developer_id",
    "user_id",
    "agent_id",
    "session_id",
    "occurred_at",
    "has_time",
    "expires_at",
    "superseded_at",
    "pinned",
    "namespace",
)
INSERT = """
    INSERT INTO memory_passage (passage_id, {source}_id, position, chunk, speaker, heading, text, language, terms,
                                traits, digest, embedding, scores, first_day, last_day, search_index_id, kind, retry_at,
                                {columns})
    SELECT new.*, %(index)s, %(kind)s,
           CASE WHEN new.embedding IS NULL THEN statement_timestamp() + %(delay)s::interval END, record.*
    FROM jsonb_to_recordset(%(rows)s) new (id uuid, source uuid, position int, chunk int, speaker text,
                                           heading text, text text, language text, terms text, traits int,
                                           digest bigint, embedding halfvec, scores bytea, first_day date,
                                           last_day date),
    LATERAL (SELECT {columns} FROM memory_{source} WHERE {source}_id = new.source OFFSET 0) record
"""


def insert(index: SearchIndex, model: Any, kind: str, rows: list[dict[str, Any]], delay: timedelta | None) -> None:
    """`delay` says when the background may embed them."""
    columns = ", ".join(column for column in COPIED if hasattr(model, column))
    statement = INSERT.format(source=KINDS[model.kind].model_name, columns=columns)
    sql.rows(statement, {"index": index.id, "kind": kind, "delay": delay, "rows": sql.json(rows)}, prepare=True)
