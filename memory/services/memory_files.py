"""The files of Anthropic's memory tool. Replies and errors are worded as in its SDK, since models know those.

A file is a doc whose key is its path. A folder is implied by its files; one that is left empty is kept as an empty doc
whose key ends in a slash.
"""

import json
import re
from typing import Any
from uuid import UUID

from django.db.models import Func, IntegerField
from django.db.models.functions import Now

from memory.contract import validation
from memory.contract.errors import Conflict, InvalidInput, NotFound
from memory.contract.inputs.memory_files import FileCommand, FileOwner, FileView
from memory.contract.inputs.records import NewDoc
from memory.db import sql
from memory.models import Doc
from memory.models.visibility import Visibility
from memory.services import docs, expiry, owners, records
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.indexing import passages

ROOT = "/memories"
INVALID = "not a path this module accepts"
MAX_LINES = 999_999
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Path:
    """`given` is how the model wrote it, and `key` is its one normal form."""

    def __init__(self, given: str) -> None:
        _require_root(given)
        self.given = given
        names: list[str] = []
        for name in given.split("/")[2:]:
            if name == "..":
                if not names:
                    raise InvalidInput(self.problem("path leads outside the root"))
                names.pop()
            elif name not in ("", "."):
                names.append(name)
        if UNPRINTABLE.search(given):
            raise InvalidInput(f"{self.problem(INVALID)}. the name has a character that cannot be shown")
        self.key = "/".join([ROOT, *names])
        validation.check_limit(len(self.key), "MAX_ID_CHARS", "characters", "path")
        self.parents = ["/".join([ROOT, *names[:depth]]) for depth in range(1, len(names))]

    def problem(self, what: str) -> str:
        relative = UNPRINTABLE.sub("\ufffd", self.given.removeprefix(ROOT).lstrip("/"))
        return f"memory: {what}: {json.dumps(relative, ensure_ascii=False)}"


class Files:
    """Those of one user with one agent, or with none."""

    def __init__(self, developer_id: UUID, owner: FileOwner) -> None:
        self.developer_id, self.owner = developer_id, owner
        owned = Doc.objects.filter(Visibility(developer_id, owner.user, owner.agent).owned_by_all())
        self.all = owned.filter(session=None, agent__isnull=owner.agent is None, key__startswith=f"{ROOT}/")
        self.live = self.all.unexpired()

    def under(self, key: str) -> Any:
        return self.live.filter(key__startswith=f"{key}/")

    def at(self, path: Path) -> Any:
        """The file, or all that the folder holds."""
        return self.live.filter(key=path.key) | self.under(path.key)

    def read(self, path: Path, *, lock: bool = False) -> Doc:
        rows = self.live.select_for_update(no_key=True, of=["self"]) if lock else self.live
        if doc := rows.filter(key=path.key).first():
            return doc
        if path.key == ROOT or self.under(path.key).exists():
            raise InvalidInput(path.problem("not a regular file"))
        raise NotFound(f"The path {path.given} does not exist. Please provide a valid path.")

    def add(self, key: str, content: str) -> None:
        # It skips validation, since a file may be blank but a doc that a caller adds may not.
        fields: dict[str, Any] = {"user": self.owner.user, "agent": self.owner.agent, "content": [content]}
        docs.add(self.developer_id, NewDoc.model_construct(key=key, title=key, **fields))

    def change(self, pk: UUID, **fields: Any) -> None:
        Doc.objects.filter(pk=pk).change(**fields)
        passages.index_missing(self.developer_id, Doc, [pk])

    def rewrite(self, doc: Doc, content: str) -> None:
        self.change(doc.pk, **Doc.content_fields([validation.document(content)]), occurred_at=Now())

    def refuse_under_a_file(self, path: Path) -> None:
        if self.live.filter(key__in=path.parents).exists():
            raise InvalidInput(path.problem("not a directory"))

    def removable(self, path: Path) -> Any:
        if path.key == ROOT:
            raise InvalidInput(path.problem(INVALID))
        self.refuse_under_a_file(path)
        return self.at(path)

    def make_room(self, path: Path) -> None:
        self.refuse_under_a_file(path)
        if path.key == ROOT or self.at(path).exists():
            raise Conflict(path.problem("already exists"))
        records.delete_all(self.developer_id, self.all.filter(key__in=[f"{parent}/" for parent in path.parents]))

    def keep_parent(self, path: Path) -> None:
        if path.parents and not self.under(path.parents[-1]).exists():
            self.add(f"{path.parents[-1]}/", "")


def view(developer_id: UUID, request: FileView) -> str:
    files, path = Files(developer_id, request), Path(request.path)
    size = Func("content", function="octet_length", output_field=IntegerField())
    sizes = dict(files.under(path.key).values_list("key", size))
    if sizes or path.key == ROOT:
        return _listing(path, sizes)
    lines = files.read(path).content.split("\n")
    if len(lines) > MAX_LINES:
        raise InvalidInput(f"File {path.given} exceeds maximum line limit of {MAX_LINES:,} lines.")
    shown = _numbered(lines, request.first_line, None if request.last_line == -1 else request.last_line)
    return f"Here's the content of {path.given} with line numbers:\n{shown}"


