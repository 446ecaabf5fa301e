"""What every framework's adapter does before its model is called."""

import logging
from collections.abc import Sequence
from typing import Any

from memory.client.adapting import async_twin
from memory.client.store import MemoryStore
from memory.contract.errors import Unavailable
from memory.types import Id

logger = logging.getLogger("memory")

QUERY_MESSAGES = 50


def recall(store: MemoryStore, messages: str | Sequence[Any], **options: Any) -> str:
    """The context for these messages, which it does not repeat. It is empty if the store is away."""
    try:
        return store.context(messages, **options).text
    except Unavailable as error:
        logger.warning("Going on without recall: %s", error)
        return ""


arecall = async_twin(recall)


async def arecall_for_prompt(store: MemoryStore, prompt: Sequence[Any], session: Id, **options: Any) -> str:
    """Recalls for a prompt without repeating its last messages, or its whole session if it is longer than those."""
    excluded = session if len(prompt) > QUERY_MESSAGES else None
    return await arecall(store, prompt[-QUERY_MESSAGES:], exclude_session=excluded, **options)
