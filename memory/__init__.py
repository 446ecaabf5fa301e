"""Long-term memory for AI agents. Importable before Django is set up."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory.errors import Conflict, InvalidInput, LimitExceeded, MemoryStoreError, NotFound, Unavailable

if TYPE_CHECKING:
    from memory.client import MemoryStore
    from memory.standalone.connect import aconnect, connect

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
]

_LAZY = {"MemoryStore": "client", "aconnect": "standalone.connect", "connect": "standalone.connect"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'memory' has no attribute {name!r}")
    if name == "MemoryStore":  # it imports the models
        import_module("memory.standalone.connect").set_up_django()
    return getattr(import_module(f"memory.{_LAZY[name]}"), name)
