"""Lists, searches, and what to forget."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from memory.errors import InvalidInput
from memory.inputs.base import (
    Count,
    Identifier,
    Input,
    Limit,
    Metadata,
    Moment,
    Name,
    Offset,
    Owners,
    Paging,
    Query,
    Share,
)
from memory.types import Kind, MemoryType, Mode


class Narrowing(Input):
    filter: Metadata = Field(default_factory=dict)
    after: Moment | None = None
    before: Moment | None = None
    as_of: Moment | None = None


class Reading(Owners, Narrowing):
    all_users: bool = False
    memory_type: MemoryType | None = None
    category: Name | None = None


class Listing(Reading, Paging):
    pass


class Ranking(Narrowing):
    query: Query
    mode: Mode = "hybrid"
    alpha: Share | None = Field(None, description="The vector's weight against the keywords'.")
    min_similarity: Annotated[float, Field(ge=-1, le=1)] | None = None
    all_words: bool = False
    diversity: Share = 0
    recency: Annotated[float, Field(ge=0, le=100)] = 0
    limit: Limit = 10
    offset: Offset = 0
    explain: bool = False


class Search(Reading, Ranking):
    kinds: Annotated[list[Kind], Field(min_length=1)] | None = None
    max_tokens: Count | None = None
    around: Annotated[int, Field(ge=0, le=20)] = Field(0, description="Turns to bring on each side of a message.")
    refresh_ttl: bool | None = None


class Forget(Owners):
    filter: Metadata | None = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _narrows(self) -> Self:
        if self.filter == {}:  # one that code built and left empty
            raise InvalidInput("is empty; leave it out to forget all of the owner", field="filter")
        return self


class Fetch(Input):
    refresh_ttl: bool | None = None


class ContextRequest(Owners, Narrowing):
    query: Query = ""
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] = 2000


class McpOwners(Input):
    user: Identifier | None = None
    agent: Identifier | None = None

    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if not (self.user or self.agent):
            raise InvalidInput("name the user, the agent or both", field="user")
        return self
