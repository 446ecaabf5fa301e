"""An agent's tools and tasks."""

from typing import Any, get_args
from uuid import UUID

import jsonschema
import referencing
from django.db.models import F, Prefetch, QuerySet

from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import Input
from memory.db.filters import MatchesFilter
from memory.infos import TaskInfo, ToolInfo
from memory.julep.inputs.platform import ToolFields
from memory.models import Agent, Step, Task, TaskVersion, Tool, Workflow
from memory.services.common import values
from memory.services.common.resources import Resource
from memory.services.projects import default_canonical_name
from memory.types import ToolType

TOOL_TYPES = get_args(ToolType)


def _tool_columns(fields: dict[str, Any], current_type: str = "") -> dict[str, Any]:
    columns = {name: value for name, value in fields.items() if name not in TOOL_TYPES}
    kind = columns.get("type", current_type)
    for name in TOOL_TYPES:
        if name != kind and fields.get(name) is not None:
            raise InvalidInput(f"does not belong to a tool of type {kind}", field=name)
    return columns | ({"spec": fields.get(kind)} if kind in fields or kind != current_type else {})


def _tool(row: Tool) -> ToolInfo:
    return values.value(ToolInfo, row, **{name: row.spec if name == row.type else None for name in TOOL_TYPES})


class ToolResource(Resource):
    """The tools of an agent, including those of its tasks."""

    model, info, parent = Tool, ToolInfo, Agent
    unique = {"tool_name": "name"}

    def value(self, row: Tool) -> ToolInfo:
        return _tool(row)

    def assign(self, row: Tool, fields: dict[str, Any]) -> None:
        super().assign(row, _tool_columns(fields, row.type))


class TaskResource(Resource):
    """Every write adds a version, and a read gives the newest."""

    model, info, parent = Task, TaskInfo, Agent
    unique = {"canonical_name": "canonical_name", "public_id": "id"}

    def shown(self, rows: QuerySet[Task]) -> QuerySet[Task]:
        newest = TaskVersion.objects.filter(version=F("task__version")).prefetch_related("workflows__steps")
        tools: Any = Prefetch("tools", Tool.objects.order_by("pk"))
        return rows.select_related("agent").prefetch_related(Prefetch("versions", newest, "newest"), tools)

    def narrowed(self, query: Any) -> QuerySet[Task]:
        rows = super().narrowed(query.model_copy(update={"filter": {}}))
        if not query.filter:
            return rows
        newest = TaskVersion.objects.filter(MatchesFilter("metadata", query.filter), version=F("task__version"))
        return rows.filter(pk__in=newest.for_developer(self.developer_id).values("task_id"))

    def value(self, row: Any) -> TaskInfo:
        # A version added between the two queries hides the one that was asked for.
        version = row.newest[0] if row.newest else row.versions.get(version=row.version)
        return values.value(
            TaskInfo,
            version,
            **{name: getattr(row, name) for name in ("canonical_name", "created_at", "updated_at")},
            id=row.public_id,
            agent_id=row.agent.public_id,
            tools=list(map(_tool, row.tools.all())),
            workflows={flow.name: [step.definition for step in flow.steps.all()] for flow in version.workflows.all()},
        )

    def values_of(self, fields: Input) -> dict[str, Any]:
        return {**vars(fields), "workflows": {"main": vars(fields)["main"], **(fields.model_extra or {})}}

    def assign(self, row: Task, fields: dict[str, Any]) -> None:
        if "workflows" not in fields:
            raise Conflict("a task is not edited; upsert it, which adds a version")
        if fields["input_schema"]:
            validator(fields["input_schema"])
        row.canonical_name = row.canonical_name or fields["canonical_name"] or default_canonical_name(row)
        row.version += 1
        # The foreign keys are deferred, so the tools may go in before their task does.
        self._set_tools(row, fields["tools"])
        self.save(row)
        ours = {"developer_id": self.developer_id}
        kept = {name: fields[name] for name in ("name", "description", "input_schema", "inherit_tools", "metadata")}
        version = TaskVersion.objects.create(**ours, task=row, version=row.version, **kept)
        flows = Workflow.objects.bulk_create(
            Workflow(**ours, task_version=version, name=name) for name in fields["workflows"]
        )
        Step.objects.bulk_create(
            Step(**ours, workflow=flow, position=position, kind=step["kind_"], definition=step)
            for flow in flows
            for position, step in enumerate(fields["workflows"][flow.name])
        )

    def _set_tools(self, task: Task, tools: list[ToolFields]) -> None:
        Tool.objects.filter(task_id=task.pk).exclude(name__in=[tool.name for tool in tools]).delete()
        owners: dict[str, UUID] = {"developer_id": self.developer_id, "agent_id": task.agent_id, "task_id": task.pk}
        Tool.objects.bulk_create(
            [Tool(**owners, **_tool_columns(vars(tool))) for tool in tools],
            update_conflicts=True,
            unique_fields=["agent", "task", "name", "developer"],
            update_fields=["type", "description", "spec"],
        )


def validator(schema: dict[str, Any]) -> Any:
    kind = jsonschema.validators.validator_for(schema if isinstance(schema.get("$schema"), str) else {})
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise InvalidInput(f"is not a JSON Schema: {error.message[:300]}", field="input_schema") from None
    return kind(schema, registry=referencing.Registry())  # an empty registry fetches nothing
