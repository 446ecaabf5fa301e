"""What adapters need of a store beyond its public calls. What needs Django is imported when it is called."""

from typing import TYPE_CHECKING, Any

from memory.client.connection import LazyStore
from memory.client.store import MemoryStore
from memory.contract import conf, operations
from memory.contract.inputs import base as inputs
from memory.db.executor import async_twin

if TYPE_CHECKING:
    from memory.client.local.items import LocalItems
    from memory.client.local.memories import LocalMemories

__all__ = [
    "LazyStore",
    "async_twin",
    "bound_user",
    "has_embedder",
    "items_of",
    "memories_of",
    "parse",
    "run_file_command",
]


def bound_user(store: MemoryStore) -> str | None:
    """The user of a store that `for_user` gave."""
    return store._caller.user_id if store._caller else None


def items_of(store: LazyStore) -> "LocalItems":
    transport = store._transport
    from memory.client.local.items import LocalItems

    return LocalItems(**vars(transport))


def memories_of(store: LazyStore) -> "LocalMemories":
    transport = store._transport
    from memory.client.local.memories import LocalMemories

    return LocalMemories(**vars(transport))


def run_file_command(store: MemoryStore, command: str, **fields: Any) -> str:
    """A command of Anthropic's memory tool, and its reply."""
    if command == "view":
        return store._call(operations.VIEW_FILE, fields)
    return store._call(operations.RUN_FILE_COMMAND, {"command": command, **fields})


def parse(model: type[inputs.In], data: Any) -> inputs.In:
    if not conf.django_is_configured():  # the limits are settings, and a script may have none yet
        _settings()
    return inputs.parse(model, data)


def has_embedder() -> bool:
    return _settings().EMBEDDER != "none"


def _settings() -> conf.Settings:
    from memory.standalone.setup import set_up_django

    set_up_django()
    return conf.settings()
