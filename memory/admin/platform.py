"""Tasks, tools, executions, files and secrets."""

from typing import Any

from django import forms
from django.contrib import admin
from django.template.defaultfilters import filesizeformat
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views.decorators.debug import sensitive_post_parameters

from memory import validation
from memory.admin import access, filters
from memory.admin.base import TenantAdmin, paged
from memory.admin.forms import TenantForm
from memory.errors import InvalidInput
from memory.models import Execution, File, Secret, Task, TaskVersion, Tool, Transition
from memory.services import accounts, files


class WrittenByTheApi(TenantAdmin):
    def has_add_permission(self, request: Any) -> bool:
        return False


class TaskAdmin(WrittenByTheApi):
    list_display = ["canonical_name", "agent", "version", "updated_at"]
    list_select_related = ["agent"]
    list_filter = filters.by("agent")
    search_fields = ["canonical_name"]
    fixed = ("agent",)
    readonly_fields = ["public_id", "version"]
    panel = "task"

    def doomed(self, rows: Any) -> list[Any]:
        return [Execution.objects.filter(task__in=rows), Tool.objects.filter(task__in=rows), rows]

    def panel_context(self, request: Any, row: Task) -> dict[str, Any]:
        versions = access.visible(request, TaskVersion).filter(task=row).order_by("-version")
        return {"versions": paged(request, versions.prefetch_related("workflows__steps"), 5)}


class ToolAdmin(TenantAdmin):
    list_display = ["name", "type", "agent", "task"]
    list_select_related = ["agent", "task"]
    list_filter = [*filters.by("agent"), "type"]
    search_fields = ["name"]
    fixed = ("agent", "task")


class ExecutionAdmin(WrittenByTheApi):
    list_display = ["id", "task", "last_type", "transition_count", "updated_at"]
    list_select_related = ["task"]
    list_filter = [*filters.by("task"), "created_at"]
    search_fields = ["task__canonical_name"]
    fixed = ("task", "task_version", "input")
    readonly_fields = ["last_type", "output"]
    panel = "execution"

    def panel_context(self, request: Any, row: Execution) -> dict[str, Any]:
        return {
            "transitions": paged(
                request, access.visible(request, Transition).filter(execution=row).order_by("sequence"), 100
            )
        }


class FileForm(TenantForm):
    upload = forms.FileField(label="File")

    def clean_upload(self) -> Any:
        try:
            validation.within(self.cleaned_data["upload"].size, "MAX_FILE_BYTES", "bytes")
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["upload"]


class FileAdmin(TenantAdmin):
    list_display = ["name", "download", "mime_type", "user", "agent", "created_at"]
    list_select_related = ["user", "agent"]
    list_filter = [*filters.by("user", "agent"), "created_at"]
    search_fields = ["name"]
    fixed = ("user", "agent")
    readonly_fields = ["download", "hash"]

    @admin.display(description="content")
    def download(self, row: File) -> str:
        return format_html('<a href="{}">Download ({})</a>', self.url("download", row.pk), filesizeformat(row.size))

    def get_queryset(self, request: Any) -> Any:
        return super().get_queryset(request).defer("staged")

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **{**kwargs, "form": TenantForm if obj else FileForm})

    def get_urls(self) -> list[Any]:
        return [self.route("<pk>/download/", self.download_view), *super().get_urls()]

    def download_view(self, request: Any, pk: str) -> Any:
        return files.download(self.row(request, pk))

    def save_model(self, request: Any, obj: File, form: Any, change: bool) -> None:
        if not change:
            files.stage(obj, form.cleaned_data["upload"].read())
        super().save_model(request, obj, form, change)


class SecretForm(TenantForm):
    value = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="It is never shown again."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["value"].required = self.instance._state.adding


class SecretAdmin(TenantAdmin):
    form = SecretForm
    list_display = ["name", "description", "updated_at"]
    search_fields = ["name"]

    @method_decorator(sensitive_post_parameters("value"))
    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        value = ["value", "seen"] if not obj or self.has_change_permission(request, obj) else []
        return ["name", *value, "description", "metadata", "developer"]

    def save_model(self, request: Any, obj: Secret, form: Any, change: bool) -> None:
        if value := form.cleaned_data["value"]:
            obj.encrypted = accounts.cipher().encrypt(value.encode())
        super().save_model(request, obj, form, change)
