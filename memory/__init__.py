"""Long-term memory for AI agents. Importing it configures nothing, and each name loads its module when first used."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from memory.contract.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryStoreError,
    NotFound,
    NotSupported,
    Unavailable,
)

if TYPE_CHECKING:
    from memory.client.connection import aconnect, connect
    from memory.client.querysets import ahybrid_search, hybrid_search
    from memory.client.store import MemoryStore
    from memory.contract.principal import Principal
    from memory.db.registry import register, unregister
    from memory.text.credentials import mask_credentials
    from memory.transfer.calls import export_data, import_data

__all__ = [
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "LimitExceeded",
    "MemoryStore",
    "MemoryStoreError",
    "NotFound",
    "NotSupported",
    "Principal",
    "Unavailable",
    "aconnect",
    "ahybrid_search",
    "connect",
    "export_data",
    "hybrid_search",
    "import_data",
    "mask_credentials",
    "register",
    "unregister",
]

_NAMES = {
    "client.connection": ["aconnect", "connect"],
    "client.querysets": ["ahybrid_search", "hybrid_search"],
    "client.store": ["MemoryStore"],
    "contract.principal": ["Principal"],
    "db.registry": ["register", "unregister"],
    "text.credentials": ["mask_credentials"],
    "transfer.calls": ["export_data", "import_data"],
}

# These dependencies report to their makers unless told otherwise, and decide that when they are first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if not TYPE_CHECKING:  # a type checker would take any misspelled name for a real one

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES.items():
            if name in names:
                return getattr(import_module(f"memory.{module}"), name)
        raise AttributeError(f"module 'memory' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
