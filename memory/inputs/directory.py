"""Users, agents, sessions and projects, in Julep's shape plus `external_id`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memory import validation
from memory.inputs.base import (
    Batch,
    Count,
    Identifier,
    Input,
    JsonObject,
    Label,
    Metadata,
    Name,
    Paging,
    Prose,
)

CanonicalName = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_]*$"), AfterValidator(validation.label)]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Directory(Paging):
    external_id: Identifier | None = None
    filter: Metadata = Field(default_factory=dict)


class SessionDirectory(Directory):
    user: Identifier | None = None
    agent: Identifier | None = None


class OwnerFields(Input):
    external_id: Identifier | None = Field(None, description="Your own name for it. Defaults to the id.")
    metadata: Metadata = Field(default_factory=dict)


class UserFields(OwnerFields):
    name: Label = ""
    about: Prose = ""
    project: CanonicalName | None = None


class AgentFields(UserFields):
    canonical_name: CanonicalName | None = None
    model: Label = ""
    instructions: Annotated[list[Prose], BeforeValidator(_listed, json_schema_input_type=str | list[str])] = []
    default_settings: JsonObject | None = None
    default_system_template: Prose = ""


class SessionFields(OwnerFields):
    user: Identifier | None = Field(None, description="Makes it this user's own session.")
    users: Annotated[list[Identifier], Batch] | None = Field(None, description="Makes it a shared session.")
    agent: Identifier | None = None
    agents: Annotated[list[Identifier], Batch] | None = None
    situation: Prose | None = None
    system_template: Prose | None = None
    render_templates: bool = True
    token_budget: Count | None = None
    context_overflow: Literal["truncate", "adaptive"] | None = None
    auto_run_tools: bool = False
    forward_tool_calls: bool = False
    recall_options: Metadata = Field(default_factory=dict)


class ProjectFields(Input):
    name: Name
    canonical_name: CanonicalName | None = None
    metadata: Metadata = Field(default_factory=dict)


class KeyFields(Input):
    name: Label = ""
    user: Identifier | None = None
    read_only: bool = False
    days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    rate_limit: Count | None = None
