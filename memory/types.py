"""The frozen values that callers get back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from typing import Any, Generic, Literal, Protocol, TypeVar
from uuid import UUID

T = TypeVar("T")

Kind = Literal["memory", "message", "doc"]
SearchKind = Literal["memory", "message", "doc", "item"]
Mode = Literal["hybrid", "vector", "text"]
Role = Literal["user", "assistant", "system", "developer", "tool", "function"]
MemoryType = Literal["episodic", "semantic", "procedural", "entity", "relationship", "custom", "declarative"]
BlockScope = Literal["user", "agent", "shared"]
ToolType = Literal[
    "function", "integration", "system", "api_call", "computer_20241022", "text_editor_20241022", "bash_20241022"
]
TransitionType = Literal[
    "init", "init_branch", "step", "wait", "resume", "finish_branch", "finish", "error", "cancelled"
]
ImportFormat = Literal[
    "csv",
    "tsv",
    "xlsx",
    "json",
    "text",
    "markdown",
    "html",
    "pdf",
    "docx",
    "pptx",
    "odt",
    "rtf",
    "epub",
    "eml",
    "whatsapp",
    "zip",
    "export",
    "langgraph",
    "mem0",
    "kuralle",
]
StatementKind = Literal["limit", "instruction", "fact", "plan"]
# A statement's scores are stored in this order, so a new topic goes at the end.
Topic = Literal[
    "identity",
    "health",
    "food",
    "family",
    "pets",
    "home",
    "location",
    "work",
    "education",
    "money",
    "schedule",
    "travel",
    "transport",
    "fitness",
    "sports",
    "hobbies",
    "media",
    "style",
    "shopping",
    "tech",
    "beliefs",
]
BlockAction = Literal["append", "replace", "remove"]
Id = str | int | UUID


class Account(Protocol):
    """An instance of the host's user model."""

    @property
    def pk(self) -> Any: ...


UserId = Id | Account
Json = dict[str, Any]

DEFAULT_BLOCK_LIMIT = 10_000


class Unset(Enum):
    """The default of an argument for which `None` means something."""

    UNSET = "UNSET"

    def __repr__(self) -> str:
        return "UNSET"

    def __bool__(self) -> bool:
        return False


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
    kind: Literal["memory"]
    memory_type: str
    category: str
    key: str | None
    pinned: bool = False
    added_by: str | None = None  # the user who shared it with all of its agent's users
    version: int
    superseded_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class MessageRecord(StoredRecord):
    kind: Literal["message"]
    role: str
    name: str
    position: int
    external_id: str | None
    parts: list[Json] | None
    tool_calls: list[Json] | None
    tool_call_id: str


@dataclass(frozen=True, kw_only=True)
class DocRecord(StoredRecord):
    kind: Literal["doc"]
    title: str
    key: str | None


AnyRecord = MemoryRecord | MessageRecord | DocRecord  # `kind` tells them apart


@dataclass(frozen=True, kw_only=True)
class Hit(Record):
    """A search result. For a doc, `content` is its best passage; a long memory or message has that in `passage`."""

    score: float
    similarity: float | None
    position: int
    relevance: float = 0.0
    day: date | None = None  # of `occurred_at`, in the search's time zone
    passage: str | None = None
    memory_type: str | None = None
    category: str | None = None
    key: str | None = None
    pinned: bool = False
    added_by: str | None = None
    role: str | None = None
    name: str | None = None
    external_id: str | None = None
    title: str | None = None
    section: str | None = None  # the path of headings above a doc's passage
    explain: dict[str, float] | None = None
    around: list[MessageRecord] = field(default_factory=list)

    @property
    def object(self) -> Any:
        """The row, if this is the mirror of a registered model's. It is no field, so it never goes on the wire."""
        return vars(self).get("_object")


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
    """Best first. `degraded` says that the model gave no vector, or that the reranker failed."""

    def __init__(self, hits: Iterable[T] = (), degraded: bool = False) -> None:
        super().__init__(hits)
        self.degraded = degraded


class Page(list[T], Generic[T]):
    """Pass `next` as `cursor` for the following page; it is `None` on the last."""

    next: str | None = None


@dataclass(frozen=True, kw_only=True)
class Related:
    """A memory reached from `origin`, along a link that leads away from it if `outgoing`."""

    memory: MemoryRecord
    origin: str
    relation: str
    outgoing: bool
    depth: int


@dataclass(frozen=True, kw_only=True)
class BlockRecord:
    scope: BlockScope
    owner: str
    key: str
    content: str
    char_limit: int
    updated_at: datetime
    description: str = ""
    read_only: bool = False
    version: int = 1


@dataclass(frozen=True, kw_only=True)
class BlockRevision:
    version: int
    content: str
    changed_at: datetime
    via: str


@dataclass(frozen=True, kw_only=True)
class Statement:
    """A sentence in which a user says something lasting about themselves, in their own words."""

    id: str
    text: str
    kind: StatementKind
    topic: Topic | None  # an instruction has none
    day: date  # on which it was said
    message_id: str


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What is known of a person, by topic."""

    text: str
    tokens: int
    statements: list[Statement]
    facts: list[MemoryRecord]


@dataclass(frozen=True, kw_only=True)
class Context:
    text: str
    tokens: int
    items: list[Hit]
    blocks: list[BlockRecord]
    degraded: bool
    statements: list[Statement] = field(default_factory=list)
    id: str | None = None  # of its recall, if it was made for a chat


@dataclass(frozen=True, kw_only=True)
class RecallLine:
    kind: str  # of the record that it quotes
    id: str
    text: str | None  # as it was given, if that can still be known
    reason: str
    state: Literal["unchanged", "edited", "superseded", "expired", "withdrawn", "deleted"]


@dataclass(frozen=True, kw_only=True)
class RecallInfo:
    """What one turn of a chat was given from memory."""

    id: str
    user: str | None
    agent: str | None
    session: str
    message_id: str | None  # the user's turn
    created_at: datetime
    text: str  # without the lines that can no longer be known
    lines: list[RecallLine]
    earlier: list[str]  # the recalls that its prompt had already


@dataclass(frozen=True, kw_only=True)
class Withdrawn:
    """A sentence of a message, or a fact, that is taken out of all recall."""

    withdrawal: str  # the id by which it is undone, with all that was withdrawn with it
    kind: Literal["message", "memory"]
    id: str
    text: str
    role: str | None


@dataclass(frozen=True)
class StoredItem:
    namespace: tuple[str, ...]
    key: str
    value: Json
    created_at: datetime
    updated_at: datetime
    score: float | None


@dataclass(frozen=True)
class ChatItem:
    """A message as its provider wrote it."""

    item: Json
    python_class: str | None  # if it was given as an SDK's object


@dataclass(frozen=True, kw_only=True)
class ChatInfo:
    session: str
    title: str | None
    shared: bool
    created_at: datetime
    updated_at: datetime
