"""Tools, tasks, executions, files, secrets and usage, in Julep's shape."""

import base64
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import (
    Batch,
    Identifier,
    Input,
    JsonObject,
    JsonValue,
    Label,
    Metadata,
    Name,
    Offset,
    OptionalUser,
    Prose,
    text,
)
from memory.contract.inputs.directory import CanonicalName, Directory
from memory.types import ToolType, TransitionType

# A step's kind, by the key that defines it. The first that a step has decides.
STEP_KINDS = {
    "if": "if_else",
    "over": "map_reduce",
    "tool": "tool_call",
    "workflow": "yield",
    **{key: key for key in ("prompt", "evaluate", "switch", "foreach", "parallel", "wait_for_input")},
    **{key: key for key in ("get", "set", "log", "return", "sleep", "error")},
}


def step_kind(step: dict[str, Any]) -> str:
    for key, kind in STEP_KINDS.items():
        if key in step:
            return kind
    raise InvalidInput(f"a step needs one of the keys {', '.join(STEP_KINDS)}")


def _step(value: Any) -> dict[str, Any]:
    step = validation.json_object(value)
    return step | {"kind_": step_kind(step)}


def _bytes(value: Any) -> bytes:
    if isinstance(value, str):
        validation.check_limit(len(value.rstrip("=")) * 3 // 4 - value.count("\n"), "MAX_FILE_BYTES", "bytes")
        try:
            value = base64.b64decode("".join(value.split()), validate=True)
        except ValueError:
            raise InvalidInput("is not base64") from None
    if not isinstance(value, bytes) or not value:
        raise InvalidInput("must be base64 text or bytes, and not empty")
    validation.check_limit(len(value), "MAX_FILE_BYTES", "bytes")
    return value


Steps = Annotated[list[Annotated[dict[str, Any], PlainValidator(_step, json_schema_input_type=dict)]], Batch]


class ToolFields(Input):
    """The spec goes under the key that `type` names."""

    name: Annotated[str, Field(pattern=r"^[^\W0-9]\w*$", max_length=40)]
    type: ToolType
    description: Prose | None = None
    function: JsonObject | None = None
    integration: JsonObject | None = None
    system: JsonObject | None = None
    api_call: JsonObject | None = None
    computer_20241022: JsonObject | None = None
    text_editor_20241022: JsonObject | None = None
    bash_20241022: JsonObject | None = None


class TaskFields(Input):
    """Any other key is a sub-workflow."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Identifier, Steps] = Field(init=False)

    name: Name
    main: Annotated[Steps, Field(min_length=1)]
    canonical_name: CanonicalName | None = None
    description: Prose = ""
    input_schema: JsonObject | None = None
    tools: Annotated[list[ToolFields], Batch] = []
    inherit_tools: bool = False
    metadata: Metadata = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        for name in self.model_extra or {}:
            if validation.identifier(name) in ("id", "agent_id", "version", "created_at", "updated_at"):
                raise InvalidInput("cannot be the name of a workflow", field=name)
        if len({tool.name for tool in self.tools}) < len(self.tools):
            raise InvalidInput("two of them have the same name", field="tools")
        return self


class ExecutionFields(Input):
    input: JsonObject
    metadata: Metadata = Field(default_factory=dict)
    output: Any = Field(None, description="Has no effect.")
    error: Any = Field(None, description="Has no effect.")
    transition_count: Any = Field(None, description="Has no effect.")


class StatusChange(Input):
    status: Literal["running", "cancelled"]
    input: JsonObject | None = None
    reason: Prose | None = None


class Cursor(Input):
    workflow: Name
    step: Offset
    scope_id: UUID = UUID(int=0)


class TransitionFields(Input):
    type: TransitionType
    current: Cursor
    next: Cursor | None = None
    output: JsonValue = None
    step_label: Label | None = None
    metadata: Metadata = Field(default_factory=dict)

    @model_validator(mode="after")
    def _cursors_agree(self) -> Self:
        now, then = self.current, self.next
        if self.type in ("init", "init_branch") and (not then or now.step or then.step):
            raise InvalidInput(f"{self.type} needs it, with both steps at 0", field="next")
        if self.type in ("step", "resume") and (not then or (then.scope_id == now.scope_id and then.step <= now.step)):
            raise InvalidInput(f"{self.type} needs it, at a later step or in another scope", field="next")
        if self.type in ("wait", "finish", "finish_branch") and then:
            raise InvalidInput(f"must be null for {self.type}", field="next")
        return self


class TransitionQuery(Directory):
    scope_id: UUID | None = None


class FileFields(Input):
    name: Name
    content: Annotated[bytes, PlainValidator(_bytes, json_schema_input_type=str)] = Field(description="In base64.")
    description: Prose = ""
    mime_type: Label | None = None
    project: CanonicalName | None = None
    user: OptionalUser = None
    agent: Identifier | None = None


class FileQuery(Directory):
    user: OptionalUser = None
    agent: Identifier | None = None


class SecretFields(Input):
    name: CanonicalName
    value: Annotated[str, text(validation.exact_content)] = Field(repr=False)
    description: Prose | None = None
    metadata: Metadata = Field(default_factory=dict)


class UsageFields(Input):
    model: Name
    prompt_tokens: Offset = 0
    completion_tokens: Offset = 0
    cost: Annotated[float, Field(ge=0, le=1e9)] = 0
    estimated: bool = False
    custom_api_used: bool = False
    metadata: Metadata = Field(default_factory=dict)


class RelationFields(Input):
    head: Identifier
    relation: Identifier
    tail: Identifier


class ProjectFields(Input):
    name: Name
    canonical_name: CanonicalName | None = None
    metadata: Metadata = Field(default_factory=dict)
