"""Writes of messages, and the calls of a chat."""

import json
from collections.abc import Mapping
from dataclasses import is_dataclass
from itertools import chain, repeat
from typing import Annotated, Any, get_args
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from memory.contract import validation
from memory.contract.conf import settings, suggest
from memory.contract.errors import InvalidInput, LimitExceeded
from memory.contract.inputs import payloads, sdk_objects
from memory.contract.inputs.base import (
    DEFAULT_SESSION,
    TTL,
    Batch,
    Count,
    Identifier,
    Input,
    JsonObject,
    Label,
    Lifetime,
    Offset,
    Owners,
    Paging,
    Prose,
    UserIdentifier,
    parse,
)
from memory.contract.inputs.reading import QueryOptions, RecordChoice
from memory.contract.inputs.records import RecordFields, WaitOption
from memory.types import Json, Role

OWN_FIELDS = ("occurred_at", "metadata", "language", "ttl", "ttl_seconds", "external_id")
IN_PLACE_OF_CONTENT = ("parts", "tool_calls", "function_call", "refusal", "audio", "reasoning_content", "reasoning")


def exact_item(value: Any) -> Json:
    """A provider's item, checked against our limits and otherwise untouched."""
    try:
        item = sdk_objects.as_json(value)
    except RecursionError:
        raise LimitExceeded("is nested too deeply (MAX_JSON_DEPTH)") from None
    validation.json_object(item)
    return json.loads(json.dumps(item, default=validation.json_value))


Item = Annotated[Json, PlainValidator(exact_item, json_schema_input_type=Json)]


def own_fields(data: Json) -> Json:
    """Takes our own fields out of a message. If it has a type, its `metadata` belongs to its framework."""
    names = (name for name in OWN_FIELDS if name != "metadata" or not payloads.kind_of(data))
    return {name: data.pop(name) for name in list(names) if name in data}


class NewMessage(RecordFields):
    """Any other field is its provider's. It is kept, and the message comes back with it from a chat."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": True})

    role: Role = "user"
    name: Label | None = None
    content: Prose | None = Field(None, description="A string, or a list of typed parts.")
    parts: list[JsonObject] | None = None
    tool_calls: list[JsonObject] | None = None
    tool_call_id: Label | None = None
    external_id: Identifier | None = None
    payload: SkipJsonSchema[str | None] = None
    payload_class: SkipJsonSchema[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _as_its_provider_writes_it(cls, given: Any) -> Any:
        if isinstance(given, Input) or not (isinstance(given, Mapping | BaseModel) or is_dataclass(given)):
            return given
        data = dict(given) if isinstance(given, Mapping) else sdk_objects.as_json(given)
        if not isinstance(data, dict):
            return given
        ours = own_fields(data)
        if set(data) <= {"role", "name", "content", "parts"} and isinstance(data.get("content"), str):
            return data | ours
        item = exact_item(data)
        if not payloads.kind_of(item):
            if not isinstance(item.get("content"), str | list | None):
                raise InvalidInput("must be a string or a list of parts", field="content")
            if item.get("content") is None and not any(item.get(name) for name in IN_PLACE_OF_CONTENT):
                unknown = next((name for name in item if suggest(name, ["content"]) and name != "content"), None)
                raise InvalidInput(
                    "unknown field (did you mean 'content'?)" if unknown else "is required", field=unknown or "content"
                )
            ours |= {"role": item["role"]} if item.get("role", "user") not in get_args(Role) else {}
            item = {"role": "user", **item}
        return fields_of(item, None) | ours


def fields_of(item: Json, payload_class: str | None) -> Json:
    """What the columns of a message hold of a provider's item."""
    reading, message = payloads.read(item), payloads.unwrapped(item)
    lists = {"parts": message.get("content") or message.get("parts"), "tool_calls": message.get("tool_calls")}
    return {
        "role": reading.role,
        "name": reading.name[: settings().MAX_ID_CHARS],
        "content": reading.text,
        "tool_call_id": min(reading.answers, default="")[: settings().MAX_ID_CHARS],
        "payload": payloads.dumps(item),
        "payload_class": payload_class,
        **{
            name: value
            for name, value in lists.items()
            if value and isinstance(value, list) and all(isinstance(each, dict) for each in value)
        },
    }


class NewMessages(Owners, WaitOption):
    messages: Annotated[list[NewMessage], Batch]
    ttl: Lifetime | None = TTL


class ChatName(Owners):
    session: Identifier = Field(
        DEFAULT_SESSION, description="The name that you gave it. Each agent has its own default."
    )


class ChatWindow(ChatName):
    limit: Offset | None = Field(None, description="At most so many of the latest.")
    max_tokens: Count | None = Field(None, description="As many of the latest as fit.")
    exact: bool = Field(False, description="Take `limit` as it is, even if no provider would accept the result.")


class ChatPrompt(ChatName, RecordChoice, QueryOptions):
    max_tokens: Annotated[int, Field(ge=1, le=10_000_000)] = Field(8000, description="For the history and the recall.")
    recall_tokens: Annotated[int, Field(ge=0, le=200_000)] | None = Field(
        None, description="For one turn's recall. By default, a quarter of `max_tokens` and at most 2,000."
    )
    history: list[Item] | None = Field(
        None, description="A framework's own messages, in place of the stored ones. They are not cut."
    )


class ChatListing(Paging):
    user: UserIdentifier


class NewChatItems(ChatName, WaitOption):
    items: Annotated[list[Item], Batch]
    classes: list[Label | None] = Field([], description="For the Python client: the SDK's class of each item.")
    skip_known_ids: bool = Field(False, description="Leave out an item whose `id` the session has already.")
    pending: bool = Field(False, description="Keep them out of all recall until a later call confirms them.")
    confirms: Annotated[list[UUID], Batch] = Field([], description="The ids of pending messages that may be recalled.")
    branch: Annotated[list[Identifier], Batch] | None = Field(
        None,
        description="The ids of the latest items before these. What was stored after those is another branch of the "
        "conversation, and is no longer recalled.",
    )
    replaces_history: bool = Field(
        False,
        description="These are a compacted history, which starts with them. What was said before is still recalled.",
    )

    def as_messages(self) -> NewMessages:
        """The end of a long tool result is kept, but is not indexed."""
        messages = []
        for item, payload_class in zip(self.items, chain(self.classes, repeat(None)), strict=False):
            ours = {} if payload_class else own_fields(item := dict(item))
            fields = fields_of(item, payload_class) | (
                parse(NewMessage, {"content": "", **ours}).given("content") if ours else {}
            )
            fields["content"] = fields["content"][: settings().MAX_CONTENT_CHARS]
            fields["name"], fields["tool_call_id"] = map(
                validation.clean_text, (fields["name"], fields["tool_call_id"])
            )
            if not payload_class and item == {"role": fields["role"], "content": fields["content"]}:
                fields["payload"] = None  # the columns say it all
            if self.skip_known_ids and (id := payloads.unwrapped(item).get("id")):
                with validation.for_field("id"):
                    fields["external_id"] = validation.identifier(id)
            messages.append(NewMessage.model_construct(**fields))
        owners: Json = {"user": self.user, "agent": self.agent, "session": self.session}
        return NewMessages.model_construct(**owners, messages=messages, wait=self.wait)
