"""What the REST API sends where that is not simply a value of `memory.types`."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar, get_args, get_origin
from urllib.parse import parse_qs, urlsplit

from memory.types import ChatItem, DocRecord, Hit, Hits, Json, Page

T = TypeVar("T")


class Envelope:
    """The JSON object around a result. A service returns the result, and a Python caller gets the result."""

    @classmethod
    def around(cls: Any, result: Any, *members: Any) -> Any:
        """`members` are the type's arguments, as in `Items[Related]`."""
        return cls(result)

    def result(self) -> Any:
        [only] = vars(self).values()
        return only


def wrapped(shape: Any, result: Any) -> Any:
    kind = get_origin(shape) or shape
    return kind.around(result, *get_args(shape)) if isinstance(kind, type) and issubclass(kind, Envelope) else result


def unwrapped(reply: Any) -> Any:
    return reply.result() if isinstance(reply, Envelope) else reply


@dataclass
class Items(Envelope, Generic[T]):
    items: list[T]


@dataclass
class Paged(Envelope, Generic[T]):
    items: list[T]
    next: str | None  # the view puts the following page's URL in place of the cursor

    @classmethod
    def around(cls, result: Any, *members: Any) -> Any:
        return cls([wrapped(members[0], each) for each in result], getattr(result, "next", None))

    def result(self) -> Page[Any]:
        page = Page(map(unwrapped, self.items))
        page.next = self.next and parse_qs(urlsplit(self.next).query)["cursor"][0]
        return page


@dataclass
class Found(Envelope):
    items: list[Hit]
    degraded: bool

    @classmethod
    def around(cls, result: Hits[Hit], *members: Any) -> Any:
        return cls(result, result.degraded)

    def result(self) -> Hits[Hit]:
        return Hits(self.items, self.degraded)


@dataclass
class ChatItems(Envelope):
    items: list[Json]
    classes: list[str | None]  # for the Python client

    @classmethod
    def around(cls, result: list[ChatItem], *members: Any) -> Any:
        return cls([each.item for each in result], [each.python_class for each in result])

    def result(self) -> list[ChatItem]:
        return list(map(ChatItem, self.items, self.classes))


@dataclass
class Forgotten(Envelope):
    deleted: dict[str, int]


@dataclass
class Merged(Envelope):
    moved: dict[str, int]


@dataclass
class Cleared(Envelope):
    deleted: int


@dataclass
class Vectors(Envelope):
    vectors: list[list[float]]


@dataclass
class FileReply(Envelope):
    text: str


@dataclass
class Deleted:
    id: str
    deleted_at: datetime
    jobs: list[str]

    @classmethod
    def now(cls, id: Any) -> "Deleted":
        return cls(str(id), datetime.now(UTC), [])


@dataclass
class DocInfo:
    """A doc, with the fields that Julep's SDK reads too."""

    kind: str
    id: str
    title: str
    content: list[str]
    metadata: Json
    language: str
    own_language: str  # empty if it takes the store's
    modality: str
    embeddings: list[list[float]] | None
    embedding_model: str | None
    embedding_dimensions: int | None
    key: str | None
    user: str | None
    agent: str | None
    session: str | None
    occurred_at: datetime
    expires_at: datetime | None
    created_at: datetime
    updated_at: datetime


def as_record(value: Any) -> Any:
    """A Python caller gets a doc as one text."""
    if not isinstance(value, DocInfo):
        return value
    same: Any = {each.name: getattr(value, each.name) for each in fields(DocRecord)}
    return DocRecord(**same | {"content": "\n\n".join(value.content), "language": value.own_language})
