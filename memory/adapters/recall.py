"""What every framework's adapter does before its model is called."""

import logging
from collections.abc import Sequence
from typing import Any

from memory.client.adapting import async_twin
from memory.client.chat import Chat
from memory.contract.errors import Unavailable
from memory.contract.inputs import edits, sdk_objects

logger = logging.getLogger("memory")


def with_recall(chat: Chat, messages: Sequence[Any], **options: Any) -> list[Any]:
    """The framework's messages, with recall in the user's turns. If the store is away, they have none."""
    try:
        return chat.prompt(history=messages, **options)
    except Unavailable as error:
        logger.warning("Going on without recall: %s", error)
        # They are bound to the recall that earlier turns had.
        unbound = (edits.without_thinking(sdk_objects.as_json(each)) for each in messages)
        return sdk_objects.in_place_of(messages, list(filter(None, unbound)))


def stored_early(chat: Chat, messages: Sequence[Any], **options: Any) -> bool:
    """Stores them in the middle of a run, and says whether that worked. If not, the run's end tries again."""
    try:
        if messages:
            chat.add(messages, **options)
    except Unavailable as error:
        logger.warning("The messages will be stored later: %s", error)
        return False
    return True


awith_recall, astored_early = async_twin(with_recall), async_twin(stored_early)
