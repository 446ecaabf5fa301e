"""What PyAgenity's store does with memories, beyond the calls of `MemoryStore`."""

from collections.abc import Sequence
from typing import Any

from memory.client.local.transport import LocalTransport, unit_of_work
from memory.contract.conf import settings
from memory.contract.inputs.base import Owners, parse
from memory.contract.inputs.reading import RecordQuery, Search
from memory.contract.inputs.records import MemoryChange, Walk
from memory.search.options import RankOptions
from memory.services import forget, links, records, search
from memory.types import Hit, Hits, Id, Json, MemoryRecord, Related


class LocalMemories(LocalTransport):
    @unit_of_work
    def find(self, id: Id, owners: Json, *, own_only: bool) -> MemoryRecord | None:
        return records.find_within(self.developer_id, id, parse(RecordQuery, owners), own_only)

    @unit_of_work
    def search(self, fields: Json, *, metric: str, newest_first: bool, include_unmatched: bool) -> Hits[Hit]:
        options = RankOptions(metric=metric, newest_first=newest_first, include_unmatched=include_unmatched)
        # PyAgenity's callers do not know our limit, so the query is cut rather than refused.
        if isinstance(fields["query"], str):
            fields = {**fields, "query": fields["query"][: settings().MAX_QUERY_CHARS]}
        return search.search(self.developer_id, parse(Search, {**fields, "kinds": ["memory"]}), options)

    @unit_of_work
    def related(self, ids: Sequence[str], within: Json, **walk: Any) -> dict[str, list[Related]]:
        """What each memory links to, never leaving what those owners and filters see."""
        readable = records.readable(self.developer_id, "memory", parse(RecordQuery, within))
        starts, request = readable.filter(public_id__in=ids).values_list("pk", "public_id"), parse(Walk, walk)
        return {id: links.walk({pk: id}, readable, request) for pk, id in starts}

    @unit_of_work
    def update(self, id: Id, *, merge_metadata: bool, **changes: Any) -> None:
        records.update(self.developer_id, "memory", id, parse(MemoryChange, changes), merge=merge_metadata)

    @unit_of_work
    def forget(self, **owners: Any) -> None:
        """Deletes these owners' memories, and nothing else of theirs."""
        forget.forget_memories(self.developer_id, parse(Owners, owners))
