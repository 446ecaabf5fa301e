from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied

from memory.admin import access
from memory.admin.choosing import OwnersForm
from memory.models import Doc, Entry, Memory
from memory.transfer import archives
from memory.transfer.base import Options
from memory.transfer.importer import Importer


class UploadForm(OwnersForm):
    file = forms.FileField(help_text="A document, a table of memories, a chat export, or a zip of them.")
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2025",
        choices=[("", "Refuse if unclear"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )
    dry_run = forms.BooleanField(label="Only check it", required=False)


def is_allowed(request: Any) -> bool:
    """An upload can hold any of these, and replaces a doc of the same name."""
    return access.may(request, "add", Doc, Memory, Entry) and access.may(request, "change", Doc)


def view(model_admin: Any, request: Any) -> Any:
    if not is_allowed(request):
        raise PermissionDenied
    form = UploadForm(
        request, model_admin.admin_site, *((request.POST, request.FILES) if request.method == "POST" else ())
    )
    report = None
    if form.is_valid():
        data = form.cleaned_data
        importer = Importer(
            form.developer_id, Options(**form.owners, date_order=data["date_order"] or None, dry_run=data["dry_run"])
        )
        importer.takes_exports = False  # they can hold rows of any model
        with archives.uploaded(data["file"]) as file:
            report = importer.run(file, wait=False)
    return model_admin.page(request, "upload", "Upload a file", form=form, report=report)
