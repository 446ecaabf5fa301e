"""Writes of memories and docs, and changes to records."""

from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import (
    TTL,
    Batch,
    Content,
    Count,
    Identifier,
    Input,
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
from memory.contract.validation import has_time
from memory.types import Kind, MemoryType


class WaitOption(Input):
    wait: bool = Field(True, description="Embed before returning. Otherwise the background does it.")


class Dated(Input):
    occurred_at: Moment | None = None

    def event_time(self) -> dict[str, Any]:
        """The model's fields, if a time was given."""
        return {"occurred_at": self.occurred_at, "has_time": has_time(self.occurred_at)} if self.occurred_at else {}


class RecordFields(Dated):
    metadata: Metadata = Field(default_factory=dict)
    language: Language | None = None
    ttl: Lifetime | None = TTL

    def lifetime(self, kind: Kind) -> timedelta | None:
        return self.ttl if "ttl" in self.model_fields_set else settings().default_ttl(kind)


class NewRecord(Owners, RecordFields):
    @model_validator(mode="after")
    def _has_an_owner(self) -> Self:
        if not (self.user or self.agent or self.session):
            raise InvalidInput("name a user, an agent or a session", field="user")
        if not self.user:  # with `session=None`, a visitor's record would become the agent's knowledge
            self.refuse_none("session")
        return self


class NewMemory(NewRecord):
    content: Content
    memory_type: MemoryType = "episodic"
    category: Name = "general"
    key: Identifier | None = None
    id: Identifier | None = Field(None, description="Your own id. Writing it again replaces the memory.")
    supersedes: Identifier | None = None
    pinned: bool = Field(False, description="Then it is in every context.")
    shared: bool = Field(False, description="Add it to the agent's knowledge, in the user's name.")

    @model_validator(mode="after")
    def _only_adds(self) -> Self:
        if self.shared and (not (self.user and self.agent) or self.session):
            raise InvalidInput("needs a user and an agent, and no session", field="shared")
        for name in ("key", "id", "supersedes", "pinned"):
            if self.shared and getattr(self, name):
                raise InvalidInput("cannot be given for a shared fact, which replaces and outranks nothing", field=name)
        return self


class OneMemory(NewMemory, WaitOption):
    pass


class NewMemories(WaitOption):
    items: Annotated[list[NewMemory], Batch]


def _snippets(value: Any) -> list[str]:
    snippets = [value] if isinstance(value, str) else value
    if not isinstance(snippets, list | tuple) or not all(isinstance(snippet, str) for snippet in snippets):
        raise InvalidInput("must be a string or a list of strings")
    if not validation.document("\n\n".join(snippets)).strip():
        raise InvalidInput("must not be blank")
    return [validation.clean_text(snippet) for snippet in snippets]


Snippets = Annotated[list[str], PlainValidator(_snippets, json_schema_input_type=str | list[str])]


class NewDoc(NewRecord, WaitOption):
    title: Content
    content: Snippets
    key: Identifier | None = None


class Change(Dated, WaitOption):
    """Fields that are left out stay as they are. Owners never change."""

    metadata: Metadata = Field(default_factory=dict, description="Replaces the metadata.")
    occurred_at: Moment = Field(None)  # type: ignore[assignment]
    language: Language = ""
    ttl: Lifetime | None = TTL


class MemoryChange(Change):
    content: Content = ""
    memory_type: MemoryType = "episodic"
    category: Name = ""
    pinned: bool = False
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
