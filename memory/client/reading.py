import builtins
from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from memory.client.base import Client
from memory.contract import operations
from memory.contract.arguments import Direction, ListOptions, SortBy, When
from memory.contract.declarations import Group
from memory.contract.errors import InvalidInput, NotFound
from memory.contract.replies import as_record
from memory.db.executor import async_twin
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
    Profile,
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
        return self._call(operations.SEARCH, locals())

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
        """Text for a prompt: the owners' blocks, and the statements, facts, turns and passages that the query needs.

        The query may be the latest messages of the conversation. They are not repeated in the text.
        """
        return self._call(operations.CONTEXT, locals())

    def profile(
        self,
        *,
        user: UserId | Unset = UNSET,
        agent: Id | None = None,
        max_tokens: int = 200_000,
        timezone: str | tzinfo | None = None,
        as_of: When = None,
    ) -> Profile:
        """What is known of a person: the lasting things that they have said, and their saved facts, by topic."""
        return self._call(operations.PROFILE, locals())

    def related(
        self, id: Id, *, depth: int = 1, relation: str | None = None, limit: int = 100
    ) -> builtins.list[Related]:
        """The memories that links lead to from this one, in either direction, nearest first."""
        return self._call(operations.RELATED, locals())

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
        for each in [kind] if kind else operations.BY_KIND:  # an id does not show its kind
            no_vectors = {"include_embeddings": False} if each == "doc" else {}
            try:
                return as_record(
                    self._call(_of(each)["retrieve"], {"id": id, "refresh_ttl": refresh_ttl, **no_vectors})
                )
            except NotFound:
                if kind:
                    raise
        raise NotFound(f"there is no memory, message or doc {str(id)[:100]!r}")

    def history(self, id: Id, *, limit: int | None = None, cursor: str | None = None) -> Page[Version]:
        """The versions of a memory, oldest first: all of them, or a page."""
        return self._versions(operations.HISTORY, locals())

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
        options = dict(locals())
        page = self._call(_of(options.pop("kind"))["list"], options)
        page[:] = map(as_record, page)
        return page

    asearch = async_twin(search)
    acontext = async_twin(context)
    aprofile = async_twin(profile)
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


def _of(kind: str) -> Group:
    if kind not in operations.BY_KIND:
        raise InvalidInput(f"must be one of {', '.join(operations.BY_KIND)}", field="kind")
    return operations.BY_KIND[kind]
