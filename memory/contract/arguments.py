"""The keyword arguments of the calls that take `**options`, for type checkers. A test holds them to `inputs`."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal, TypedDict
from uuid import UUID

from memory.types import Id, ImportFormat, Json, MemoryType, Mode, Role, SearchKind, ToolType, TransitionType, UserId

When = datetime | str | None
SortBy = Literal["created_at", "updated_at"]
Direction = Literal["asc", "desc"]


class FilterOptions(TypedDict, total=False):
    filter: Json | None
    after: When
    before: When
    as_of: When


class PagingOptions(TypedDict, total=False):
    limit: int
    offset: int
    cursor: str | None
    sort_by: SortBy
    direction: Direction | None


class ListOptions(FilterOptions, PagingOptions, total=False):
    user: UserId
    agent: Id | None
    session: Id | None
    all_users: bool
    memory_type: MemoryType | None
    category: str | None


class RankingOptions(FilterOptions, total=False):
    mode: Mode
    alpha: float | None
    min_similarity: float | None
    min_relevance: float | None
    timezone: str | tzinfo | None
    all_words: bool
    diversity: float
    recency: float
    limit: int
    offset: int
    explain: bool


class ChatContextOptions(FilterOptions, total=False):
    kinds: Sequence[SearchKind] | None
    roles: Sequence[Role] | None
    min_relevance: float | None
    timezone: str | tzinfo | None


class RecordChanges(TypedDict, total=False):
    """The fields of memories, messages and docs together, since an id does not show its kind."""

    content: str | Sequence[str]
    metadata: Json | None
    occurred_at: datetime | str
    language: str
    ttl: timedelta | float | None
    wait: bool
    memory_type: MemoryType
    category: str
    pinned: bool
    version: int | None
    name: str
    title: str


class ImportOptions(TypedDict, total=False):
    user: UserId
    agent: Id | None
    format: ImportFormat | None
    columns: Mapping[str, str]
    date_order: Literal["dmy", "mdy"] | None
    encoding: str | None
    table: str | None
    skip_bad: bool
    replace: bool
    add: bool
    remove_missing: bool
    dry_run: bool


class CollectionQuery(PagingOptions, total=False):
    """The list options of all the collections together."""

    external_id: Id | None
    filter: Json | None
    user: UserId
    agent: Id | None
    state: Literal["queued", "running", "done", "failed"] | None
    scope_id: UUID | str | None


class WithMetadata(TypedDict, total=False):
    metadata: Json | None


class UserArguments(WithMetadata, total=False):
    external_id: Id | None
    name: str
    about: str
    project: str | None


class AgentArguments(UserArguments, total=False):
    canonical_name: str | None
    model: str
    instructions: str | Sequence[str]
    default_settings: Json | None
    default_system_template: str


class SessionArguments(WithMetadata, total=False):
    external_id: Id | None
    user: UserId | None
    users: Sequence[UserId] | None
    agent: Id | None
    agents: Sequence[Id] | None
    situation: str | None
    system_template: str | None
    render_templates: bool
    token_budget: int | None
    context_overflow: Literal["truncate", "adaptive"] | None
    auto_run_tools: bool
    forward_tool_calls: bool
    recall_options: Json | None


class ProjectArguments(WithMetadata, total=False):
    name: str
    canonical_name: str | None


class FileArguments(TypedDict, total=False):
    name: str
    content: bytes | str
    description: str
    mime_type: str | None
    project: str | None
    user: UserId
    agent: Id | None


class SecretArguments(WithMetadata, total=False):
    name: str
    value: str
    description: str | None


class UsageArguments(WithMetadata, total=False):
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost: float
    estimated: bool
    custom_api_used: bool


class ToolArguments(TypedDict, total=False):
    name: str
    type: ToolType
    description: str | None
    function: Json | None
    integration: Json | None
    system: Json | None
    api_call: Json | None
    computer_20241022: Json | None
    text_editor_20241022: Json | None
    bash_20241022: Json | None


class ExecutionArguments(WithMetadata, total=False):
    input: Json
    output: Any
    error: Any
    transition_count: Any


class StatusArguments(TypedDict, total=False):
    status: Literal["running", "cancelled"]
    input: Json | None
    reason: str | None


class TransitionArguments(WithMetadata, total=False):
    type: TransitionType
    current: Json
    next: Json | None
    output: Any
    step_label: str | None


class RelationArguments(TypedDict, total=False):
    head: Id
    relation: Id
    tail: Id
