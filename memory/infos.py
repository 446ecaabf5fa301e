"""The frozen values of users, agents, sessions and the platform's resources."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memory.types import Json


@dataclass(frozen=True, kw_only=True)
class Info:
    id: str
    metadata: Json
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class ProjectInfo(Info):
    name: str
    canonical_name: str


@dataclass(frozen=True, kw_only=True)
class UserInfo(Info):
    external_id: str
    name: str
    about: str
    project: str


@dataclass(frozen=True, kw_only=True)
class AgentInfo(UserInfo):
    canonical_name: str
    model: str
    instructions: list[str]
    default_settings: Json | None
    default_system_template: str


@dataclass(frozen=True, kw_only=True)
class SessionInfo(Info):
    external_id: str
    users: list[str]
    agents: list[str]
    shared: bool
    situation: str | None
    system_template: str | None
    render_templates: bool
    token_budget: int | None
    context_overflow: str | None
    auto_run_tools: bool
    forward_tool_calls: bool
    recall_options: Json


@dataclass(frozen=True, kw_only=True)
class ToolInfo:
    id: str
    name: str
    type: str
    description: str | None
    function: Json | None
    integration: Json | None
    system: Json | None
    api_call: Json | None
    computer_20241022: Json | None
    text_editor_20241022: Json | None
    bash_20241022: Json | None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class TaskInfo(Info):
    agent_id: str
    version: int
    name: str
    canonical_name: str
    description: str
    input_schema: Json | None
    inherit_tools: bool
    tools: list[ToolInfo]
    workflows: dict[str, list[Json]]


@dataclass(frozen=True, kw_only=True)
class ExecutionInfo(Info):
    task_id: str
    task_version: int
    status: str
    input: Json
    output: Any
    error: str | None
    transition_count: int


@dataclass(frozen=True, kw_only=True)
class TransitionInfo(Info):
    execution_id: str
    sequence: int
    type: str
    current: Json
    next: Json | None
    output: Any
    step_label: str | None


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    id: str
    name: str
    description: str
    mime_type: str | None
    size: int
    hash: str
    project: str
    user: str | None
    agent: str | None
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class SecretInfo(Info):
    name: str
    description: str | None
    value: str


@dataclass(frozen=True, kw_only=True)
class UsageInfo(Info):
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost: float
    estimated: bool
    custom_api_used: bool


@dataclass(frozen=True)
class MonthlyUsage:
    month: str
    records: int
    prompt_tokens: int
    completion_tokens: int
    cost: float


@dataclass(frozen=True, kw_only=True)
class RelationInfo:
    id: str
    head: str
    relation: str
    tail: str
    is_leaf: bool


@dataclass(frozen=True, kw_only=True)
class JobInfo:
    id: str
    user: str
    session: str
    state: str
    attempts: int
    facts: int
    error: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class KeyInfo:
    id: str
    name: str
    prefix: str
    user: str | None
    agents: list[str]
    read_only: bool
    manage_keys: bool
    share: bool
    rate_limit: int | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    revoked_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class NewKey(KeyInfo):
    secret: str = field(repr=False)  # only its hash is stored
