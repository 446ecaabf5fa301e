"""Recall, stored turns and tools for Pydantic AI."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, Unpack

from memory.adapters.recall import arecall_for_prompt
from memory.adapters.tools import MemoryTools, aanswer, as_function, chosen, required_user
from memory.client.store import MemoryStore
from memory.contract.arguments import ChatContextOptions
from memory.contract.errors import missing_extra
from memory.types import Id, UserId

with missing_extra("pydantic-ai"):
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import InstructionPart, ModelMessage
    from pydantic_ai.models import ModelRequestContext

__all__ = ["MemoryCapability"]


class MemoryCapability(AbstractCapability[Any]):
    """Recalls once for each run, and stores the run's new messages.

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
        self._options = {"max_tokens": max_tokens, **options}
        self.this_run: _Run | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        """Keeps this capability out of spec files, which cannot hold a store."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        own = copy(self)  # one agent serves many users at once
        own.this_run = _Run(MemoryTools(self._store, self._user_of(ctx), self._agent), self._session_of(ctx))
        return own

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not (self.this_run and self._tool_names):
            return None
        return FunctionToolset([_tool(self.this_run.tools, name) for name in self._tool_names], id="memory")

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # Instructions that an earlier hook adds are copied into the history. These go only to the model.
        assert self.this_run
        if self.this_run.recalled is None:
            self.this_run.recalled = await self._recall(self.this_run, request_context.messages)
        if not self.this_run.recalled:
            return request_context
        parameters = request_context.model_request_parameters
        parts = [*(parameters.instruction_parts or ()), InstructionPart(self.this_run.recalled, dynamic=True)]
        return replace(request_context, model_request_parameters=replace(parameters, instruction_parts=parts))

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        assert self.this_run
        if messages := result.new_messages():
            chat = self._store.chat(user=self._user_of(ctx), session=self.this_run.session, agent=self._agent)
            await chat.aadd(messages)
        return result

    async def _recall(self, run: "_Run", messages: list[ModelMessage]) -> str:
        owners = {"user": run.tools.user, "agent": self._agent}
        return await arecall_for_prompt(self._store, messages, run.session, **owners, **self._options)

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
    session: Id
    recalled: str | None = None


def _tool(tools: MemoryTools, name: str) -> Tool[Any]:
    async def run(**arguments: Any) -> Any:
        return await aanswer(tools, name, **arguments)

    return Tool(as_function(name, run), takes_ctx=False)
