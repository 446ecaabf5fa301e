"""The calls of collections such as `store.users`, over HTTP."""

import base64
import io
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, NoReturn

from memory import infos
from memory.client.remote.base import RemoteCalls, unsupported
from memory.client.remote.encoding import segment, value
from memory.types import Id, Json, Page


class Routes(NamedTuple):
    info: Any
    of_all: str
    of_one: str | None = None  # by default, the same with the id after it
    lacking: tuple[str, ...] = ()


ROUTES = {
    "users": Routes(infos.UserInfo, "users"),
    "agents": Routes(infos.AgentInfo, "agents"),
    "sessions": Routes(infos.SessionInfo, "sessions"),
    "keys": Routes(infos.KeyInfo, "keys"),
    "jobs": Routes(infos.JobInfo, "jobs"),
    # Julep's routes for files and secrets give a bare array, which has no cursor.
    "files": Routes(infos.FileInfo, "files", lacking=("list", "update")),
    "secrets": Routes(infos.SecretInfo, "secrets", lacking=("get", "list", "update")),
    "projects": Routes(infos.ProjectInfo, "projects", lacking=("get", "update", "delete")),
    "usage": Routes(infos.UsageInfo, "usage", lacking=("get",)),
    "tools": Routes(infos.ToolInfo, "agents/{parent}/tools"),
    "tasks": Routes(infos.TaskInfo, "agents/{parent}/tasks", "tasks"),
    "executions": Routes(infos.ExecutionInfo, "tasks/{parent}/executions", "executions"),
    "transitions": Routes(infos.TransitionInfo, "executions/{parent}/transitions"),
    "relations": Routes(infos.RelationInfo, "sessions/{parent}/relations", lacking=("get",)),
}
TASK_FIELDS = {field.name for field in fields(infos.TaskInfo)} - {"workflows"}


@dataclass
class RemoteCollection(RemoteCalls):
    name: str
    parent_id: Id | None

    def get(self, id: Any) -> Any:
        return self._value(self.request("GET", self._path("get", id)))

    def list(self, options: Json) -> Page[Any]:
        return self.page(ROUTES[self.name].info, self._path("list"), options, self._as_in_python)

    def create(self, fields: Json) -> Any:
        if isinstance(fields.get("content"), bytes):
            fields = fields | {"content": base64.b64encode(fields["content"]).decode()}
        reply = self.request("POST", self._path("create"), body=fields)
        return value(infos.NewKey, reply) if self.name == "keys" else self._value(reply)

    def update(self, id: Id, fields: Json) -> Any:
        return self._value(self.request("PATCH", self._path("update", id), body=fields))

    def upsert(self, id: Id, fields: Json) -> Any:
        return self._value(self.request("POST", f"{self._path('upsert')}/{segment(id)}", body=fields))

    def delete(self, id: Id) -> None:
        self.request("DELETE", self._path("delete", id))

    def change_status(self, id: Id, fields: Json) -> None:
        self.request("PUT", self._path("change_status", id), body=fields)

    def read(self, id: Id) -> bytes:
        self.request("GET", f"{self._path('read', id)}/content", into=(content := io.BytesIO()))
        return content.getvalue()

    def reveal(self, name: str) -> NoReturn:
        raise unsupported("secrets.reveal")

    def monthly(self) -> Any:
        return [value(infos.MonthlyUsage, month) for month in self.request("GET", "usage/monthly")["items"]]

    def retry(self, id: Id) -> Any:
        return self._value(self.request("POST", f"{self._path('retry', id)}/retry"))

    def revoke(self, id: Id) -> Any:
        return self._value(self.request("POST", f"{self._path('revoke', id)}/revoke"))

    def _path(self, call: str, *id: Any) -> str:
        routes = ROUTES[self.name]
        if call in routes.lacking:
            raise unsupported(f"{self.name}.{call}")
        of_all = routes.of_all.format(parent="" if self.parent_id is None else segment(self.parent_id))
        return f"{routes.of_one or of_all}/{segment(*id)}" if id else of_all

    def _as_in_python(self, reply: Json) -> Json:
        if self.name != "tasks":
            return reply
        return reply | {"workflows": {name: steps for name, steps in reply.items() if name not in TASK_FIELDS}}

    def _value(self, reply: Json) -> Any:
        return value(ROUTES[self.name].info, self._as_in_python(reply))
