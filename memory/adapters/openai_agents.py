"""History, recall and tools for the OpenAI Agents SDK."""

import json
from collections.abc import Sequence
from inspect import signature
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from memory.adapters.recall import awith_recall
from memory.adapters.tools import NAMES, MemoryTools, aanswer, as_function, chosen, required_user
from memory.client.store import MemoryStore
from memory.contract.arguments import ChatContextOptions
from memory.contract.errors import missing_extra
from memory.types import Id, UserId

with missing_extra("openai-agents"):
    from agents import SessionSettings, Tool, TResponseInputItem, function_tool
    from agents.memory.session import await_session_mutation
    from agents.memory.session_settings import resolve_session_limit
    from agents.run_config import CallModelData, ModelInputData

__all__ = ["MemorySession"]


class MemorySession:
    """The SDK's `Session`, kept as a chat. `max_tokens` and the other options of `context` are for `recall`."""

    def __init__(
        self,
        store: MemoryStore,
        *,
        user: UserId | None = None,
        session: Id = "default",
        agent: Id | None = None,
        session_settings: SessionSettings | None = None,
        max_tokens: int = 2000,
        **options: Unpack[ChatContextOptions],
    ) -> None:
        user = required_user(store, user, "is required, unless the store is from `for_user`")
        self.session_id = str(session)
        self.session_settings = session_settings
        self._store, self._user, self._agent = store, user, agent
        self._chat = store.chat(user=user, session=session, agent=agent)
        self._options = {"recall_tokens": max_tokens, **options}
        self._pending: WeakKeyDictionary[Any, list[str]] = WeakKeyDictionary()  # by run

    # The runner passes its `wrapper` only if all four methods take one.
    async def get_items(self, limit: int | None = None, *, wrapper: Any = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)
        return await self._chat.amessages(limit=limit, exact=True) if limit is None or limit > 0 else []

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Any = None) -> None:
        """The runner saves a run's input before its guardrails have judged it, and never says that one has tripped.

        So the input is pending until the run saves what the model answered.
        """
        if not items:
            return
        if wrapper is not None and _ends_unanswered(items):
            stored = await await_session_mutation(self._chat.aadd(items, pending=True))
            self._pending.setdefault(wrapper, []).extend(message.id for message in stored)
        else:
            answered = self._pending.pop(wrapper, []) if wrapper is not None else []
            await await_session_mutation(self._chat.aadd(items, confirms=answered))

    async def pop_item(self, *, wrapper: Any = None) -> TResponseInputItem | None:
        return await await_session_mutation(self._chat.apop())

    async def clear_session(self, *, wrapper: Any = None) -> None:
        await await_session_mutation(self._chat.aclear())

    async def _atomic_replace_items(self, items: list[TResponseInputItem]) -> bool:
        """`OpenAIResponsesCompactionSession` looks for this name. Without it, it would clear the session for good."""
        await await_session_mutation(self._chat.aadd(items, replaces_history=True))
        return True

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter`. It adds recall to the user's turns, for this request only."""
        items = await awith_recall(self._chat, call.model_data.input, **self._options)
        return ModelInputData(input=items, instructions=call.model_data.instructions)

    def tools(self, names: Sequence[str] = NAMES) -> list[Tool]:
        """For `Agent(tools=...)`. They act for this session's user."""
        return [_tool(MemoryTools(self._store, self._user, self._agent), name) for name in chosen(names, "names")]


def _ends_unanswered(items: list[Any]) -> bool:
    """Whether nothing has answered the user's last message.

    What a model or a tool produces has an id. An instruction or a prefill after the user's words has none.
    """
    for item in reversed(items):
        if item.get("role") == "user" or item.get("id") or item.get("call_id"):
            return item.get("role") == "user"
    return False


def _tool(tools: MemoryTools, name: str) -> Tool:
    async def run(*values: Any, **arguments: Any) -> str:
        # The SDK passes arguments by position, and would send the `repr` of a dict.
        result = await aanswer(tools, name, **signature(function).bind(*values, **arguments).arguments)
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    function = as_function(name, run)
    return function_tool(function, strict_mode=False)  # a strict schema has no optional arguments
