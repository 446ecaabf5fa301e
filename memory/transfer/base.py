"""What readers are given, and what they give back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any, Literal

from memory import validation
from memory.errors import InvalidInput
from memory.inputs.base import Identifier, Input, Label

Format = Literal[
    "csv",
    "tsv",
    "xlsx",
    "json",
    "text",
    "markdown",
    "html",
    "pdf",
    "docx",
    "zip",
    "export",
    "langgraph",
    "mem0",
    "kuralle",
]
MAX_REPORTED = 100


class Options(Input):
    user: Identifier | None = None
    agent: Identifier | None = None
    format: Format | None = None
    columns: dict[Label, Label] = {}
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: Label | None = None
    table: Label | None = None
    skip_bad: bool = False
    dry_run: bool = False

    @property
    def owners(self) -> dict[str, Any]:
        return {"user": self.user, "agent": self.agent}


@dataclass(frozen=True)
class File:
    """It can be opened again and again, since every file is checked before it is stored."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    identity: str = ""  # what tells a changed file from another one

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)


@dataclass(frozen=True)
class Skipped:
    """Something left out on purpose, which the report counts by its reason."""

    reason: str


# Where it stands, and an input to store, a `Skipped`, or the `InvalidInput` that it was refused with.
Entries = Iterator[tuple[str, Any]]


def attempt(make: Callable[..., Any], *args: Any) -> Any:
    try:
        return make(*args)
    except InvalidInput as error:
        return error


@dataclass
class Report:
    added: int = 0
    present: int = 0
    refused: int = 0
    problems: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)

    def refuse(self, where: str, reason: object) -> None:
        self.refused += 1
        if len(self.problems) < MAX_REPORTED:
            self.problems.append(validation.clean_text(f"{where}: {reason}"))

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + count

    def count(self, added: int, of: int) -> None:
        self.added += added
        self.present += of - added

    def __str__(self) -> str:
        skipped = "".join(f"\nLeft out {count:,}: {reason}." for reason, count in self.skipped.items())
        return f"Added {self.added:,}, already present {self.present:,}, refused {self.refused:,}.{skipped}"
