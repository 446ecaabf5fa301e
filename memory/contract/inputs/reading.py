"""Lists, searches, and what to forget."""

from datetime import tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PlainValidator, TypeAdapter, model_validator

from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs import payloads, sdk_objects
from memory.contract.inputs.base import (
    Batch,
    Count,
    Identifier,
    Input,
    Label,
    Limit,
    Metadata,
    Moment,
    Name,
    Offset,
    OptionalUser,
    Owners,
    Paging,
    Query,
    Share,
    TimeZone,
    UserIdentifier,
    parse,
)
from memory.types import Json, MemoryType, Mode, Role, SearchKind

QUERY: TypeAdapter[str] = TypeAdapter(Query)


class RecordFilters(Input):
    filter: Metadata = Field(default_factory=dict)
    after: Moment | None = None
    before: Moment | None = None
    as_of: Moment | None = None


class RecordQuery(Owners, RecordFilters):
    all_users: bool = False
    memory_type: MemoryType | None = None
    category: Name | None = None


class Listing(RecordQuery, Paging):
    pass


class QueryOptions(RecordFilters):
    min_relevance: Share | None = None
    timezone: TimeZone | None = Field(None, description="Decides what a day is. By default, the server's.")

    @property
    def zone(self) -> tzinfo:
        from django.utils.timezone import get_current_timezone

        return self.timezone or get_current_timezone()


class RecordChoice(Input):
    kinds: Annotated[list[SearchKind], Field(min_length=1)] | None = Field(
        None, description="By default, all but items."
    )
    roles: Annotated[list[Role], Field(min_length=1)] | None = Field(
        None, description="Of messages, only these roles'."
    )
    exclude_session: Identifier | None = Field(None, description="Leave out this session's messages.")


class Ranking(QueryOptions):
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


class Search(RecordQuery, RecordChoice, Ranking):
    max_tokens: Count | None = None
    around: Annotated[int, Field(ge=0, le=20)] = Field(0, description="Turns to bring on each side of a message.")
    refresh_ttl: bool | None = None


class ContextSearch(Search):
    """The search behind a context."""

    visitor_session: Identifier | None = None


def _has_an_empty_part(wanted: Any, is_negated: bool = False) -> bool:
    """Whether a filter has an empty condition, as code may build from a list that turned out empty."""
    if not isinstance(wanted, dict):
        return False
    for name, operand in wanted.items():
        matches_all = name in ("$contains", "$in" if is_negated else "$nin") and operand in ([], "", {})
        parts = operand if name in ("$and", "$or") and isinstance(operand, list) else [operand]
        is_literal = name.startswith("$") and name not in ("$and", "$or", "$not")
        if matches_all or (
            not is_literal and any(_has_an_empty_part(part, is_negated != (name == "$not")) for part in parts)
        ):
            return True
    return not wanted


class Forget(Owners):
    filter: Metadata | None = None
    all_users: bool = Field(False, description="With an agent alone: also erase what its users have with it.")
    dry_run: bool = False

    @model_validator(mode="after")
    def _narrows(self) -> Self:
        self.refuse_none("agent", "session")
        if self.all_users and (self.user or self.session or not self.agent):
            raise InvalidInput("goes only with an agent, and no user or session", field="all_users")
        if self.filter is not None and _has_an_empty_part(self.filter):
            raise InvalidInput(
                "is empty, or has an empty part that would match everything; leave it out to forget all of the owner",
                field="filter",
            )
        return self


class ForgetDeveloper(Input):
    dry_run: bool = False


class Fetch(Input):
    refresh_ttl: bool | None = None


class DocFetch(Fetch):
    include_embeddings: bool = True


class Embed(Input):
    text: Query | Annotated[list[Query], Field(min_length=1, max_length=100)]
    embed_instruction: Query = ""


class QueryMessage(Input):
    """A message of any provider. Only its role and its text count."""

    model_config = ConfigDict(extra="ignore", json_schema_extra={"additionalProperties": True})

    role: Label = "user"
    content: Annotated[str, PlainValidator(str, json_schema_input_type=str | list[Json] | None)] = ""

    @model_validator(mode="before")
    @classmethod
    def _of_any_provider(cls, given: Any) -> Any:
        item = sdk_objects.as_json(given)
        if hasattr(item, "content"):  # such as a record of ours
            item = {"role": getattr(item, "role", "user"), "content": item.content}
        if not isinstance(item, dict):
            return item
        if not isinstance(item.get("content"), str | list | None):
            raise InvalidInput("must be a string or a list of parts", field="content")
        words, results = payloads.words_and_results(item)
        return {"role": payloads.read(item).role if words else "tool", "content": words or "\n".join(results)}


def _query_or_messages(value: Any) -> str | list[QueryMessage]:
    """Validates a text or a list of messages by hand, since a union's errors would name both forms."""
    if not isinstance(value, list | tuple):
        return QUERY.validate_python(value)
    return [parse(QueryMessage, message) for message in value[-settings().MAX_BATCH :]]


class ContextRequest(Owners, RecordChoice, QueryOptions):
    query: Annotated[
        str | list[QueryMessage], PlainValidator(_query_or_messages, json_schema_input_type=str | list[QueryMessage])
    ] = Field("", description="A question, or the latest messages of the conversation.")
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] = 2000
    visitor_session: Identifier | None = Field(
        None, description="With an agent alone: a session with no user, whose records count too."
    )
    for_session: Identifier | None = Field(None, description="Record the context as a recall of this chat.")
    only_new: bool = Field(False, description="With `for_session`: leave out of `text` what the chat was given before.")
    whole_profile: bool = Field(False, description="With an agent: use the profile that other agents have learnt too.")

    @model_validator(mode="after")
    def _has_its_owners(self) -> Self:
        if self.whole_profile and (self.filter or self.after or self.before or self.as_of or self.roles):
            raise InvalidInput("cannot be combined with a filter, a time or roles", field="whole_profile")
        if self.only_new and not self.for_session:
            raise InvalidInput("needs for_session", field="only_new")
        if self.visitor_session and (self.user or self.session or not self.agent):
            raise InvalidInput("goes only with an agent, and no user or session", field="visitor_session")
        return self


class ProfileRequest(Input):
    user: UserIdentifier
    agent: Identifier | None = Field(None, description="Leave out what the user told other agents.")
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] = Field(200_000, description="The oldest are left out first.")
    timezone: TimeZone | None = Field(None, description="Decides what a day is. By default, the server's.")
    as_of: Moment | None = None


class Withdrawals(Input):
    user: UserIdentifier


class Withdraw(Withdrawals):
    ids: Annotated[list[Identifier], Batch] = Field([], description="Of statements, messages or facts.")
    about: Query | None = Field(None, description="A subject, such as `my diagnosis`.")
    agent: Identifier | None = Field(None, description="Leave alone what the user told other agents.")
    dry_run: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if bool(self.ids) == bool(self.about and self.about.strip()):
            raise InvalidInput("give either ids or about", field="ids")
        return self


class RecallListing(Owners, Paging):
    sort_by: Literal["created_at"] = "created_at"


class McpOwners(Input):
    user: OptionalUser = None
    agent: Identifier | None = None
    share: bool = False

    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if self.share and not (self.user and self.agent):
            raise InvalidInput("needs a user and an agent", field="share")
        if not (self.user or self.agent):
            raise InvalidInput("name the user, the agent or both", field="user")
        return self
