"""What an agent can do: tools, and tasks with their append-only versions."""

from typing import get_args

from django.db import models
from django.db.models.functions import Lower

from memory.db.fields import ContentField, IdField, LabelField, MetadataField, ValueField
from memory.models.base import (
    TenantModel,
    Timestamped,
    append_only_trigger,
    default_ids_trigger,
    primary_key,
    public_id,
    tenant_constraints,
    tenant_fk,
    timestamps_trigger,
)
from memory.types import ToolType


class Task(TenantModel, Timestamped):
    id = primary_key("task_id")
    public_id = public_id()
    agent = tenant_fk("memory.Agent", related_name="tasks")
    canonical_name = IdField()
    version = models.PositiveIntegerField(default=0, editable=False, help_text="The newest.")

    class Meta:
        constraints = [
            *tenant_constraints("task", "agent", referenced=True),
            models.UniqueConstraint(name="memory_task_public_id", fields=["public_id", "developer"]),
            models.UniqueConstraint(Lower("canonical_name"), "developer", name="memory_task_canonical_name"),
            default_ids_trigger("task", "public_id"),
            timestamps_trigger("task"),
        ]

    def __str__(self) -> str:
        return self.canonical_name


class TaskVersion(TenantModel, Timestamped):
    id = primary_key("task_version_id")
    task = tenant_fk("memory.Task", related_name="versions", on_delete=models.DO_NOTHING, db_index=False)
    version = models.PositiveIntegerField()
    name = LabelField()
    description = ContentField(blank=True)
    input_schema = ValueField(null=True, blank=True)
    inherit_tools = models.BooleanField(default=False)
    metadata = MetadataField()

    class Meta:
        constraints = [
            *tenant_constraints("taskversion", "task", referenced=True),
            models.UniqueConstraint(name="memory_taskversion_once", fields=["task", "version"]),
            append_only_trigger("taskversion", "memory_task", "task_id"),
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"


class Workflow(TenantModel):
    """`main`, or a sub-workflow."""

    id = primary_key("workflow_id")
    task_version = tenant_fk(
        "memory.TaskVersion", related_name="workflows", on_delete=models.DO_NOTHING, db_index=False
    )
    name = IdField()

    class Meta:
        constraints = [
            *tenant_constraints("workflow", "task_version", referenced=True),
            models.UniqueConstraint(name="memory_workflow_once", fields=["task_version", "name"]),
            append_only_trigger("workflow", "memory_taskversion", "task_version_id"),
        ]

    def __str__(self) -> str:
        return self.name


class Step(TenantModel):
    id = primary_key("step_id")
    workflow = tenant_fk("memory.Workflow", related_name="steps", on_delete=models.DO_NOTHING, db_index=False)
    position = models.PositiveIntegerField()
    kind = models.CharField()
    definition = ValueField()

    class Meta:
        ordering = ["position"]
        constraints = [
            *tenant_constraints("step", "workflow"),
            models.UniqueConstraint(name="memory_step_once", fields=["workflow", "position"]),
            append_only_trigger("step", "memory_workflow", "workflow_id"),
        ]

    def __str__(self) -> str:
        return f"{self.position}: {self.kind}"


class Tool(TenantModel, Timestamped):
    """An agent's, or that of one of its tasks."""

    id = primary_key("tool_id")
    agent = tenant_fk("memory.Agent", related_name="tools", db_index=False)
    task = tenant_fk("memory.Task", null=True, related_name="tools")
    type = models.CharField(choices={name: name for name in get_args(ToolType)})
    name = IdField()
    description = ContentField(null=True, blank=True)
    spec = ValueField(null=True, blank=True)

    class Meta:
        constraints = [
            *tenant_constraints("tool", "agent", "task"),
            models.UniqueConstraint(
                name="memory_tool_name", fields=["agent", "task", "name", "developer"], nulls_distinct=False
            ),
            timestamps_trigger("tool"),
        ]

    def __str__(self) -> str:
        return self.name
