"""Long-term memory for AI agents. Importable before Django is set up."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory.errors import Conflict, InvalidInput, LimitExceeded, MemoryStoreError, NotFound, Unavailable

if TYPE_CHECKING:
    from memory.client import MemoryStore
    from memory.standalone.connect import aconnect, connect
    from memory.transfer.calls import export_data, import_data

__all__ = [
    "Conflict",
    "InvalidInput",
    "LimitExceeded",
    "MemoryStore",
    "MemoryStoreError",
    "NotFound",
    "Unavailable",
    "aconnect",
    "connect",
    "export_data",
    "import_data",
]

_LAZY = {
    "MemoryStore": "client",
    "aconnect": "standalone.connect",
    "connect": "standalone.connect",
    "export_data": "transfer.calls",
    "import_data": "transfer.calls",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'memory' has no attribute {name!r}")
    if not name.endswith("connect"):  # the others import the models
        import_module("memory.standalone.connect").set_up_django()
    return getattr(import_module(f"memory.{_LAZY[name]}"), name)
