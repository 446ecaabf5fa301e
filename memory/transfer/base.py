"""What readers are given, and what they give back."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, Self

from pydantic import Field, model_validator

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Identifier, Input, Label, OptionalUser, named_owners
from memory.types import ImportFormat

MAX_REPORTED = 100
FORMULA_START = r"(?=\s*[=+\-@＝＋－＠]|[\t\r])"  # an export puts an apostrophe before such a cell
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # starts an xls or a doc, and a newer file that has a password


class Options(Input):
    user: OptionalUser = None
    agent: Identifier | None = None
    format: ImportFormat | None = None
    columns: dict[Label, Label] = {}
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: Label | None = None
    table: Label | None = None
    skip_bad: bool = False
    replace: bool = Field(False, description="Supersede a table's earlier rows, even if few of them match.")
    add: bool = Field(False, description="Keep a table's earlier rows.")
    remove_missing: bool = Field(False, description="Delete the docs of files that have left the zip.")
    dry_run: bool = False

    @model_validator(mode="after")
    def _replaces_or_adds(self) -> Self:
        if self.replace and self.add:
            raise InvalidInput("cannot be combined with replace", field="add")
        return self

    @property
    def owners(self) -> dict[str, Any]:
        return named_owners(user=self.user, agent=self.agent)


@dataclass(frozen=True)
class ImportFile:
    """It can be opened again and again, since every file is checked before it is stored."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    identity: str = ""  # its full path, if it has one, which tells a changed file from a different one

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)


@dataclass(frozen=True)
class Skipped:
    """Something left out on purpose, which the report counts by its reason."""

    reason: str


# Each row is its place in the file, with an input to store, a `Skipped`, or the `InvalidInput` that refused it.
ParsedRows = Iterator[tuple[str, Any]]


def attempt(make: Callable[..., Any], *args: Any) -> Any:
    try:
        return make(*args)
    except InvalidInput as error:
        return error


@dataclass(frozen=True)
class Stored:
    """Where something went."""

    kind: str
    user: str | None = None
    agent: str | None = None
    replaced: str = ""  # the title of a doc whose earlier text it replaced


@dataclass
class Report:
    added: int = 0
    present: int = 0
    refused: int = 0
    problems: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    changed: int = 0
    removed: int = 0
    clashes: list[str] = field(default_factory=list)  # where a correction by hand was kept against the file
    missing: list[str] = field(default_factory=list)  # the files that have left a folder or a zip, whose docs stay

    def clash(self, text: str) -> None:
        self.skip("records that clash with a correction")
        if len(self.clashes) < MAX_REPORTED:
            self.clashes.append(validation.clean_text(text))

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
        named = "".join(f"\n{each}." for each in self.clashes)
        named += "".join(f"\nNo longer there (--remove-missing deletes its doc): {name!r}" for name in self.missing)
        changes = f" changed {self.changed:,}, removed {self.removed:,}," if self.changed or self.removed else ""
        counts = f"Added {self.added:,},{changes} already present {self.present:,}, refused {self.refused:,}."
        return counts + skipped + named


@contextmanager
def whole_or_not_at_all(path: Path, mode: str, **options: Any) -> Iterator[Any]:
    """A file that appears once it is complete, and that only its owner can read."""
    with tempfile.NamedTemporaryFile(mode, dir=path.absolute().parent, delete=False, **options) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
