"""Runs of tasks. The database holds their state machine, so that no writer can break it."""

import json

from django.db import models
from django.db.models.functions import Now

from memory.db.constraints import Trigger
from memory.db.fields import LabelField, MetadataField, ValueField
from memory.db.partitions import Partitioned
from memory.models.base import (
    TenantModel,
    Timestamped,
    append_only_trigger,
    primary_key,
    tenant_constraints,
    tenant_fk,
    unchecked_developer_fk,
)

STATUS = {
    "": "queued",
    "init": "starting",
    "init_branch": "running",
    "step": "running",
    "wait": "awaiting_input",
    "resume": "running",
    "finish_branch": "running",
    "finish": "succeeded",
    "error": "failed",
    "cancelled": "cancelled",
}
WHILE_RUNNING = ["init_branch", "step", "wait", "finish_branch", "finish", "error", "cancelled"]
# What may follow each type. Nothing follows the others.
FOLLOWING = {
    "": ["init", "init_branch", "error", "cancelled"],
    "init": [name for name in WHILE_RUNNING if name != "finish_branch"],
    "wait": ["step", "resume", "finish_branch", "finish", "cancelled"],
    **dict.fromkeys(["init_branch", "step", "resume", "finish_branch"], WHILE_RUNNING),
}
ADVANCE = f"""
    DECLARE
        previous text;
        allowed text[];
    BEGIN
        SELECT last_type, transition_count + 1 INTO previous, NEW.sequence FROM memory_execution
        WHERE execution_id = NEW.execution_id AND developer_id = NEW.developer_id FOR NO KEY UPDATE;
        IF NOT FOUND THEN
            RAISE foreign_key_violation USING MESSAGE = 'the execution does not exist';
        END IF;
        allowed = ARRAY(SELECT jsonb_array_elements_text('{json.dumps(FOLLOWING)}'::jsonb -> previous));
        IF NEW.type <> ALL(allowed) THEN
            RAISE check_violation USING CONSTRAINT = 'memory_transition_order', MESSAGE = concat(
                NEW.type, ' cannot follow ', coalesce(nullif(previous, ''), 'the start'),
                '; allowed: ', coalesce(nullif(array_to_string(allowed, ', '), ''), 'nothing, for it has ended'));
        END IF;
        UPDATE memory_execution
        SET last_type = NEW.type, transition_count = NEW.sequence, output = NEW.output, updated_at = NEW.created_at
        WHERE execution_id = NEW.execution_id;
        RETURN NEW;
    END;
"""
DERIVED = """
    IF TG_OP = 'INSERT' THEN
        NEW.last_type = '';
        NEW.transition_count = 0;
        NEW.output = NULL;
        NEW.updated_at = NEW.created_at;
    ELSIF pg_trigger_depth() = 1 THEN  -- not from a transition, so only the metadata may change
        OLD.metadata = NEW.metadata;
        RETURN OLD;
    END IF;
    RETURN NEW;
"""


class Execution(TenantModel, Timestamped):
    screened_fields = ("input", "output", "metadata")

    id = primary_key("execution_id")
    task = tenant_fk("memory.Task", related_name="executions", db_index=False)
    task_version = tenant_fk("memory.TaskVersion", related_name="executions", on_delete=models.DO_NOTHING)
    input = ValueField(default=dict, blank=True)
    metadata = MetadataField()
    # These are copied from the newest transition, so that listing executions never reads the transitions.
    last_type = models.CharField("status", choices=STATUS, default="", blank=True, editable=False)
    transition_count = models.PositiveIntegerField(default=0, editable=False)
    output = ValueField(null=True, editable=False)

    class Meta:
        indexes = [models.Index(name="memory_execution_listing", fields=["task", "created_at", "id"])]
        constraints = [
            *tenant_constraints("execution", "task", "task_version", referenced=True),
            Trigger(name="memory_execution_derived", event="BEFORE INSERT OR UPDATE", body=DERIVED),
        ]

    def __str__(self) -> str:
        return f"execution {self.pk}"

    @property
    def status(self) -> str:
        return STATUS[self.last_type]

    @property
    def error(self) -> str | None:
        if self.last_type != "error":
            return None
        reason = self.output.get("error", self.output) if isinstance(self.output, dict) else self.output
        return reason if isinstance(reason, str | None) else json.dumps(reason, ensure_ascii=False)


class Transition(TenantModel):
    """The table's real key also has the partition columns; `id` alone is unique as every UUIDv7 is."""

    screened_fields = ("output", "metadata")

    id = primary_key("transition_id")
    developer = unchecked_developer_fk()
    execution = tenant_fk("memory.Execution", related_name="transitions", on_delete=models.DO_NOTHING, db_index=False)
    sequence = models.PositiveIntegerField(db_default=0, editable=False)
    type = models.CharField(choices={name: name for name in STATUS if name})
    current = ValueField()
    next = ValueField(null=True, blank=True)
    output = ValueField(null=True, blank=True)
    step_label = LabelField(null=True, blank=True)
    metadata = MetadataField()
    created_at = models.DateTimeField(db_default=Now(), editable=False)

    class Meta:
        constraints = [
            Partitioned(
                name="memory_transition_partitions",
                by_hash="execution_id",
                then="sequence",
                compressed=["output", "metadata"],
            ),
            *tenant_constraints("transition", "execution"),
            Trigger(name="memory_transition_order", event="BEFORE INSERT", body=ADVANCE),
            append_only_trigger("transition", "memory_execution", "execution_id"),
        ]

    def __str__(self) -> str:
        return f"{self.sequence}: {self.type}"
