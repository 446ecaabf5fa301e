"""Import and export through a server."""

import json
from collections import deque
from itertools import accumulate
from pathlib import Path
from typing import Any

from memory.client.remote.transport import RemoteTransport, unsupported
from memory.contract.errors import InvalidInput
from memory.transfer.base import Report, whole_or_not_at_all


def import_file(server: RemoteTransport, source: Any, options: dict[str, Any]) -> Report:
    """Uploads a file to the server, which embeds it in the background."""
    if "://" in str(source) or (path := Path(source).expanduser()).is_dir():
        raise unsupported("importing a database, or a folder that is not zipped,")
    if not path.exists():
        raise InvalidInput(f"there is no file or folder {str(path)!r}")
    with path.open("rb") as file:
        return Report(**server.request("POST", "import", options, files={"file": (path.name, file)}))


def export_file(server: RemoteTransport, path: Path, user: Any) -> int:
    as_csv = path.suffix.lower() == ".csv"
    with whole_or_not_at_all(path, "w+b") as draft:
        server.request("GET", "export", {"user": user, "format": "csv" if as_csv else "jsonl"}, into=draft)
        draft.seek(0)
        if as_csv:  # every cell is quoted, so a row ends where the quotes so far are even
            quotes = accumulate(line.count(b'"') for line in draft)
            return sum(count % 2 == 0 for count in quotes) - 1
        return json.loads(deque(draft, 1)[0])["end"]
