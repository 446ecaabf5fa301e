import hashlib
from typing import Literal

from django.http import FileResponse
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from memory.api import errors, idempotency, wire
from memory.api.base import Endpoints, endpoint
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Input, OptionalUser
from memory.transfer import archives, export
from memory.transfer.base import Options, Report
from memory.transfer.importer import Importer
from memory.transfer.rows import FORGOTTEN


class ExportQuery(Input):
    user: OptionalUser = None
    format: Literal["jsonl", "csv"] = "jsonl"


class ImportViewSet(Endpoints):
    tag = "transfer"
    parser_classes = [MultiPartParser]

    @endpoint("POST import", query=Options, upload="file", reply=Report)
    def create(self, query: Options) -> Response:
        """The text is stored before the reply, and embedded in the background. Repeating it adds nothing."""
        wire.require_size(self.request)
        uploads = self.request.FILES.getlist("file") if self.request.content_type.startswith("multipart/") else []
        if len(uploads) != 1 or set(self.request.data) != {"file"}:
            raise InvalidInput("send one file as multipart/form-data, and the options in the query", field="file")
        with archives.uploaded(uploads[0]) as file:

            def run(options: Options) -> Report:
                return Importer(self.developer_id, options).run(file, wait=False)

            def would_add_again() -> bool:
                again = None if query.dry_run else run(query.model_copy(update={"dry_run": True}))
                return bool(again and (again.added or FORGOTTEN in again.skipped))

            if idempotency.HEADER not in self.request.headers:
                return _reply(run(query), query)
            with file.open() as content:
                sent = file.name, hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
            return idempotency.once(self, sent, lambda: _reply(run(query), query), would_add_again)


def _reply(report: Report, options: Options) -> Response:
    if options.skip_bad or not report.refused:
        return Response(report)
    details = [{"field": "file", "message": problem} for problem in report.problems]
    refusal = errors.reply(400, InvalidInput.code, f"{report.problems[0]}\n{report}", details)
    refusal.data["report"] = report
    return refusal


class ExportViewSet(Endpoints):
    tag = "transfer"
    open_to_users = True

    @endpoint("GET export", query=ExportQuery, reply=("application/jsonl", "text/csv"))
    def retrieve(self, query: ExportQuery) -> FileResponse:
        """All of the developer's data, or one user's. Keys and secrets are left out."""
        return export.to_download(self.developer_id, query.user, query.format == "csv")
