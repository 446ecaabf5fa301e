"""Blocks as files, in the folder format of Kuralle's `FilePersistentMemoryStore`. It needs no database."""

import os
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args
from urllib.parse import quote, unquote

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.types import DEFAULT_BLOCK_LIMIT, BlockRecord, BlockScope, Id

__all__ = ["FilePersistentMemoryStore"]

SCOPES = get_args(BlockScope)
RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)[1-9]", re.IGNORECASE)
MAX_NAME_BYTES = 255


def encode(segment: str) -> str:
    if segment in (".", ".."):
        return "%2E" * len(segment)
    if RESERVED_ON_WINDOWS.fullmatch(segment):
        return f"%{ord(segment[0]):02X}{segment[1:]}"
    return quote(segment, safe="@+")


def decode(name: str) -> str:
    """A name that cannot be decoded stands for itself."""
    try:
        return name if re.search("%(?![0-9a-fA-F]{2})", name) else unquote(name, errors="strict")
    except UnicodeDecodeError:
        return name


class FilePersistentMemoryStore:
    """`<root>/<scope>/<owner>/<key>.md`, with the same four calls as `MemoryStore`."""

    def __init__(self, root_dir: str | os.PathLike[str] | None = None) -> None:
        root = root_dir or os.environ.get("KURALLE_MEMORY_DIR") or Path.home() / ".kuralle" / "memories"
        self.root = Path(root).expanduser().resolve()

    def load_block(self, scope: BlockScope, owner: Id, key: str) -> BlockRecord | None:
        return self.read(self._path(scope, owner, key), scope, str(owner), key)

    def save_block(
        self, scope: BlockScope, owner: Id, key: str, content: str, *, char_limit: int | None = None
    ) -> BlockRecord:
        """The format has no place for `char_limit`, so it is neither kept nor checked."""
        path = self._path(scope, owner, key)
        if not isinstance(content, str):
            raise InvalidInput("must be a string", field="content")
        with validation.for_field("content"):
            data = validation.exact_text(content).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        for folder in path.parents[:3]:  # each of these folders may be new, so its entry must reach the disk too
            _sync(folder)
        return _block(scope, str(owner), key, content, datetime.now(UTC))

    def delete_block(self, scope: BlockScope, owner: Id, key: str) -> None:
        path = self._path(scope, owner, key)
        if path.exists():
            path.unlink(missing_ok=True)
            _sync(path.parent)

    def list_blocks(self, scope: BlockScope, owner: Id) -> list[str]:
        return sorted(
            {decode(file.stem) for file in self._path(scope, owner, "any").parent.glob("*.md") if file.is_file()}
        )

    def files(self) -> Iterator[tuple[Path, BlockScope, str, str]]:
        """Each block's file, scope, owner and key. Of two files for one key, the canonical one counts."""
        for scope in SCOPES:
            for path in sorted(self.root.glob(f"{scope}/*/*.md")):
                owner, key = decode(path.parent.name), decode(path.stem)
                canonical = self.root / scope / encode(owner) / f"{encode(key)}.md"
                if self._inside(path).is_file() and (path == canonical or not canonical.exists()):
                    yield path, scope, owner, key

    def read(self, path: Path, scope: BlockScope, owner: str, key: str) -> BlockRecord | None:
        try:
            with path.open("rb") as file:
                modified = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
                return _block(scope, owner, key, file.read().decode(errors="replace"), modified)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _path(self, scope: str, owner: Id, key: str) -> Path:
        if scope not in SCOPES:
            raise InvalidInput(f"must be one of {', '.join(SCOPES)}", field="scope")
        return self._inside(self.root / scope / _name(owner, "owner") / _name(key, "key", ".md"))

    def _inside(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.root):
            raise InvalidInput(f"{path} is a link that leads out of the store's folder")
        return path


def _name(value: Id, field: str, ending: str = "") -> str:
    with validation.for_field(field):
        name = encode(validation.id_text(value)) + ending
        if len(name) > MAX_NAME_BYTES:
            raise InvalidInput(f"is too long for a file name once encoded ({MAX_NAME_BYTES} bytes)")
    return name


def _block(scope: BlockScope, owner: str, key: str, content: str, updated_at: datetime) -> BlockRecord:
    limit = max(DEFAULT_BLOCK_LIMIT, validation.utf16_length(content))
    return BlockRecord(scope=scope, owner=owner, key=key, content=content, char_limit=limit, updated_at=updated_at)


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
