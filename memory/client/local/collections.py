"""The calls of collections such as `store.users`."""

from dataclasses import dataclass
from typing import Any

from memory.client.local.base import LocalCalls, unit_of_work
from memory.inputs.base import parse
from memory.inputs.platform import StatusChange
from memory.models import Agent, Execution, Session, Task
from memory.services import confinement, directory, keys, projects
from memory.services.background import jobs
from memory.services.platform import executions, files, relations, secrets, tasks, usage
from memory.types import Id, Json, UserId

# Each collection's service, and the model that it is nested under.
COLLECTIONS: dict[str, tuple[Any, Any]] = {
    "users": (directory.UserResource, None),
    "agents": (directory.AgentResource, None),
    "sessions": (directory.SessionResource, None),
    "keys": (keys.KeyResource, None),
    "jobs": (jobs.JobResource, None),
    "projects": (projects.ProjectResource, None),
    "files": (files.FileResource, None),
    "secrets": (secrets.SecretResource, None),
    "usage": (usage.UsageResource, None),
    "tools": (tasks.ToolResource, Agent),
    "tasks": (tasks.TaskResource, Agent),
    "executions": (executions.ExecutionResource, Task),
    "transitions": (executions.TransitionResource, Execution),
    "relations": (relations.RelationResource, Session),
}


@dataclass
class LocalCollection(LocalCalls):
    name: str
    parent_id: Id | None

    def _resource(self) -> Any:
        confinement.require_unbound()
        service, parent = COLLECTIONS[self.name]
        return service.under(self.developer_id, parent, self.parent_id)

    @unit_of_work
    def get(self, id: UserId) -> Any:
        return self._resource().get(id)

    @unit_of_work
    def list(self, options: Json) -> Any:
        resource = self._resource()
        return resource.list(parse(resource.query, options))

    @unit_of_work
    def create(self, fields: Json) -> Any:
        resource = self._resource()
        return resource.create(parse(resource.fields, fields))

    @unit_of_work
    def update(self, id: Id, fields: Json) -> Any:
        resource = self._resource()
        return resource.update(id, parse(resource.changes(), fields))

    @unit_of_work
    def upsert(self, id: Id, fields: Json) -> Any:
        resource = self._resource()
        return resource.upsert(id, parse(resource.fields, fields))

    @unit_of_work
    def delete(self, id: Id) -> None:
        self._resource().delete(id)

    @unit_of_work
    def change_status(self, id: Id, fields: Json) -> None:
        self._resource().change_status(id, parse(StatusChange, fields))

    @unit_of_work
    def read(self, id: Id) -> bytes:
        return self._resource().read(id)

    @unit_of_work
    def reveal(self, name: str) -> str:
        return self._resource().reveal(name)

    @unit_of_work
    def monthly(self) -> Any:
        return self._resource().monthly()

    @unit_of_work
    def retry(self, id: Id) -> Any:
        return self._resource().retry(id)

    @unit_of_work
    def revoke(self, id: Id) -> Any:
        return self._resource().revoke(id)
