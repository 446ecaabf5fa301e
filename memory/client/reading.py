import builtins
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from memory.client.base import Bound, arguments, call, twin
from memory.errors import InvalidInput
from memory.inputs.base import parse
from memory.inputs.reading import ContextRequest, Listing, Search
from memory.inputs.records import Walk
from memory.services import context, links, records, search, values
from memory.types import Context, Hit, Hits, Id, Json, Kind, MemoryType, Mode, Page, Related, StoredRecord, Version

When = datetime | str | None


class Reading(Bound):
    @call
    def search(
        self,
        query: str,
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        all_users: bool = False,
        kinds: Sequence[Kind] | None = None,
        mode: Mode = "hybrid",
        alpha: float | None = None,
        filter: Json | None = None,
        memory_type: MemoryType | None = None,
        category: str | None = None,
        after: When = None,
        before: When = None,
        as_of: When = None,
        min_similarity: float | None = None,
        all_words: bool = False,
        diversity: float = 0,
        recency: float = 0,
        around: int = 0,
        max_tokens: int | None = None,
        limit: int = 10,
        offset: int = 0,
        explain: bool = False,
        refresh_ttl: bool | None = None,
    ) -> Hits[Hit]:
        """The best memories, messages and docs that these owners see. A blank query gives the newest."""
        return search.search(self._developer_id, parse(Search, arguments(locals())))

    @call
    def context(
        self,
        query: str = "",
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        max_tokens: int = 2000,
        filter: Json | None = None,
        after: When = None,
        before: When = None,
        as_of: When = None,
    ) -> Context:
        """Text for a prompt: the owners' blocks, and the facts, turns and passages that matter for the query."""
        return context.build(self._developer_id, parse(ContextRequest, arguments(locals())))

    @call
    def related(
        self, id: Id, *, depth: int = 1, relation: str | None = None, limit: int = 100
    ) -> builtins.list[Related]:
        """The memories that links lead to from this one, in either direction, nearest first."""
        return links.related(
            self._developer_id, id, parse(Walk, {"depth": depth, "relation": relation, "limit": limit})
        )

    @call
    def get(self, id: Id, *, refresh_ttl: bool | None = None) -> StoredRecord:
        """A memory, a message or a doc. Raises `NotFound`."""
        kind = records.kind_of(self._developer_id, id)
        return values.record(records.get(self._developer_id, kind, id, refresh_ttl))

    @call
    def history(self, id: Id) -> builtins.list[Version]:
        """Every version of a memory, oldest first."""
        return records.history(self._developer_id, id)

    @call
    def list(
        self,
        kind: Kind = "memory",
        *,
        user: Id | None = None,
        agent: Id | None = None,
        session: Id | None = None,
        all_users: bool = False,
        filter: Json | None = None,
        memory_type: MemoryType | None = None,
        category: str | None = None,
        after: When = None,
        before: When = None,
        as_of: When = None,
        limit: int = 100,
        offset: int = 0,
        cursor: str | None = None,
        sort_by: str = "created_at",
        direction: str | None = None,
    ) -> Page[Any]:
        """Memories and docs come newest first, and messages in the order they were said."""
        options = arguments(locals())
        if options.pop("kind") not in records.MODELS:
            raise InvalidInput(f"must be one of {', '.join(records.MODELS)}", field="kind")
        return records.listing(self._developer_id, kind, parse(Listing, options))

    asearch = twin(search)
    acontext = twin(context)
    arelated = twin(related)
    aget = twin(get)
    ahistory = twin(history)
    alist = twin(list)
