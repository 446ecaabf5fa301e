"""`store.chat(...)`: one conversation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any, Unpack

from pydantic import BaseModel

from memory.arguments import ChatContextOptions
from memory.client.base import async_twin
from memory.client.reading import ReadCalls
from memory.errors import InvalidInput
from memory.inputs import sdk_objects
from memory.types import UNSET, ChatItem, Context, Id, MessageRecord, Unset, UserId

__all__ = ["Chat"]

QUERY_MESSAGES = 20


class Chat:
    """Its items are those of Chat Completions, the Responses API, Anthropic, LangChain or Pydantic AI."""

    def __init__(self, store: ReadCalls, user: UserId | Unset, session: Id, agent: Id | None) -> None:
        self._store = store
        self._name: dict[str, Any] = {"user": user, "agent": agent, "session": session}

    def add(
        self,
        items: Any,
        *,
        skip_known_ids: bool = False,
        pending: bool = False,
        confirms: Sequence[str] = (),
        wait: bool = True,
    ) -> list[MessageRecord]:
        """Append one item or several, whole or not at all. Each is a dict or an SDK's object.

        `pending` items are in the history, but are not recalled until a later call `confirms` their ids.
        """
        is_one = isinstance(items, Mapping | BaseModel) or is_dataclass(items)
        if isinstance(items, str) or not (is_one or isinstance(items, Iterable)):
            raise InvalidInput('must be messages, such as {"role": "user", "content": "Hi"}', field="items")
        listed = [items] if is_one else list(items)
        return self._store._transport.add_chat_items(
            **self._name,
            items=listed,
            classes=list(map(sdk_objects.class_of, listed)),
            skip_known_ids=skip_known_ids,
            pending=pending,
            confirms=confirms,
            wait=wait,
        )

    def messages(self, *, limit: int | None = None, max_tokens: int | None = None) -> list[Any]:
        """The latest, oldest first, as they were given. A budget never parts a tool call from its result."""
        return list(map(_as_given, self._latest(limit, max_tokens)))

    def pop(self) -> Any:
        """Remove the last item and return it, or `None` if there is none."""
        last = self._store._transport.pop_chat_item(**self._name)
        return last and _as_given(last)

    def clear(self) -> int:
        """Delete the messages and return their number. Facts that were saved on purpose stay."""
        return self._store._transport.clear_chat(**self._name)

    def context(
        self, *, max_tokens: int = 2000, in_prompt: int | None = None, **options: Unpack[ChatContextOptions]
    ) -> Context:
        """What to remember for the latest turns. If your prompt has only the last few, `in_prompt` says how many."""
        latest = [each.item for each in self._latest(QUERY_MESSAGES if in_prompt is None else max(in_prompt, 1), None)]
        owners = dict(self._name)
        session = owners.pop("session")
        if owners["user"] is UNSET and not self._store._caller:
            owners["visitor_session" if owners["agent"] else "session"] = session
        excluded = session if in_prompt is None else None
        return self._store._transport.context(
            query=latest, **owners, exclude_session=excluded, max_tokens=max_tokens, **options
        )

    def _latest(self, limit: int | None, max_tokens: int | None) -> list[ChatItem]:
        return self._store._transport.chat_items(**self._name, limit=limit, max_tokens=max_tokens)

    aadd = async_twin(add)
    amessages = async_twin(messages)
    apop = async_twin(pop)
    aclear = async_twin(clear)
    acontext = async_twin(context)


def _as_given(stored: ChatItem) -> Any:
    return sdk_objects.restored(stored.item, stored.python_class)