@write
def run(developer_id: UUID, command: FileCommand) -> str:
    # One lock for all the owner's files, since a command on a folder touches many.
    sql.lock([sql.lock_key("memory files", *owners.resolve_one(developer_id, (command.user, command.agent, None)))])
    return COMMANDS[command.command](Files(developer_id, command), command)


def _create(files: Files, command: FileCommand) -> str:
    path = Path(command.path)
    files.make_room(path)
    files.add(path.key, command.file_text)
    return f"File created successfully at: {path.given}"


def _str_replace(files: Files, command: FileCommand) -> str:
    doc, old = files.read(Path(command.path), lock=True), command.old_str
    if not (count := doc.content.count(old)):
        raise InvalidInput(f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}.")
    if count > 1:
        raise InvalidInput(
            f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
            f"{', '.join(map(str, _lines_with(old, doc.content)))}. Please ensure it is unique"
        )
    line = _lines_with(old, doc.content)[0]
    files.rewrite(doc, doc.content.replace(old, command.new_str))
    doc.refresh_from_db()  # BEFORE_WRITE may have changed it
    snippet = _numbered(doc.content.split("\n"), line - 2, line + 2)
    text = f"The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{snippet}"
    values.note_shown(doc)  # so that a retry does not quote a file that has been forgotten
    return text


def _insert(files: Files, command: FileCommand) -> str:
    doc, at = files.read(Path(command.path), lock=True), command.insert_line
    lines = doc.content.removesuffix("\n").split("\n") if doc.content else []
    if not 0 <= at <= len(lines):
        raise InvalidInput(f"Invalid `insert_line` parameter: {at}. It should be within the range [0, {len(lines)}].")
    content = "\n".join([*lines[:at], command.insert_text.rstrip("\n"), *lines[at:]])
    files.rewrite(doc, content.removesuffix("\n") + "\n")
    return f"The file {command.path} has been edited."


def _delete(files: Files, command: FileCommand) -> str:
    path = Path(command.path)
    if not records.delete_all(files.developer_id, files.removable(path)):
        raise NotFound(f"The path {path.given} does not exist")
    files.keep_parent(path)
    return f"Successfully deleted {path.given}"


def _rename(files: Files, command: FileCommand) -> str:
    _require_root(command.old_path, command.new_path)
    old = Path(command.old_path)
    if not (moving := list(files.removable(old).values_list("pk", "key"))):
        raise NotFound(old.problem("no such file or directory"))
    new = Path(command.new_path)
    files.make_room(new)
    if old.key in new.parents:
        raise InvalidInput(new.problem("file system error (EINVAL)"))
    expiry.make_way(files.all, key=None)
    for pk, key in moving:
        moved = validation.key(new.key + key.removeprefix(old.key))
        files.change(pk, key=moved, title=moved)
    files.keep_parent(old)
    return f"Successfully renamed {old.given} to {new.given}"


def _clear(files: Files, command: FileCommand) -> str:
    records.delete_all(files.developer_id, files.all)
    return "All memory cleared"


COMMANDS = {
    "create": _create,
    "str_replace": _str_replace,
    "insert": _insert,
    "delete": _delete,
    "rename": _rename,
    "clear": _clear,
}


def _require_root(*paths: str) -> None:
    for path in paths:
        if not f"{path}/".startswith(f"{ROOT}/"):
            raise InvalidInput(f"Path must start with {ROOT}, got: {validation.clean_text(path)}")


def _listing(folder: Path, sizes: dict[str, int]) -> str:
    """A folder's size is that of all it holds."""
    entries: dict[tuple[tuple[str, ...], str], int] = {}
    for key, size in sizes.items():
        names = tuple(key.removeprefix(f"{folder.key}/").split("/"))
        for depth, name in enumerate(names[:2], 1):
            if not name or name.startswith("."):
                break
            entry = names[:depth], "/" if depth < len(names) else ""
            entries[entry] = entries.get(entry, 0) + size
    lines = [
        f"Here're the files and directories up to 2 levels deep in {folder.given}, excluding hidden items:",
        f"{_size(sum(sizes.values()))}\t{folder.given}",
        *(f"{_size(size)}\t{folder.key}/{'/'.join(names)}{end}" for (names, end), size in sorted(entries.items())),
    ]
    return "\n".join(lines)


def _size(size: float) -> str:
    units = "BKMG"
    while size >= 1024 and len(units) > 1:
        size, units = size / 1024, units[1:]
    return f"{size:.{1 if size % 1 else 0}f}{units[0]}"


def _numbered(lines: list[str], first: int, last: int | None) -> str:
    first = max(first, 1)
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))


def _lines_with(part: str, content: str) -> list[int]:
    """The line of each match, overlapping ones too."""
    found, line, previous, at = [], 1, 0, content.find(part)
    while at >= 0:
        line += content.count("\n", previous, at)
        found.append(line)
        previous, at = at, content.find(part, at + 1)
    return found
