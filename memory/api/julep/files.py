import base64
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pydantic_core
from django.http import FileResponse

from memory.api import streams
from memory.api.base import endpoint
from memory.api.resources import ResourceViewSet
from memory.errors import NotFound
from memory.infos import FileInfo
from memory.inputs.platform import FileQuery
from memory.services.platform import files
from memory.services.platform.files import download


@dataclass(frozen=True, kw_only=True)
class FileWithContent(FileInfo):
    content: str


class FileViewSet(ResourceViewSet):
    tag, service, reply = "files", files.FileResource, FileWithContent

    def on_the_wire(self, file: FileInfo) -> FileWithContent:
        return FileWithContent(**vars(file), content=base64.b64encode(self.resource().read(file.id)).decode())

    @endpoint(query=FileQuery, reply=list[FileWithContent])
    def list(self, query: FileQuery) -> Any:
        """A bare array, with the contents, as Julep's is."""
        found, complete = self.resource().list(query), streams.later(self.on_the_wire)

        def pieces() -> Iterator[bytes]:
            opening = b"["
            for file in found:
                with suppress(NotFound):  # deleted meanwhile
                    yield opening + pydantic_core.to_json(complete(file))
                    opening = b","
            yield b"[]" if opening == b"[" else b"]"

        return streams.streamed(pieces(), "application/json")

    @endpoint(reply="application/octet-stream")
    def content(self, id: str) -> FileResponse:
        """The bytes, as a download that a browser will not render."""
        return download(self.resource().find(id))
