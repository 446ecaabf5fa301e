"""`memory.import_data` and `memory.export_data`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from memory.client import MemoryStore
from memory.inputs.base import parse
from memory.services import lookup
from memory.transfer import export
from memory.transfer.base import Options, Report
from memory.transfer.importer import Importer


def import_data(store: MemoryStore, source: str | os.PathLike[str], *, wait: bool = True, **options: Any) -> Report:
    """A file, a folder or the URL of a LangGraph or mem0 database. docs/import-export.md has the options."""
    importer = Importer(store._developer_id, parse(Options, options))
    return MemoryStore(store._developer_id, store._using, "import")._run(partial(importer.run, source, wait))


def export_data(store: MemoryStore, path: str | os.PathLike[str], *, user: Any = None) -> int:
    """JSON Lines, or memories as CSV if the path ends in `.csv`. Returns the number of records."""
    name = None if user is None else lookup.checked(user, "user")
    return store._run(partial(export.to_path, Path(path), store._developer_id, name))
