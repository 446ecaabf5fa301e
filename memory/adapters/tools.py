"""The tools that a model can call, for MCP and for every framework. No tool lets the model name an owner."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

from pydantic import Field

from memory.client.adapting import async_twin, bound_user
from memory.client.store import MemoryStore
from memory.contract.errors import Forbidden, InvalidInput, MemoryStoreError, NotFound, Unavailable
from memory.contract.inputs.base import named_owners
from memory.text.markers import RECALLED_KEY, TOOLS
from memory.types import BlockAction, BlockScope, Id, Kind, MemoryRecord, Role, UserId

logger = logging.getLogger("memory")

NAMES = TOOLS
READING = ("search", "context", "profile", "view_blocks")
DESTRUCTIVE = ("delete", "withdraw", "edit_block")

BlockScopeArgument = Annotated[
    BlockScope, Field(description="`user` is about this user; `agent` is seen by all of the agent's users.")
]
Fact = Annotated[str, Field(description="One self-contained fact, such as 'Ana is allergic to peanuts'.")]
FactKey = Annotated[
    str | None,
    Field(description="For a fact that can change, such as 'home_city'. It replaces the last one with that key."),
]
MinRelevance = Annotated[float | None, Field(ge=0, le=1, description="Leave out what bears less on the query.")]
TimeZone = Annotated[str | None, Field(description="The user's, such as Europe/Lisbon. It decides what a day is.")]


@dataclass(frozen=True)
class MemoryTools:
    """The docstrings of its tools are what the model reads."""

    store: MemoryStore
    user: UserId | None
    agent: Id | None
    read_only: bool = False
    may_share: bool = False

    def remember(self, content: Fact, key: FactKey = None, category: str = "general") -> dict[str, Any]:
        """Store a lasting fact or preference. Storing the same thing twice is harmless."""
        return {"id": self.store.remember(content, key=key, category=category, **self._owners).id}

    def remember_or_share(
        self,
        content: Fact,
        key: FactKey = None,
        category: str = "general",
        share: Annotated[
            bool,
            Field(description="Only if the user asks that everyone know it. All of this agent's users then see it."),
        ] = False,
    ) -> dict[str, Any]:
        """Store a lasting fact or preference, for this user alone unless it is shared. A repeat is harmless."""
        return {"id": self.store.remember(content, key=key, category=category, shared=share, **self._owners).id}

    def search(
        self,
        query: Annotated[str, Field(description="A question or some keywords. Blank gives the newest.")],
        limit: Annotated[int, Field(ge=1, le=50)] = 8,
        kinds: list[Kind] | None = None,
        roles: Annotated[list[Role] | None, Field(description="Of messages, only what these speakers said.")] = None,
        min_relevance: MinRelevance = None,
        timezone: TimeZone = None,
    ) -> dict[str, Any]:
        """Find facts, earlier messages and passages of documents, best first."""
        options: dict[str, Any] = {"kinds": kinds, "roles": roles, "min_relevance": min_relevance, "timezone": timezone}
        shown = ("id", "kind", "content", "role", "name", "title", "section", "key", "added_by")
        results = [
            {name: getattr(hit, name) for name in shown if getattr(hit, name)}
            | {"date": str(hit.day), "relevance": round(hit.relevance, 2)}
            for hit in self.store.search(query, limit=limit, **options, **self._owners)
        ]
        return {RECALLED_KEY: True, "results": results} if results else {"results": []}

    def context(
        self,
        query: Annotated[str, Field(description="The question or task at hand.")],
        max_tokens: Annotated[int, Field(ge=1, le=20_000)] = 2000,
        min_relevance: MinRelevance = None,
        timezone: TimeZone = None,
    ) -> str:
        """The notes, facts and earlier messages that matter for a query, with any later changes, as one short text."""
        options: dict[str, Any] = {"max_tokens": max_tokens, "min_relevance": min_relevance, "timezone": timezone}
        return self.store.context(query, **options, **self._owners).text

    def profile(self, max_tokens: Annotated[int, Field(ge=1, le=20_000)] = 2000, timezone: TimeZone = None) -> str:
        """All that is known of the user, by topic, in their own words."""
        return self.store.profile(max_tokens=max_tokens, timezone=timezone, **self._of_the_user).text

    def update(self, id: str, content: str) -> dict[str, Any]:
        """Correct the text of a memory that `search` found. The old text stays in its history."""
        if self._require_own(id).added_by and self._user_id and not self.may_share:
            raise Forbidden("this connection cannot change what other users see")
        return {"id": self.store.update(id, content=content).id}

    def delete(self, id: str) -> dict[str, Any]:
        """Delete a memory that `search` found, for good. A message is withdrawn, so that it is never recalled."""
        try:
            self._require_own(id)
        except NotFound as error:
            with suppress(NotFound, InvalidInput):
                return self.withdraw([id])
            raise error
        self.store.delete(id)
        return {"deleted": id}

    def withdraw(
        self,
        ids: Annotated[list[str] | None, Field(description="Of messages or memories that `search` found.")] = None,
        about: Annotated[str | None, Field(description="Or a subject, such as 'my diagnosis'.")] = None,
    ) -> dict[str, Any]:
        """When the user asks you to forget something: never recall it again. The user can undo this."""
        return {"withdrawn": len(self.store.withdraw(ids or (), about=about, **self._of_the_user))}

    def view_blocks(self, key: str | None = None, scope: BlockScopeArgument = "user") -> dict[str, Any]:
        """Read the named notes that are kept always at hand: one by its key, or all of a scope."""
        owner = self._block_owner(scope)
        names = [key] if key else self.store.list_blocks(scope, owner)
        blocks = filter(None, (self.store.load_block(scope, owner, name) for name in names))
        shown = ("key", "content", "description", "char_limit", "read_only")
        return {RECALLED_KEY: True, "blocks": [{name: getattr(block, name) for name in shown} for block in blocks]}

    def edit_block(
        self,
        key: str,
        action: BlockAction,
        content: str = "",
        match: str = "",
        scope: BlockScopeArgument = "user",
    ) -> dict[str, Any]:
        """Edit a note. `append` adds `content` as a line, creating the note if need be; `replace` puts `content`
        in place of `match`, which must occur once; `remove` drops the lines that hold `match`."""
        if scope == "agent" and self._user_id:  # or what one user said could reach them all
            raise InvalidInput("this connection cannot change what other users see", field="scope")
        block = self.store.edit_block(scope, self._block_owner(scope), key, action, content=content, match=match)
        return {RECALLED_KEY: True, "content": block.content, "char_limit": block.char_limit}

    def call(self, name: str, /, **arguments: Any) -> Any:
        if self.read_only and name not in READING:
            raise Forbidden("this connection is read-only")
        return getattr(self, method_of(name, self.may_share))(**arguments)

    def answer(self, name: str, /, **arguments: Any) -> Any:
        """`call` for frameworks, where an error is the model's to read, and does not end the run."""
        try:
            return self.call(name, **arguments)
        except Unavailable as error:
            logger.warning("The tool %s failed: %s", name, error)
            return {"error": "memory is unavailable just now"}
        except MemoryStoreError as error:
            return {"error": str(error)}

    @property
    def _owners(self) -> dict[str, Any]:
        return named_owners(user=self.user, agent=self.agent)

    @property
    def _of_the_user(self) -> dict[str, Any]:
        if not self._user_id:
            raise InvalidInput("this connection has no user", field="user")
        return self._owners | {"user": self._user_id}

    @property
    def _user_id(self) -> Any:
        return bound_user(self.store) if self.user is None else self.user

    def _block_owner(self, scope: str) -> Any:
        if owner := self.agent if scope == "agent" else self._user_id:
            return owner
        raise InvalidInput("this connection has no such owner", field="scope")

    def _require_own(self, id: str) -> MemoryRecord:
        try:
            own = self.store.for_user(self._user_id) if self._user_id else self.store
            found = own.get(id, kind="memory", refresh_ttl=False)
        except NotFound:
            found = None
        if not (found and self._may_change(found)):
            raise NotFound(f"there is no memory {id!r} that can be changed from here")
        return found

    def _may_change(self, found: MemoryRecord) -> bool:
        if self._user_id:
            return self.agent is None or found.agent in (None, str(self.agent))
        return (found.user, found.agent, found.session) == (None, str(self.agent), None)


def chosen(tools: bool | Sequence[str], field: str = "tools") -> Sequence[str]:
    """The names of all tools, of none, or of those listed."""
    names = (NAMES if tools else ()) if isinstance(tools, bool) else tuple(tools)
    if unknown := [name for name in names if name not in NAMES]:
        raise InvalidInput(f"has {unknown}, but the tools are {', '.join(NAMES)}", field=field)
    return names


def required_user(store: MemoryStore, user: UserId | None, advice: str) -> UserId:
    """Without one, a turn or a tool would write what all of the agent's users read."""
    user = bound_user(store) if user is None else user
    if user is None or user == "":
        raise InvalidInput(advice, field="user")
    return user


def method_of(tool: str, may_share: bool) -> str:
    return "remember_or_share" if tool == "remember" and may_share else tool


def as_function(name: str, run: Callable[..., Any]) -> Callable[..., Any]:
    """`run`, sync or async, with that tool's name, description and signature, which frameworks read."""
    return wraps(getattr(_NOBODYS, name))(run)


_NOBODYS = MemoryTools(MemoryStore.__new__(MemoryStore), None, None)

aanswer = async_twin(MemoryTools.answer)
