import builtins
from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from memory.arguments import Direction, ListOptions, SortBy, When
from memory.client.base import Client, async_twin
from memory.types import (
    UNSET,
    AnyRecord,
    Context,
    DocRecord,
    Hit,
    Hits,
    Id,
    Json,
    Kind,
    MemoryRecord,
    MemoryType,
    MessageRecord,
    Mode,
    Page,
    Related,
    Role,
    SearchKind,
    Unset,
    UserId,
    Version,
)


class ReadCalls(Client):
    def search(
        self,
        query: str,
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | None = None,
        all_users: bool = False,
        kinds: Sequence[SearchKind] | None = None,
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
        roles: Sequence[Role] | None = None,
        exclude_session: Id | None = None,
        min_relevance: float | None = None,
        timezone: str | tzinfo | None = None,
    ) -> Hits[Hit]:
        """The best memories, messages and docs that these owners see. A blank query gives the newest."""
        return self._transport.search(
            query=query,
            user=user,
            agent=agent,
            session=session,
            all_users=all_users,
            kinds=kinds,
            mode=mode,
            alpha=alpha,
            filter=filter,
            memory_type=memory_type,
            category=category,
            after=after,
            before=before,
            as_of=as_of,
            min_similarity=min_similarity,
            all_words=all_words,
            diversity=diversity,
            recency=recency,
            around=around,
            max_tokens=max_tokens,
            limit=limit,
            offset=offset,
            explain=explain,
            refresh_ttl=refresh_ttl,
            roles=roles,
            exclude_session=exclude_session,
            min_relevance=min_relevance,
            timezone=timezone,
        )

    def context(
        self,
        query: str | Sequence[Any] = "",
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        session: Id | None = None,
        max_tokens: int = 2000,
        filter: Json | None = None,
        after: When = None,
        before: When = None,
        as_of: When = None,
        kinds: Sequence[SearchKind] | None = None,
        roles: Sequence[Role] | None = None,
        exclude_session: Id | None = None,
        min_relevance: float | None = None,
        timezone: str | tzinfo | None = None,
    ) -> Context:
        """Text for a prompt: the owners' blocks, and the facts, turns and passages that matter for the query.

        The query may be the latest messages of the conversation. They are not repeated in the text.
        """
        return self._transport.context(
            query=query,
            user=user,
            agent=agent,
            session=session,
            max_tokens=max_tokens,
            filter=filter,
            after=after,
            before=before,
            as_of=as_of,
            kinds=kinds,
            roles=roles,
            exclude_session=exclude_session,
            min_relevance=min_relevance,
            timezone=timezone,
        )

    def related(
        self, id: Id, *, depth: int = 1, relation: str | None = None, limit: int = 100
    ) -> builtins.list[Related]:
        """The memories that links lead to from this one, in either direction, nearest first."""
        return self._transport.related(id, depth=depth, relation=relation, limit=limit)

    @overload
    def get(self, id: Id, *, kind: Literal["memory"], refresh_ttl: bool | None = None) -> MemoryRecord: ...
    @overload
    def get(self, id: Id, *, kind: Literal["message"], refresh_ttl: bool | None = None) -> MessageRecord: ...
    @overload
    def get(self, id: Id, *, kind: Literal["doc"], refresh_ttl: bool | None = None) -> DocRecord: ...
    @overload
    def get(self, id: Id, *, kind: Kind | None = None, refresh_ttl: bool | None = None) -> AnyRecord: ...
    def get(self, id: Id, *, kind: Kind | None = None, refresh_ttl: bool | None = None) -> AnyRecord:
        """A memory, a message or a doc; with `kind`, only one of that kind. Raises `NotFound`."""
        return self._transport.get(id, kind, refresh_ttl)

    def history(self, id: Id, *, limit: int | None = None, cursor: str | None = None) -> Page[Version]:
        """The versions of a memory, oldest first: all of them, or a page."""
        return self._transport.history(id, limit=limit, cursor=cursor)

    @overload
    def list(self, kind: Literal["memory"] = ..., **options: Unpack[ListOptions]) -> Page[MemoryRecord]: ...
    @overload
    def list(self, kind: Literal["message"], **options: Unpack[ListOptions]) -> Page[MessageRecord]: ...
    @overload
    def list(self, kind: Literal["doc"], **options: Unpack[ListOptions]) -> Page[DocRecord]: ...
    def list(
        self,
        kind: Kind = "memory",
        *,
        user: UserId | Unset = UNSET,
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
        sort_by: SortBy = "created_at",
        direction: Direction | None = None,
    ) -> Page[Any]:
        """Memories and docs come newest first, and messages in the order they were said."""
        return self._transport.list_records(
            kind,
            user=user,
            agent=agent,
            session=session,
            all_users=all_users,
            filter=filter,
            memory_type=memory_type,
            category=category,
            after=after,
            before=before,
            as_of=as_of,
            limit=limit,
            offset=offset,
            cursor=cursor,
            sort_by=sort_by,
            direction=direction,
        )

    asearch = async_twin(search)
    acontext = async_twin(context)
    arelated = async_twin(related)
    ahistory = async_twin(history)

    if TYPE_CHECKING:  # a decorator cannot pass overloads on

        @overload
        async def aget(self, id: Id, *, kind: Literal["memory"], refresh_ttl: bool | None = None) -> MemoryRecord: ...
        @overload
        async def aget(self, id: Id, *, kind: Literal["message"], refresh_ttl: bool | None = None) -> MessageRecord: ...
        @overload
        async def aget(self, id: Id, *, kind: Literal["doc"], refresh_ttl: bool | None = None) -> DocRecord: ...
        @overload
        async def aget(self, id: Id, *, kind: Kind | None = None, refresh_ttl: bool | None = None) -> AnyRecord: ...
        async def aget(self, id: Id, **options: Any) -> Any: ...

        @overload
        async def alist(self, kind: Literal["memory"] = ..., **options: Unpack[ListOptions]) -> Page[MemoryRecord]: ...
        @overload
        async def alist(self, kind: Literal["message"], **options: Unpack[ListOptions]) -> Page[MessageRecord]: ...
        @overload
        async def alist(self, kind: Literal["doc"], **options: Unpack[ListOptions]) -> Page[DocRecord]: ...
        async def alist(self, kind: Any = ..., **options: Any) -> Any: ...
    else:
        aget = async_twin(get)
        alist = async_twin(list)
