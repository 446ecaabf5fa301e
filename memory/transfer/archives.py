"""The files inside a folder or a zip. Nothing is ever unpacked by its own name."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from memory.contract import validation
from memory.contract.errors import InvalidInput, LimitExceeded
from memory.transfer.base import ImportFile

MAX_RATIO = 200  # real exports unpack to 5 to 20 times their size
SMALL = 20 << 20
MAX_MEMBERS = 200_000
MAX_NESTING = 2


def on_disk(path: Path, name: str | None = None) -> ImportFile:
    return ImportFile(name or path.name, path.stat().st_size, lambda: path.open("rb"), str(path.resolve()))


@contextmanager
def uploaded(upload: Any) -> Iterator[ImportFile]:
    """Copies an upload to disk. It is known by its name alone, so a later upload of that name replaces the doc."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(upload.chunks())
        copy.flush()
        yield replace(on_disk(Path(copy.name), upload.name), identity="")


def in_folder(folder: Path) -> list[ImportFile]:
    return [on_disk(path, path.relative_to(folder).as_posix()) for path in sorted(folder.rglob("*")) if path.is_file()]


@contextmanager
def in_zip(file: ImportFile, depth: int) -> Iterator[list[ImportFile]]:
    if depth > MAX_NESTING:
        raise LimitExceeded(f"zips are nested more than {MAX_NESTING + 1} deep")
    with file.open() as data, tempfile.TemporaryFile() as copy:
        if depth:  # seeking inside a compressed member would unpack it again each time
            shutil.copyfileobj(data, copy)
        archive = require_sane(copy if depth else data)
        members = (member for member in archive.infolist() if not member.is_dir())
        yield [
            ImportFile(
                f"{file.name}/{member.filename}",
                member.file_size,
                partial(archive.open, member),
                file.identity and f"{file.identity}/{member.filename}",
            )
            for member in sorted(members, key=lambda member: member.filename)
        ]


def require_sane(data: IO[bytes]) -> zipfile.ZipFile:
    """Opens a zip, and refuses a locked or oversized one. It trusts the declared sizes, which `zipfile` enforces."""
    archive = zipfile.ZipFile(data)
    members = archive.infolist()
    unpacked, packed = sum(member.file_size for member in members), data.seek(0, 2)
    validation.check_limit(unpacked, "MAX_IMPORT_BYTES", "bytes once unpacked")
    if len(members) > MAX_MEMBERS or (unpacked > SMALL and unpacked > MAX_RATIO * packed):
        raise LimitExceeded(f"it unpacks to over {MAX_RATIO} times its size, or to over {MAX_MEMBERS:,} files")
    if any(member.flag_bits & 1 for member in members):
        raise InvalidInput("the zip is locked with a password")
    return archive


def is_hidden(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part not in (".", "..") for part in name.split("/"))
