"""`memory.import_data` and `memory.export_data`. What needs the models is imported once the store has set Django up."""

import os
from pathlib import Path
from typing import Any, Unpack

from memory.client.remote.transport import RemoteTransport
from memory.client.store import MemoryStore
from memory.contract.arguments import ImportOptions
from memory.contract.inputs.base import Owners, parse
from memory.transfer import remote
from memory.transfer.base import Options, Report
from memory.types import UNSET, Unset, UserId


def import_data(
    store: MemoryStore, source: str | os.PathLike[str], *, wait: bool = True, **options: Unpack[ImportOptions]
) -> Report:
    """A file, a folder or the URL of a LangGraph or mem0 database. docs/import-export.md has the options."""
    transport: Any = store._transport
    if isinstance(transport, RemoteTransport):
        return remote.import_file(transport, source, dict(options))
    from memory.services import confinement
    from memory.transfer.importer import Importer

    def run() -> Report:
        confinement.require_unbound()
        confinement.require_writable()
        return Importer(transport.developer_id, parse(Options, options)).run(source, wait)

    return transport.run(run, via="import")


def export_data(store: MemoryStore, path: str | os.PathLike[str], *, user: UserId | Unset = UNSET) -> int:
    """JSON Lines, or memories as CSV if the path ends in `.csv`. Returns the number of records."""
    transport: Any = store._transport
    if isinstance(transport, RemoteTransport):
        return remote.export_file(transport, Path(path), user)
    from memory.services import confinement
    from memory.transfer import export

    return transport.run(
        lambda: export.to_path(Path(path), transport.developer_id, confinement.parse(Owners, {"user": user}).user)
    )
