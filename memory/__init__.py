"""Long-term memory for AI agents. Importing it configures nothing, so it is safe before Django is set up."""

from memory import telemetry
from memory.client import MemoryStore
from memory.client.connection import aconnect, connect
from memory.client.querysets import ahybrid_search, hybrid_search
from memory.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryStoreError,
    NotFound,
    NotSupported,
    Unavailable,
)
from memory.integration.principal import Principal
from memory.integration.registry import register, unregister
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

telemetry.turn_off()
