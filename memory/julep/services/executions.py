"""Executions and their transitions. We store and validate runs; an engine elsewhere performs them."""

from typing import Any

import jsonschema
from django.db import IntegrityError
from django.db.models import F, QuerySet
from referencing.exceptions import Unresolvable

from memory.contract.errors import Conflict, InvalidInput
from memory.infos import ExecutionInfo, TransitionInfo
from memory.julep.inputs.platform import Cursor, StatusChange, TransitionFields
from memory.julep.services import tasks
from memory.models import Execution, Task, Transition
from memory.services.common import paging, values
from memory.services.common.resources import Resource
from memory.types import Page


class ExecutionResource(Resource):
    model, info, parent = Execution, ExecutionInfo, Task

    def shown(self, rows: QuerySet[Execution]) -> QuerySet[Execution]:
        return rows.annotate(task_public_id=F("task__public_id"), version=F("task_version__version"))

    def value(self, row: Any) -> ExecutionInfo:
        output = row.output if row.transition_count else {}
        return values.value(ExecutionInfo, row, task_id=row.task_public_id, task_version=row.version, output=output)

    def assign(self, row: Execution, fields: dict[str, Any]) -> None:
        if row._state.adding:
            row.task_version = row.task.versions.latest("version")
            check_input(row.task_version.input_schema, fields["input"])
        elif "input" in fields:
            raise InvalidInput("cannot change once the execution exists", field="input")
        super().assign(row, {name: value for name, value in fields.items() if name in ("input", "metadata")})

    def change_status(self, id: Any, change: StatusChange) -> None:
        """Cancels or resumes an execution by storing the transition that an engine would write."""
        execution = self.find(id)
        last = execution.transitions.order_by("-sequence").first()
        at = Cursor(**(last.next or last.current)) if last else Cursor(workflow="main", step=0)
        if change.status == "cancelled":
            fields = TransitionFields(type="cancelled", current=at, output=change.reason)
        else:
            fields = TransitionFields(
                type="resume", current=at, next=at.model_copy(update={"step": at.step + 1}), output=change.input
            )
        TransitionResource(self.developer_id, execution=execution).create(fields)


def check_input(schema: dict[str, Any] | None, input: dict[str, Any]) -> None:
    try:
        problem = jsonschema.exceptions.best_match(tasks.validator(schema).iter_errors(input)) if schema else None
    except Unresolvable as error:
        raise InvalidInput(
            f"the task's schema refers to {error.ref[:200]!r}, and remote schemas are never fetched", field="input"
        ) from None
    except RecursionError:
        raise InvalidInput("the task's schema refers to itself without end", field="input") from None
    if problem:
        raise InvalidInput(problem.message[:300], field="input" + problem.json_path[1:200])


class TransitionResource(Resource):
    model, info, parent = Transition, TransitionInfo, Execution

    def value(self, row: Transition) -> TransitionInfo:
        return values.value(TransitionInfo, row, execution_id=str(row.execution_id), updated_at=row.created_at)

    def list(self, query: Any) -> Page[TransitionInfo]:
        rows = self.narrowed(query)
        rows = rows.filter(current__scope_id=str(query.scope_id)) if query.scope_id else rows
        return paging.numbered(rows, query, "sequence", self.value)

    def create(self, fields: Any) -> TransitionInfo:
        cursors = {
            name: cursor and cursor.model_dump(mode="json")
            for name, cursor in (("current", fields.current), ("next", fields.next))
        }
        row = self.new(**vars(fields) | cursors)
        try:
            self.writing(lambda: Transition.objects.bulk_create([row]))
        except IntegrityError as error:
            raise Conflict(str(error).splitlines()[0], field="type") from None
        return self.value(row)
