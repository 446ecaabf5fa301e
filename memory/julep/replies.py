"""Where Julep's shape of a value differs from that of `memory.infos`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from memory import infos
from memory.contract.replies import Envelope
from memory.types import Json


class TaskWithWorkflows(BaseModel, Envelope):
    """Any other key is a sub-workflow."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, list[Json]] = Field(init=False)

    id: str
    metadata: Json
    created_at: datetime
    updated_at: datetime
    agent_id: str
    version: int
    name: str
    canonical_name: str
    description: str
    input_schema: Json | None
    inherit_tools: bool
    tools: list[infos.ToolInfo]
    main: list[Json]

    @classmethod
    def around(cls, result: infos.TaskInfo, *members: Any) -> Any:
        return {**result.workflows, **{name: value for name, value in vars(result).items() if name != "workflows"}}

    def result(self) -> infos.TaskInfo:
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return infos.TaskInfo(workflows={"main": fields.pop("main"), **(self.model_extra or {})}, **fields)


@dataclass(frozen=True, kw_only=True)
class FileWithContent(infos.FileInfo, Envelope):
    content: str

    @classmethod
    def around(cls, result: Any, *members: Any) -> Any:
        return result  # the view has added the content

    def result(self) -> infos.FileInfo:
        return infos.FileInfo(**{name: value for name, value in vars(self).items() if name != "content"})


@dataclass
class TransitionTarget:
    workflow: str
    step: int
    scope_id: str


@dataclass(frozen=True, kw_only=True)
class TransitionInfo(infos.TransitionInfo, Envelope):
    current: TransitionTarget  # type: ignore[assignment]
    next: TransitionTarget | None  # type: ignore[assignment]

    @classmethod
    def around(cls, result: Any, *members: Any) -> Any:
        return result

    def result(self) -> infos.TransitionInfo:
        cursors: Any = {"current": vars(self.current), "next": self.next and vars(self.next)}
        return infos.TransitionInfo(**vars(self) | cursors)
