"""What follows the commit of a write: its vectors and its judgement. If that fails, upkeep goes on from there."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, InterfaceError

from memory.contract.errors import EmbedderDown
from memory.db import connections
from memory.models import SearchIndex
from memory.services.indexing import embedding, judging

logger = logging.getLogger("memory")


def finish(alias: str, index: SearchIndex, records: Sequence[Any], rows: list[dict[str, Any]]) -> None:
    """`rows` has the passages that were inserted."""
    is_judged = records[0].kind in ("memory", "message")
    with connections.use_database(alias), _without_failing():
        # A first passage's vector is saved with its judgement, since every update writes the whole row again.
        firsts = {row["id"] for row in rows if is_judged and row["chunk"] == 0}
        unsaved = embedding.embed_now(index, _to_embed(index, rows), firsts)
        with _without_failing():
            judging.judge_now(index, records, unsaved)
        embedding.save(index, {id: unsaved[id] for id in embedding.still_waiting(unsaved)})


def finish_replies(alias: str, index: SearchIndex, records: Sequence[Any], rows: list[dict[str, Any]]) -> None:
    """The judgement comes first, since the chat's next message waits for it. It embeds what it needs."""
    with connections.use_database(alias), _without_failing():
        judging.judge_now(index, records, {})
        waiting = embedding.still_waiting([row["id"] for row in rows])
        embedding.embed_now(index, _to_embed(index, [row for row in rows if row["id"] in waiting]))


def _to_embed(index: SearchIndex, rows: list[dict[str, Any]]) -> list[embedding.PendingVector]:
    return [(row["id"], row["heading"] + row["text"]) for row in rows if index.has_vectors and "embedding" not in row]


@contextmanager
def _without_failing() -> Iterator[None]:
    """The write has committed, so it must not look failed."""
    try:
        yield
    except (DatabaseError, InterfaceError, EmbedderDown) as error:
        logger.warning("Vectors or statements will be saved later (%s)", type(error).__name__)
