"""The commands of Anthropic's memory tool."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, model_validator

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Identifier, Input, UserIdentifier, text

NEEDED = {
    "create": ("path", "file_text"),
    "str_replace": ("path", "old_str", "new_str"),
    "insert": ("path", "insert_line", "insert_text"),
    "delete": ("path",),
    "rename": ("old_path", "new_path"),
    "clear": (),
}


def _path(value: str) -> str:
    """Checks only the length. A path is never cleaned, because two paths could then collide."""
    validation.check_limit(len(value), "MAX_CONTENT_CHARS", "characters")
    return value


FilePath = Annotated[str, text(_path)]
FileText = Annotated[str, text(validation.document)]


class FileOwner(Input):
    user: UserIdentifier
    agent: Identifier | None = None


class FileView(FileOwner):
    path: FilePath
    first_line: int = 1
    last_line: int = Field(-1, description="Inclusive; -1 is the end.")


class FileCommand(FileOwner):
    command: Literal["create", "str_replace", "insert", "delete", "rename", "clear"]
    path: FilePath = ""
    file_text: FileText = ""
    old_str: FileText = ""
    new_str: FileText = ""
    insert_line: StrictInt = 0
    insert_text: FileText = ""
    old_path: FilePath = ""
    new_path: FilePath = ""

    @model_validator(mode="after")
    def _has_its_fields(self) -> Self:
        needed, given = NEEDED[self.command], self.given("user", "agent", "command")
        if missing := [name for name in needed if name not in given]:
            raise InvalidInput("is required", field=missing[0])
        if extra := sorted(given.keys() - needed):
            raise InvalidInput(f"is not a field of {self.command}", field=extra[0])
        return self
