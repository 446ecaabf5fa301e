from typing import Literal

from django.http import FileResponse
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from memory.api import errors, wire
from memory.api.base import Endpoints, endpoint
from memory.errors import InvalidInput
from memory.inputs.base import Input, UserIdentifier
from memory.transfer import archives, export
from memory.transfer.base import Options, Report
from memory.transfer.importer import Importer


class ExportQuery(Input):
    user: UserIdentifier | None = None
    format: Literal["jsonl", "csv"] = "jsonl"


class ImportViewSet(Endpoints):
    tag = "transfer"
    parser_classes = [MultiPartParser]

    @endpoint(query=Options, upload="file", reply=Report)
    def create(self, query: Options) -> Report | Response:
        """The text is stored before the reply, and embedded in the background. Repeating it adds nothing."""
        wire.require_size(self.request)
        uploads = self.request.FILES.getlist("file") if self.request.content_type.startswith("multipart/") else []
        if len(uploads) != 1 or set(self.request.data) != {"file"}:
            raise InvalidInput("send one file as multipart/form-data, and the options in the query", field="file")
        with archives.uploaded(uploads[0]) as file:
            report = Importer(self.developer_id, query).run(file, wait=False)
        if report.refused and not query.skip_bad:
            details = [{"field": "file", "message": problem} for problem in report.problems]
            refusal = errors.reply(400, InvalidInput.code, f"{report.problems[0]}\n{report}", details)
            refusal.data["report"] = report
            return refusal
        return report


class ExportViewSet(Endpoints):
    tag = "transfer"
    open_to_users = True

    @endpoint(query=ExportQuery, reply=("application/jsonl", "text/csv"))
    def retrieve(self, query: ExportQuery) -> FileResponse:
        """All of the developer's data, or one user's. Keys and secrets are left out."""
        return export.to_download(self.developer_id, query.user, query.format == "csv")
