"""Writes of memories, messages and docs."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, PlainValidator, model_validator

from memory import validation
from memory.conf import settings
from memory.errors import InvalidInput
from memory.inputs.base import (
    TTL,
    Batch,
    Content,
    Count,
    Identifier,
    Input,
    JsonObject,
    Label,
    Language,
    Lifetime,
    Limit,
    Metadata,
    Moment,
    Name,
    Owners,
    Prose,
)
from memory.types import Kind, MemoryType, Role


class Waiting(Input):
    wait: bool = Field(True, description="Embed before returning. Otherwise the background does it.")


class RecordFields(Input):
    metadata: Metadata = Field(default_factory=dict)
    occurred_at: Moment | None = None
    language: Language | None = None
    ttl: Lifetime | None = TTL

    def lifetime(self, kind: Kind) -> timedelta | None:
        return self.ttl if "ttl" in self.model_fields_set else settings().default_ttl(kind)


class NewRecord(Owners, RecordFields):
    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if not (self.user or self.agent or self.session):
            raise InvalidInput("name a user, an agent or a session", field="user")
        return self


class NewMemory(NewRecord):
    content: Content
    memory_type: MemoryType = "episodic"
    category: Name = "general"
    key: Identifier | None = None
    id: Identifier | None = Field(None, description="Your own id. Writing it again replaces the memory.")
    supersedes: Identifier | None = None


class OneMemory(NewMemory, Waiting):
    pass


class NewMemories(Waiting):
    items: Annotated[list[NewMemory], Batch]


class NewMessage(RecordFields):
    role: Role = "user"
    name: Label | None = None
    content: Prose | None = Field(None, description="A string, or a list of typed parts.")
    parts: list[JsonObject] | None = None
    tool_calls: list[JsonObject] | None = None
    tool_call_id: Label | None = None
    external_id: Identifier | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_openai_writes_it(cls, data: Any) -> Any:
        if isinstance(data, BaseModel) and not isinstance(data, Input):
            data = data.model_dump(exclude_none=True)
        if not isinstance(data, Mapping):
            return data
        unused = ("refusal", "annotations", "audio", "function_call")
        data = {name: value for name, value in data.items() if value or name not in unused}
        if isinstance(parts := data.get("content"), list):
            texts = [part.get("text") for part in parts if isinstance(part, Mapping)]
            data |= {"parts": parts, "content": "\n".join(text for text in texts if isinstance(text, str))}
        return data

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.content is None and not (self.tool_calls or self.parts):
            raise InvalidInput("is required", field="content")
        return self


class NewMessages(Owners, Waiting):
    messages: Annotated[list[NewMessage], Batch]
    ttl: Lifetime | None = TTL


def _snippets(value: Any) -> list[str]:
    snippets = [value] if isinstance(value, str) else value
    if not isinstance(snippets, list | tuple) or not all(isinstance(snippet, str) for snippet in snippets):
        raise InvalidInput("must be a string or a list of strings")
    if not validation.document("\n\n".join(snippets)).strip():
        raise InvalidInput("must not be blank")
    return [validation.clean_text(snippet) for snippet in snippets]


Snippets = Annotated[list[str], PlainValidator(_snippets, json_schema_input_type=str | list[str])]


class NewDoc(NewRecord, Waiting):
    title: Content
    content: Snippets
    key: Identifier | None = None


class Change(Waiting):
    """Fields that are left out stay as they are. Owners never change."""

    metadata: Metadata = Field(default_factory=dict, description="Replaces the metadata.")
    occurred_at: Moment = Field(None)  # type: ignore[assignment]
    language: Language = ""
    ttl: Lifetime | None = TTL


class MemoryChange(Change):
    content: Content = ""
    memory_type: MemoryType = "episodic"
    category: Name = ""
    version: Count | None = Field(None, description="Refuse the change unless this is the current version.")


class MessageChange(Change):
    content: Prose = ""
    name: Label = ""


class DocChange(Change):
    title: Content = ""
    content: Snippets = []


class Restore(Input):
    version: Count


class LinkTo(Input):
    target: Identifier
    relation: Identifier = "related"


class Walk(Input):
    depth: Annotated[int, Field(ge=1, le=10)] = 1
    relation: Identifier | None = None
    limit: Limit = 100
