"""What adapters need of a store beyond its public calls."""

from typing import TYPE_CHECKING, Any

from django.conf import settings as django_settings

from memory.client import MemoryStore
from memory.client.base import async_twin
from memory.client.connection import LazyStore
from memory.conf import settings
from memory.inputs import base as inputs
from memory.standalone.setup import set_up_django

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


def items_of(store: MemoryStore) -> "LocalItems":
    return store._transport.items()


def memories_of(store: MemoryStore) -> "LocalMemories":
    return store._transport.memories()


def run_file_command(store: MemoryStore, command: str, **fields: Any) -> str:
    """A command of Anthropic's memory tool, and its reply."""
    return store._transport.run_file_command(command, **fields)


def parse(model: type[inputs.In], data: Any) -> inputs.In:
    """The limits are settings, and a script may have none yet."""
    if not django_settings.configured:
        set_up_django()
    return inputs.parse(model, data)


def has_embedder() -> bool:
    set_up_django()
    return settings().EMBEDDER != "none"
