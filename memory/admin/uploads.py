"""Imports one file, with the options that `memoryctl import` has, and says what went where."""

import re
from typing import Any, get_args

from django import forms
from django.contrib.admin.utils import model_ngettext
from django.core.exceptions import PermissionDenied

from memory.admin import access, logs
from memory.admin.choosing import OwnersForm
from memory.admin.views import reason, without_settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import parse
from memory.models import Block, Developer, Doc, Entry, Memory
from memory.models.kinds import KINDS
from memory.transfer import archives
from memory.transfer.base import Options
from memory.transfer.importer import Importer
from memory.types import ImportFormat

MODELS: dict[str, Any] = {"block": Block, **{name: kind.model for name, kind in KINDS.items()}}
# These may hold rows of any model, or are no single file.
NOT_OFFERED = ("export", "langgraph", "kuralle")
# The importer's messages name command-line flags. This finds them, so that we can name the form's fields instead.
FLAG = re.compile(r"(?:pass )?--(map|[a-z-]+)(?: (\w+)=COLUMN| (csv)| dmy or mdy)?")


class UploadForm(OwnersForm):
    file = forms.FileField(help_text="A document, a table of memories, a chat export, or a zip of them.")
    format = forms.ChoiceField(
        required=False,
        choices=[("", "By its name"), *((name, name) for name in get_args(ImportFormat) if name not in NOT_OFFERED)],
    )
    encoding = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "such as shift_jis"}))
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2025",
        choices=[("", "Refuse if unclear"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )
    columns = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "content = Remarks\nuser = Customer"}),
        help_text="Which column holds what, one to a line. A row's own user or agent wins over the chosen one.",
    )
    skip_bad = forms.BooleanField(label="Skip bad rows", required=False)
    replace = forms.BooleanField(label="Replace the earlier rows", required=False, help_text="Even if few match.")
    add = forms.BooleanField(label="Keep the earlier rows", required=False)
    remove_missing = forms.BooleanField(label="Delete docs that have left the zip", required=False)
    dry_run = forms.BooleanField(label="Only check it", required=False)
    field_order = ["file"]
    offers_to_add = True

    def clean_columns(self) -> dict[str, str]:
        pairs = [line.partition("=") for line in self.cleaned_data["columns"].splitlines() if line.strip()]
        if not all(field.strip() and column.strip() for field, _, column in pairs):
            raise forms.ValidationError("Write each line as in “content = Remarks”.")
        return {field.strip(): column.strip() for field, _, column in pairs}

    def developers_of_nobody(self) -> set[Any]:
        """The developers that an upload with no owner could be for. A table may name its own owners."""
        return set(access.chosen_developers(self.request, 2))

    def importer(self) -> Importer:
        given = {name: value for name in Options.model_fields if (value := self.cleaned_data.get(name))}
        importer = Importer(self.developer_id, parse(Options, given | self.owners))
        importer.takes_exports = False
        return importer

    def in_its_words(self, text: str) -> str:
        def field(flag: re.Match[str]) -> str:
            name = {"map": "columns"}.get(flag[1], flag[1].replace("-", "_"))
            example = f"{flag[2]} = its name" if flag[2] else flag[3]
            label = self[name].label if name in self.fields else name
            return f"{'use ' * flag[0].startswith('pass')}“{label}”" + (f" below ({example})" if example else "")

        return FLAG.sub(field, without_settings(text))


def is_allowed(request: Any) -> bool:
    """Whether this person may upload. A file can add docs, memories and messages, and replace those of its name."""
    return access.may(request, "add", Doc, Memory, Entry) and access.may(request, "change", Doc, Memory)


def view(model_admin: Any, request: Any) -> Any:
    if not is_allowed(request):
        raise PermissionDenied
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form, result = UploadForm(request, model_admin.admin_site, *sent, initial=request.GET.dict()), {}
    if form.is_valid():
        if form.cleaned_data["remove_missing"] and not access.may(request, "delete", Doc):
            raise PermissionDenied
        try:
            result = _import(request, form)
        except InvalidInput as error:
            form.add_error(error.field if error.field in form.fields else None, reason(error))
    return model_admin.page(request, "upload", "Upload a file", form=form, **result)


def _import(request: Any, form: UploadForm) -> dict[str, Any]:
    importer, data = form.importer(), form.cleaned_data
    with archives.uploaded(data["file"]) as file:
        report = importer.run(file, wait=False)
    if (report.added or report.changed or report.removed) and not data["dry_run"]:
        for owner in [data[name] for name in form.owners] or [Developer(pk=form.developer_id)]:
            logs.log(
                request,
                type(owner),
                [owner.pk],
                f"Uploaded a file, and stored {report.added + report.changed:,} from it.",
            )
    return {
        "report": report,
        "stored": [
            (
                where,
                f"{count:,} {model_ngettext(MODELS[where.kind], count)}",
                any(getattr(where, name) not in (None, chosen) for name, chosen in form.owners.items()),
            )
            for where, count in (+importer.stored).most_common()
        ],
        "problems": list(map(form.in_its_words, report.problems)),
        "unlisted": report.refused - len(report.problems),
        "skipped": [(form.in_its_words(why), count) for why, count in report.skipped.items()],
    }
