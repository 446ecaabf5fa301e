"""Each developer's live search index, remembered for a few seconds."""

import time
from uuid import UUID

from memory.db import connections
from memory.models import SearchIndex

REREAD_SECONDS = 10
_live: dict[tuple[str, UUID], tuple[SearchIndex, float]] = {}


def live_index(developer_id: UUID, *, fresh: bool = False) -> SearchIndex | None:
    key = (connections.alias(), developer_id)
    index, read_at = _live.get(key, (None, 0.0))
    incomplete = index is None or (index.has_vectors and not index.width)
    if fresh or incomplete or read_at < time.monotonic() - REREAD_SECONDS:
        index = SearchIndex.objects.for_developer(developer_id).filter(state=SearchIndex.State.LIVE).first()
        if index:
            _live[key] = (index, time.monotonic())
    return index


def clear() -> None:
    _live.clear()
