"""The routes of the platform that do more than call their operation's service."""

import base64
import builtins
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic_core

from memory.api.base import Endpoints, endpoint
from memory.contract.conf import settings
from memory.contract.declarations import Operation
from memory.contract.errors import NotFound, NotSupported
from memory.contract.inputs.directory import Directory
from memory.infos import FileInfo, SecretInfo
from memory.julep import operations
from memory.julep.api import streams
from memory.julep.inputs.platform import FileQuery
from memory.julep.replies import FileWithContent
from memory.julep.services import executions, files, secrets


@dataclass
class Model:
    id: str


@dataclass
class Models:
    models: list[Model]


class FileViewSet(Endpoints):
    group = operations.FILES

    def service(self, operation: Operation, parent_id: str | None) -> Callable[..., Any]:
        service = super().service(operation, parent_id)
        if operation.action == "content":
            return lambda id: files.download(files.FileResource(self.developer_id).find(id))
        return (lambda given: self._with_content(service(given))) if operation.reply is FileWithContent else service

    @endpoint("GET files", query=FileQuery, reply=builtins.list[FileWithContent])
    def list(self, query: FileQuery) -> Any:
        """A bare array, with the contents, as Julep's is."""
        found, complete = files.FileResource(self.developer_id).list(query), streams.later(self._with_content)

        def pieces() -> Iterator[bytes]:
            opening = b"["
            for file in found:
                with suppress(NotFound):  # deleted meanwhile
                    yield opening + pydantic_core.to_json(complete(file))
                    opening = b","
            yield b"[]" if opening == b"[" else b"]"

        return streams.streamed(pieces(), "application/json")

    def _with_content(self, file: FileInfo) -> FileWithContent:
        content = files.FileResource(self.developer_id).read(file.id)
        return FileWithContent(**vars(file), content=base64.b64encode(content).decode())


class SecretViewSet(Endpoints):
    group = operations.SECRETS

    @endpoint("GET secrets", query=Directory, reply=builtins.list[SecretInfo])
    def list(self, query: Directory) -> builtins.list[SecretInfo]:
        """A bare array, as Julep's is. No route shows a value."""
        return secrets.SecretResource(self.developer_id).list(query)


class ExecutionViewSet(Endpoints):
    group = operations.EXECUTIONS

    @endpoint("GET executions/<id>/status.stream", reply="text/event-stream")
    def stream(self, id: str) -> Any:
        """An event whenever the status changes, until the execution ends."""
        return streams.status_events(self.django_request, executions.ExecutionResource(self.developer_id), id)


class EngineViewSet(Endpoints):
    tag = "agents"

    @endpoint("GET agents/models", reply=Models)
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
