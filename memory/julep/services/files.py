"""Files. Their bytes are in Django's storage, and go when the row does."""

import hashlib
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse

from memory.contract.errors import InvalidInput
from memory.infos import FileInfo
from memory.julep.inputs.platform import FileQuery
from memory.models import File
from memory.services import owners
from memory.services.common import values
from memory.services.common.resources import Resource
from memory.services.projects import project_name, project_named


class FileResource(Resource):
    model, info = File, FileInfo

    def rows(self) -> QuerySet[File]:
        return super().rows().defer("staged")

    def shown(self, rows: QuerySet[File]) -> QuerySet[File]:
        return rows.defer("staged").select_related("project", "user", "agent")

    def narrowed(self, query: FileQuery) -> QuerySet[File]:
        named = {f"{owner}__external_id": name for owner in ("user", "agent") if (name := getattr(query, owner))}
        return super().narrowed(query).filter(**named)

    def value(self, row: File) -> FileInfo:
        names = {owner: getattr(row, owner) and getattr(row, owner).external_id for owner in ("user", "agent")}
        return values.value(FileInfo, row, project=project_name(row), **names)

    def assign(self, row: File, fields: dict[str, Any]) -> None:
        if "project" in fields:
            fields["project"] = project_named(self.developer_id, fields["project"])
        if row._state.adding:
            ids = owners.resolve_one(self.developer_id, (fields.pop("user"), fields.pop("agent"), None))
            row.user_id, row.agent_id = ids.user_id, ids.agent_id
            stage(row, fields.pop("content"))
        elif fixed := {"content", "user", "agent"} & set(fields):
            raise InvalidInput("cannot change; add a new file", field=fixed.pop())
        super().assign(row, fields)

    def read(self, id: Any) -> bytes:
        with self.find(id).open() as content:
            return content.read()


def stage(row: File, content: bytes) -> None:
    row.staged, row.size, row.hash = content, len(content), hashlib.sha256(content).hexdigest()


def download(file: File) -> FileResponse:
    """Whatever the file claims to be, a browser saves it and never renders it."""
    name = "".join(char if char.isprintable() and char not in "/\\" else "_" for char in file.name)
    headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox; default-src 'none'"}
    return FileResponse(
        file.open(), as_attachment=True, filename=name, content_type="application/octet-stream", headers=headers
    )
