"""Users, agents, sessions, keys and jobs."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import (
    TTL,
    Batch,
    Count,
    Identifier,
    Input,
    JsonObject,
    Label,
    Lifetime,
    Metadata,
    OptionalUser,
    Paging,
    Prose,
    UserIdentifier,
)

CanonicalName = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_]*$"), AfterValidator(validation.label)]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Directory(Paging):
    external_id: Identifier | None = None
    filter: Metadata = Field(default_factory=dict)


class SessionDirectory(Directory):
    user: OptionalUser = None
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
    user: UserIdentifier | None = Field(None, description="Makes it this user's own session.")
    users: Annotated[list[UserIdentifier], Batch] | None = Field(None, description="Makes it a shared session.")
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


class KeyFields(Input):
    """Over REST, the user, the expiry and the rate limit default to those of the key that makes it."""

    name: Label = ""
    user: OptionalUser = Field(None, description="Binds the key to this user's own records.")
    agents: Annotated[list[Identifier], Batch] = Field([], description="Those whose knowledge a bound key may read.")
    read_only: bool = False
    share: bool = Field(False, description="Lets a bound key add facts to the knowledge of its agents.")
    manage_keys: bool = Field(False, description="Lets it make, list and revoke keys.")
    ttl: Lifetime | None = TTL
    rate_limit: Count | None = Field(None, description="Requests a minute.")

    @model_validator(mode="after")
    def _grants_to_a_user(self) -> Self:
        if self.agents and not self.user:
            raise InvalidInput("needs a user, since a key without one reads everything", field="agents")
        if self.share and not self.agents:
            raise InvalidInput("needs a user, and the agents to share with", field="share")
        return self


class KeyQuery(Directory):
    user: OptionalUser = None


class Merge(Input):
    user: UserIdentifier = Field(description="Whose history moves. They are gone afterwards.")
    into: UserIdentifier

    @model_validator(mode="after")
    def _are_two(self) -> Self:
        if self.user == self.into:
            raise InvalidInput("must be another user", field="into")
        return self


class ForUser(Input):
    user: UserIdentifier
    agents: Literal["__all__"] | list[Identifier] = "__all__"
    read_only: bool = False
    share: bool = False


class SessionOwner(Input):
    user: OptionalUser = Field(None, description="Whose session it is, if several have that name.")


class JobQuery(Directory):
    state: Literal["queued", "running", "done", "failed"] | None = None
