"""Recall, stored turns and tools for Pydantic AI."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self, Unpack

from memory.adapters.recall import astored_early, awith_recall
from memory.adapters.tools import MemoryTools, aanswer, as_function, chosen, required_user
from memory.client.chat import Chat
from memory.client.store import MemoryStore
from memory.contract.arguments import ChatContextOptions
from memory.contract.errors import missing_extra
from memory.types import Id, UserId

with missing_extra("pydantic-ai"):
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler, WrapRunHandler
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import ModelRequestContext

__all__ = ["MemoryCapability"]

_is_in_a_run = ContextVar("is_in_a_run", default=False)


class MemoryCapability(AbstractCapability[Any]):
    """Adds recall to the user's turns, and stores each step of a run as it ends.

    `user` and `session` are values, or functions of the run's context. They default to its `user_id` and
    `conversation_id`. `max_tokens` and the other options are those of `context`.
    """

    def __init__(
        self,
        store: MemoryStore,
        *,
        user: UserId | Callable[[RunContext[Any]], UserId | None] | None = None,
        session: Id | Callable[[RunContext[Any]], Id] | None = None,
        agent: Id | None = None,
        tools: bool | Sequence[str] = False,
        max_tokens: int = 2000,
        **options: Unpack[ChatContextOptions],
    ) -> None:
        self._tool_names = chosen(tools)
        self._store, self._user, self._session, self._agent = store, user, session, agent
        self._options = {"recall_tokens": max_tokens, **options}
        self.this_run: _Run | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """Keeps this capability out of spec files, which cannot hold a store."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy(self)  # one agent serves many users at once
        user = self._user_of(ctx)
        chat = self._store.chat(user=user, session=self._session_of(ctx), agent=self._agent)
        own.this_run = _Run(MemoryTools(self._store, user, self._agent), chat, _is_in_a_run.get())
        return own

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not (self.this_run and self._tool_names):
            return None
        return FunctionToolset([_tool(self.this_run.tools, name) for name in self._tool_names], id="memory")

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        token = _is_in_a_run.set(True)
        try:
            return await handler()
        except Exception:
            await self._store_steps(ctx.messages, ctx)
            raise
        finally:
            _is_in_a_run.reset(token)

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        # Before a processor or a compaction can drop them.
        await self._store_steps(request_context.messages, ctx)
        return await handler(request_context)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # What this hook changes goes only to the model, and not into the history.
        assert self.this_run
        messages = await awith_recall(self.this_run.chat, request_context.messages, **self._options)
        return replace(request_context, messages=messages)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        assert self.this_run
        if messages := self.this_run.unstored(result.new_messages(), ctx):
            await self.this_run.chat.aadd(messages)
            self.this_run.waiting.clear()
        return result

    async def _store_steps(self, messages: list[ModelMessage], ctx: RunContext[Any]) -> None:
        assert self.this_run
        if await astored_early(self.this_run.chat, self.this_run.unstored(messages, ctx)):
            self.this_run.waiting.clear()

    def _user_of(self, ctx: RunContext[Any]) -> UserId:
        advice = "is unknown: give the capability a `user`, or the run a `user_id`"
        user = self._user(ctx) if callable(self._user) else self._user
        return required_user(self._store, ctx.user_id if self._user is None else user, advice)

    def _session_of(self, ctx: RunContext[Any]) -> Id:
        if self._session is None:
            return ctx.conversation_id or "default"
        return self._session(ctx) if callable(self._session) else self._session


@dataclass
class _Run:
    tools: MemoryTools
    chat: Chat
    is_delegated: bool  # then a model wrote its prompt, and no user
    seen: set[object] = field(default_factory=set)
    waiting: list[ModelMessage] = field(default_factory=list)

    def unstored(self, messages: list[ModelMessage], ctx: RunContext[Any]) -> list[ModelMessage]:
        """A processor may copy a message, so it is known by the times of its parts, and not by its identity."""
        for message in () if self.is_delegated else messages:
            parts = [getattr(part, "timestamp", None) or message.timestamp for part in message.parts]
            if (
                message.run_id == ctx.run_id
                and parts
                and (key := (message.kind, max(filter(None, parts), default=None))) not in self.seen
            ):
                self.seen.add(key)
                self.waiting.append(message)
        return self.waiting


def _tool(tools: MemoryTools, name: str) -> Tool[Any]:
    async def run(**arguments: Any) -> Any:
        return await aanswer(tools, name, **arguments)

    return Tool(as_function(name, run), takes_ctx=False)
