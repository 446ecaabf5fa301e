"""Tools, tasks, executions and transitions, as Julep's SDK calls them."""

from dataclasses import dataclass
from typing import Any

from memory.api import streams
from memory.api.base import Deleted, Endpoints, endpoint
from memory.api.resources import ResourceViewSet
from memory.conf import settings
from memory.errors import NotSupported
from memory.infos import TaskInfo
from memory.inputs.platform import StatusChange
from memory.models import Agent, Execution, Task
from memory.services import executions, tasks


@dataclass
class Model:
    id: str


@dataclass
class Models:
    models: list[Model]


class ToolViewSet(ResourceViewSet):
    tag, service, parent = "tools", tasks.Tools, Agent

    @endpoint(reply=Deleted)
    def destroy(self, id: str, **path: str) -> Deleted:
        self.resource(**path).delete(id)
        return Deleted.now(id)


class TaskViewSet(ResourceViewSet):
    tag, service, parent = "tasks", tasks.Tasks, Agent
    reply = dict[str, Any]

    def on_the_wire(self, task: TaskInfo) -> dict[str, Any]:
        """Each workflow is a key of the task itself."""
        return {**task.workflows, **{name: value for name, value in vars(task).items() if name != "workflows"}}


class ExecutionViewSet(ResourceViewSet):
    tag, service, parent = "executions", executions.Executions, Task

    @endpoint(body=StatusChange, reply=type(None))
    def change_status(self, id: str, body: StatusChange) -> None:
        """Stores a `cancelled` or a `resume` transition."""
        self.resource().change_status(id, body)

    @endpoint(reply="text/event-stream")
    def stream(self, id: str) -> Any:
        """An event whenever the status changes, until the execution ends."""
        return streams.status_events(self.request, self.resource(), id)


class TransitionViewSet(ResourceViewSet):
    tag, service, parent = "executions", executions.Transitions, Execution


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
