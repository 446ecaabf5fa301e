"""Tasks, tools and executions."""

from typing import Any, get_args

from django.contrib import admin
from django.db.models import OuterRef

from memory.admin import access, filters, labels
from memory.admin.base import TenantAdmin
from memory.admin.forms import TenantForm
from memory.admin.paging import paged
from memory.julep.inputs.platform import ExecutionFields, TaskFields, ToolFields
from memory.models import Execution, Step, Task, TaskVersion, Tool, Transition
from memory.models.platform.executions import STATUS
from memory.types import ToolType

VERSIONS = 5
TRANSITIONS = 100


class WrittenByTheApi(TenantAdmin):
    def has_add_permission(self, request: Any) -> bool:
        return False


class TaskAdmin(WrittenByTheApi):
    api_input = TaskFields
    list_display = ["name", "version", "updated_at"]
    list_filter = filters.by("agent")
    search_fields = ["versions__name", "canonical_name", "=public_id"]
    fixed = ("agent",)
    readonly_fields = ["public_id", "version"]
    panel = "task"

    @admin.display(description="name")
    def name(self, row: Task) -> str:
        return labels.name_of(row)

    def get_queryset(self, request: Any) -> Any:
        return labels.with_names(super().get_queryset(request))

    def to_delete(self, rows: Any) -> list[Any]:
        return [Execution.objects.filter(task__in=rows), Tool.objects.filter(task__in=rows), rows]

    def panel_context(self, request: Any, row: Task) -> dict[str, Any]:
        versions = access.visible(request, TaskVersion).filter(task=row).order_by("-version")
        return {"versions": paged(request, versions.prefetch_related("workflows__steps"), VERSIONS)}


class ToolForm(TenantForm):
    def for_the_api(self) -> dict[str, Any]:
        """Puts the spec under the name of the tool's type, as the API expects it."""
        data = self.cleaned_data
        has_spec = "spec" in self.edited and data.get("type")
        return super().for_the_api() | ({data["type"]: data["spec"]} if has_spec else {})

    def field_for(self, api_field: str) -> str:
        return "spec" if api_field in get_args(ToolType) else api_field

    def check(self, data: dict[str, Any]) -> None:
        if data.get("task") and data["task"].agent_id != data["agent"].pk:
            self.add_error("task", f"That task belongs to the agent {data['task'].agent}.")


class ToolAdmin(TenantAdmin):
    form = ToolForm
    api_input = ToolFields
    list_display = ["name", "type", "of_task"]
    list_filter = [*filters.by("agent"), "type"]
    search_fields = ["name"]
    fixed = ("agent", "task")

    @admin.display(description="task")
    def of_task(self, row: Any) -> str | None:
        return row.task_title

    def get_queryset(self, request: Any) -> Any:
        named = labels.with_names(Task.objects.filter(pk=OuterRef("task")))
        return super().get_queryset(request).annotate(task_title=named.values("task_name"))


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return [(status, status.replace("_", " ").capitalize()) for status in dict.fromkeys(STATUS.values())]

    def queryset(self, request: Any, queryset: Any) -> Any:
        types = [last_type for last_type, status in STATUS.items() if status == self.value()]
        return queryset.filter(last_type__in=types) if self.value() else queryset


class ExecutionAdmin(WrittenByTheApi):
    api_input = ExecutionFields
    list_display = ["id", "task_version", "last_type", "transition_count", "updated_at"]
    list_select_related = ["task_version"]
    list_filter = [StatusFilter, *filters.by("task"), "created_at"]
    search_fields = ["task_version__name", "task__canonical_name"]
    fixed = ("task", "task_version", "input")
    readonly_fields = ["last_type"]
    panel = "execution"

    def panel_context(self, request: Any, row: Execution) -> dict[str, Any]:
        steps = Step.objects.filter(workflow__task_version=row.task_version_id).select_related("workflow")
        names = {(step.workflow.name, step.position): step.definition.get("label") or step.kind for step in steps}

        def named(cursor: dict[str, Any] | None) -> str:
            if not cursor:
                return ""
            workflow, position = cursor["workflow"], cursor["step"]
            name = names.get((workflow, position))
            return f"{workflow}[{position}]" + (f" {name}" if name else "")

        rows = access.visible(request, Transition).filter(execution=row).order_by("sequence")
        transitions = paged(request, rows, TRANSITIONS)
        shown = [(each, named(each.current), named(each.next)) for each in transitions.page]
        return {"transitions": transitions, "steps": shown, "may_view_steps": access.may(request, "view", Transition)}
