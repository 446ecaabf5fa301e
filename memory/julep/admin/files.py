from typing import Any

from django import forms
from django.contrib import admin
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html

from memory.admin import filters
from memory.admin.base import TenantAdmin
from memory.admin.forms import TenantForm
from memory.admin.views import reason
from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.julep.inputs.platform import FileFields
from memory.julep.services import files
from memory.models import File


class NewFileForm(TenantForm):
    upload = forms.FileField(label="File", help_text="It is only kept. To search its text, upload it under Docs.")
    name = forms.CharField(required=False, help_text="Empty means the file's own name.")

    def clean_upload(self) -> Any:
        try:
            validation.check_limit(self.cleaned_data["upload"].size, "MAX_FILE_BYTES", "bytes")
        except InvalidInput as error:
            raise forms.ValidationError(reason(error)) from None
        return self.cleaned_data["upload"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if upload := data.get("upload"):
            data["name"] = data.get("name") or upload.name
            data["mime_type"] = data.get("mime_type") or upload.content_type
        return super().clean()


class FileAdmin(TenantAdmin):
    api_input = FileFields
    list_display = ["name", "download", "mime_type", "created_at"]
    list_filter = [*filters.by("user", "agent"), "created_at"]
    search_fields = ["name"]
    fixed = ("user", "agent")
    readonly_fields = ["download", "hash"]

    @admin.display(description="content")
    def download(self, row: File) -> str:
        return format_html('<a href="{}">Download ({})</a>', self.url("download", row.pk), filesizeformat(row.size))

    def get_queryset(self, request: Any) -> Any:
        return super().get_queryset(request).defer("staged")

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        content = self.readonly_fields if obj else ["upload"]
        return [*content, "name", "seen", "description", "mime_type", "developer", "user", "agent", "project"]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **{**kwargs, "form": TenantForm if obj else NewFileForm})

    def get_urls(self) -> list[Any]:
        return [self.route("<pk>/download/", self.download_view), *super().get_urls()]

    def download_view(self, request: Any, pk: str) -> Any:
        return files.download(self.row(request, pk))

    def create(self, obj: File, form: Any) -> None:
        files.stage(obj, form.cleaned_data["upload"].read())
        super().create(obj, form)
