"""`store.chat(...)`: one conversation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any, Unpack

from pydantic import BaseModel

from memory.client.base import Client
from memory.contract import operations
from memory.contract.arguments import ChatContextOptions
from memory.contract.declarations import Operation
from memory.contract.errors import InvalidInput
from memory.contract.inputs import sdk_objects
from memory.db.executor import async_twin
from memory.types import UNSET, ChatItem, Context, Id, MessageRecord, Unset, UserId

__all__ = ["Chat"]

QUERY_MESSAGES = 20


class Chat:
    """Its items are those of Chat Completions, the Responses API, Anthropic, Gemini, LangChain or Pydantic AI."""

    def __init__(self, store: Client, user: UserId | Unset, session: Id, agent: Id | None) -> None:
        self._store = store
        self._name: dict[str, Any] = {"user": user, "agent": agent, "session": session}

    def add(
        self,
        items: Any,
        *,
        skip_known_ids: bool = False,
        pending: bool = False,
        confirms: Sequence[str] = (),
        branch: Sequence[str] | None = None,
        replaces_history: bool = False,
        wait: bool = True,
    ) -> list[MessageRecord]:
        """Append one item or several, whole or not at all. Each is a dict or an SDK's object.

        `pending` items are in the history, but are not recalled until a later call `confirms` their ids.
        """
        is_one = isinstance(items, Mapping | BaseModel) or is_dataclass(items)
        if isinstance(items, str) or not (is_one or isinstance(items, Iterable)):
            raise InvalidInput('must be messages, such as {"role": "user", "content": "Hi"}', field="items")
        listed = [items] if is_one else list(items)
        classes = list(map(sdk_objects.class_of, listed))
        options: dict[str, Any] = {
            "skip_known_ids": skip_known_ids,
            "pending": pending,
            "confirms": confirms,
            "wait": wait,
        }
        options |= {"branch": branch, "replaces_history": replaces_history}
        return self._call(operations.ADD_TO_CHAT, items=listed, classes=classes, **options)

    def messages(self, *, limit: int | None = None, max_tokens: int | None = None, exact: bool = False) -> list[Any]:
        """The latest, oldest first, as they were given.

        With a budget, or a limit that falls among tool calls and is not `exact`, a history that a provider accepts.
        """
        return list(
            map(_as_given, self._call(operations.CHAT_MESSAGES, limit=limit, max_tokens=max_tokens, exact=exact))
        )

    def prompt(
        self,
        *,
        max_tokens: int = 8000,
        recall_tokens: int | None = None,
        history: Sequence[Any] | None = None,
        **options: Unpack[ChatContextOptions],
    ) -> list[Any]:
        """The messages to send after your own system prompt: the history, with recall in the user's turns.

        `history` is for a framework that keeps its own. Those messages get the recall, and are not cut.
        """
        given = None if history is None else list(map(sdk_objects.as_json, history))
        sizes = {"max_tokens": max_tokens, "recall_tokens": recall_tokens}
        found = self._call(operations.CHAT_PROMPT, history=given, **sizes, **options)
        if history is None:
            return list(map(_as_given, found))
        return sdk_objects.in_place_of(history, [each.item for each in found])

    def pop(self) -> Any:
        """Remove the last item and return it, or `None` if there is none."""
        last = self._call(operations.POP_FROM_CHAT)
        return last and _as_given(last)

    def clear(self) -> int:
        """Delete the messages and return their number. Facts that were saved on purpose stay."""
        return self._call(operations.CLEAR_CHAT)

    def context(
        self, *, max_tokens: int = 2000, in_prompt: int | None = None, **options: Unpack[ChatContextOptions]
    ) -> Context:
        """What to remember for the latest turns. If your prompt has only the last few, `in_prompt` says how many."""
        limit = QUERY_MESSAGES if in_prompt is None else max(in_prompt, 1)
        latest = [each.item for each in self._call(operations.CHAT_MESSAGES, limit=limit, exact=True)]
        owners = dict(self._name)
        session = owners.pop("session")
        if owners["user"] is UNSET and not self._store._caller:
            owners["visitor_session" if owners["agent"] else "session"] = session
        excluded = session if in_prompt is None else None
        return self._store._call(
            operations.CONTEXT,
            dict(
                query=latest, **owners, exclude_session=excluded, for_session=session, max_tokens=max_tokens, **options
            ),
        )

    def _call(self, operation: Operation, **arguments: Any) -> Any:
        return self._store._call(operation, self._name | arguments)

    aadd = async_twin(add)
    amessages = async_twin(messages)
    aprompt = async_twin(prompt)
    apop = async_twin(pop)
    aclear = async_twin(clear)
    acontext = async_twin(context)


def _as_given(stored: ChatItem) -> Any:
    return sdk_objects.restored(stored.item, stored.python_class)
