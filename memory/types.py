"""The frozen values that callers get back."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import Any, Generic, Literal, TypeVar
from uuid import UUID

T = TypeVar("T")

Kind = Literal["memory", "message", "doc"]
Mode = Literal["hybrid", "vector", "text"]
Role = Literal["user", "assistant", "system", "developer", "tool", "function"]
MemoryType = Literal["episodic", "semantic", "procedural", "entity", "relationship", "custom", "declarative"]
Id = str | int | UUID
Json = dict[str, Any]


class Unset(Enum):
    """The default of an argument for which `None` means something."""

    UNSET = "UNSET"

    def __repr__(self) -> str:
        return "UNSET"


UNSET = Unset.UNSET


@dataclass(frozen=True, kw_only=True)
class Record:
    kind: str
    id: str
    content: str
    metadata: Json
    user: str | None
    agent: str | None
    session: str | None
    occurred_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class StoredRecord(Record):
    language: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class MemoryRecord(StoredRecord):
    memory_type: str
    category: str
    key: str | None
    version: int
    superseded_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class MessageRecord(StoredRecord):
    role: str
    name: str
    position: int
    external_id: str | None
    parts: list[Json] | None
    tool_calls: list[Json] | None
    tool_call_id: str


@dataclass(frozen=True, kw_only=True)
class DocRecord(StoredRecord):
    title: str
    key: str | None


@dataclass(frozen=True, kw_only=True)
class Hit(Record):
    """A search result. For a doc, `content` is its best passage."""

    score: float
    similarity: float | None
    position: int
    memory_type: str | None = None
    category: str | None = None
    key: str | None = None
    role: str | None = None
    name: str | None = None
    external_id: str | None = None
    title: str | None = None
    explain: dict[str, float] | None = None
    around: list[MessageRecord] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Version:
    version: int
    content: str
    memory_type: str
    category: str
    metadata: Json
    occurred_at: datetime
    changed_at: datetime
    via: str


class Hits(list[T], Generic[T]):
    """Best first. `degraded` says that the model gave no vector, so that only keywords were used."""

    degraded = False


class Page(list[T], Generic[T]):
    """Pass `next` as `cursor` for the following page; it is `None` on the last."""

    next: str | None = None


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
