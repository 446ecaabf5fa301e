"""Tools, tasks, executions and transitions, as Julep's SDK calls them."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, with_config

from memory import infos
from memory.api import streams
from memory.api.base import Deleted, Endpoints, endpoint
from memory.api.resources import ResourceViewSet
from memory.conf import settings
from memory.errors import NotSupported
from memory.inputs.platform import StatusChange
from memory.models import Agent, Execution, Task
from memory.services.platform import executions, tasks
from memory.types import Json


@dataclass
class Model:
    id: str


@dataclass
class Models:
    models: list[Model]


@with_config(ConfigDict(json_schema_extra={"additionalProperties": {"type": "array", "items": {"type": "object"}}}))
@dataclass(frozen=True, kw_only=True)
class TaskWithWorkflows(infos.Info):
    """Any other key is a sub-workflow."""

    agent_id: str
    version: int
    name: str
    canonical_name: str
    description: str
    input_schema: Json | None
    inherit_tools: bool
    tools: list[infos.ToolInfo]
    main: list[Json]


@dataclass
class Paged_dict_str__Any__:  # generated clients know a page of tasks by this name
    items: list[TaskWithWorkflows]
    next: str | None


@dataclass
class TransitionTarget:
    workflow: str
    step: int
    scope_id: str


@dataclass(frozen=True, kw_only=True)
class TransitionInfo(infos.TransitionInfo):
    current: TransitionTarget  # type: ignore[assignment]
    next: TransitionTarget | None  # type: ignore[assignment]


class ToolViewSet(ResourceViewSet):
    tag, service, parent = "tools", tasks.ToolResource, Agent

    @endpoint(reply=Deleted)
    def destroy(self, id: str, **path: str) -> Deleted:
        self.resource(**path).delete(id)
        return Deleted.now(id)


class TaskViewSet(ResourceViewSet):
    tag, service, parent = "tasks", tasks.TaskResource, Agent
    reply = TaskWithWorkflows

    @endpoint(query=tasks.TaskResource.query, reply=Paged_dict_str__Any__)
    def list(self, query: Any, **path: str) -> Any:
        page = self.resource(**path).list(query)
        page[:] = map(self.on_the_wire, page)
        return page

    def on_the_wire(self, task: infos.TaskInfo) -> dict[str, Any]:
        """Each workflow is a key of the task itself."""
        return {**task.workflows, **{name: value for name, value in vars(task).items() if name != "workflows"}}


class ExecutionViewSet(ResourceViewSet):
    tag, service, parent = "executions", executions.ExecutionResource, Task

    @endpoint(body=StatusChange, reply=type(None))
    def change_status(self, id: str, body: StatusChange) -> None:
        """Stores a `cancelled` or a `resume` transition."""
        self.resource().change_status(id, body)

    @endpoint(reply="text/event-stream")
    def stream(self, id: str) -> Any:
        """An event whenever the status changes, until the execution ends."""
        return streams.status_events(self.request, self.resource(), id)


class TransitionViewSet(ResourceViewSet):
    tag, service, parent = "executions", executions.TransitionResource, Execution
    reply = TransitionInfo


class EngineViewSet(Endpoints):
    tag = "agents"

    @endpoint(reply=Models)
    def models(self) -> Models:
        """The setting `AGENT_MODELS`."""
        return Models(list(map(Model, settings().AGENT_MODELS)))


class UnsupportedViewSet(Endpoints):
    schema = None

    def refuse(self, request: Any, **path: str) -> None:
        raise NotSupported(
            "this server stores and validates; it calls no chat model and runs no workflow engine. "
            "Use /context and /messages around your own model, and POST /executions/{id}/transitions from your engine"
        )
