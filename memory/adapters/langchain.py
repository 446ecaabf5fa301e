"""LangChain: `MemoryMiddleware` for `create_agent`, and `MemoryRetriever`."""

import re
import zlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from typing import Annotated, Any, NotRequired, Unpack

from pydantic import ConfigDict, SkipValidation

from memory.adapters.recall import awith_recall, stored_early, with_recall
from memory.adapters.tools import MemoryTools, aanswer, as_function, chosen, required_user
from memory.client.adapting import async_twin
from memory.client.chat import Chat
from memory.client.store import MemoryStore
from memory.contract.arguments import ChatContextOptions
from memory.contract.errors import InvalidInput, missing_extra
from memory.text.markers import RECALLED_KEY
from memory.types import UNSET, Hit, Id, UserId

with missing_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.documents import Document
    from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolMessage
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.config import get_config
    from langgraph.runtime import Runtime, get_runtime

__all__ = ["MemoryMiddleware", "MemoryRetriever"]

FIRST_STEP = 1  # of a new thread
BRANCH = 200  # messages, by which a thread's branch is known
HIT_FIELDS = ("kind", "user", "agent", "session", "role", "title", "key", "score", "relevance")
_retrieved = ContextVar[list[Hit]]("retrieved")  # by the tool that is running


class MemoryState(AgentState[Any]):
    # In the checkpoint, so that a run that is resumed after an interrupt still knows which messages are its own.
    memory_seen: NotRequired[Annotated[dict[str, int], PrivateStateAttr]]
    memory_session: NotRequired[Annotated[Id, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any]):
    """Adds recall to the user's turns, and stores each step of a run as it ends.

    `user` and `session` are values, or functions of `runtime.context`. They default to the context's `user_id` and
    the run's `thread_id`. `tools` is `True` or some of their names. The other options are those of `store.context`.
    """

    state_schema = MemoryState

    def __init__(
        self,
        store: MemoryStore,
        *,
        user: UserId | Callable[[Any], UserId | None] | None = None,
        session: Id | Callable[[Any], Id | None] | None = None,
        agent: Id | None = None,
        tools: bool | Sequence[str] = False,
        max_tokens: int = 2000,
        **options: Unpack[ChatContextOptions],
    ) -> None:
        super().__init__()
        for name in options.keys() - ChatContextOptions.__annotations__.keys():
            raise InvalidInput("is not an option", field=name)
        self._store, self._user, self._session, self._agent = store, user, session, agent
        self._options: dict[str, Any] = {"recall_tokens": max_tokens, **options}
        self.tools = [self._tool(name) for name in chosen(tools)]

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        self._user_of(runtime)  # fails before any model is paid for
        # What comes before the last reply is history, and so is the input of an earlier run that failed.
        messages, earlier = state["messages"], state.get("memory_seen", {})
        unanswered = takewhile(lambda message: not isinstance(message, AIMessage), reversed(messages))
        given = {message.id for message in unanswered if earlier.get(str(message.id)) != _checksum(message)}
        history = [message for message in messages if message.id not in given]
        session = self._session_of(runtime, next(filter(None, given), None))
        start: Any = {**state, "memory_session": session, "memory_seen": _checksums(history)}
        # With nothing before it, the input starts a branch only if the thread has run before.
        is_branch = history or get_config().get("metadata", {}).get("langgraph_step", 0) > FIRST_STEP
        branch = [message.id for message in history[-BRANCH:] if message.id] if is_branch else None
        return {"memory_session": session} | self._store_new(start, runtime, branch=branch)

    def before_model(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        return self._store_new(state, runtime)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        if new := _unstored(state, runtime):
            self._chat(state, runtime).add(new, skip_known_ids=True)
        return {"memory_seen": _checksums(state["messages"])}

    abefore_agent, abefore_model, aafter_agent = map(async_twin, (before_agent, before_model, after_agent))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        messages = with_recall(self._chat(request.state, request.runtime), request.messages, **self._options)
        return handler(request.override(messages=messages))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        messages = await awith_recall(self._chat(request.state, request.runtime), request.messages, **self._options)
        return await handler(request.override(messages=messages))

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        with _watching_retrievers() as retrieved:
            return _marked(handler(request), retrieved)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        with _watching_retrievers() as retrieved:
            return _marked(await handler(request), retrieved)

    def _store_new(self, state: MemoryState, runtime: Runtime[Any], **options: Any) -> dict[str, Any]:
        is_stored = stored_early(self._chat(state, runtime), _unstored(state, runtime), skip_known_ids=True, **options)
        return {"memory_seen": _checksums(state["messages"]) if is_stored else state.get("memory_seen", {})}

    def _user_of(self, runtime: Runtime[Any]) -> UserId:
        context, user = runtime.context, self._user
        if callable(user):
            user = user(context)
        elif user is None:
            user = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
        return required_user(
            self._store, user, "is unknown: pass `user=`, or run the agent with a `user_id` in `context`"
        )

    def _session_of(self, runtime: Runtime[Any], run: str | None) -> Id:
        session = self._session(runtime.context) if callable(self._session) else self._session
        thread = runtime.execution_info.thread_id if runtime.execution_info else None
        return next(each for each in (session, thread, f"run-{run}") if each is not None)

    def _chat(self, state: Any, runtime: Runtime[Any]) -> Chat:
        session = state.get("memory_session") or self._session_of(runtime, None)
        return self._store.chat(user=self._user_of(runtime), session=session, agent=self._agent)

    def _tool(self, name: str) -> BaseTool:
        def owned() -> MemoryTools:
            return MemoryTools(self._store, self._user_of(get_runtime()), self._agent)

        def run(**arguments: Any) -> Any:
            return owned().answer(name, **arguments)

        async def arun(**arguments: Any) -> Any:
            return await aanswer(owned(), name, **arguments)

        return StructuredTool.from_function(as_function(name, run), as_function(name, arun))


class MemoryRetriever(BaseRetriever):
    """`store.search` as a retriever. `search_kwargs`, and the keywords of `invoke`, are its other options."""

    model_config = ConfigDict(extra="forbid")

    store: MemoryStore
    user: SkipValidation[Any] = UNSET
    agent: Id | None = None
    k: int = 4
    search_kwargs: dict[str, Any] = {}

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(self.store.search(query, **self._arguments(options)))

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(await self.store.asearch(query, **self._arguments(options)))

    def _arguments(self, options: dict[str, Any]) -> dict[str, Any]:
        arguments = {"user": self.user, "agent": self.agent, **self.search_kwargs, **options}
        arguments.pop("verbose", None)  # LangChain's own
        limit = arguments.pop("k", self.k)
        return {"limit": limit, **arguments}


def _unstored(state: MemoryState, runtime: Runtime[Any]) -> list[AnyMessage]:
    """This run's messages only, since the checkpoint's older ones may have been deleted or forgotten by now."""
    # A tool has called this agent, so a model wrote its prompt, and no user.
    is_delegated = runtime.execution_info and re.search(r"(^|\|)tools:", runtime.execution_info.checkpoint_ns)
    if is_delegated or "memory_seen" not in state:  # or it is resumed from before the middleware was added
        return []
    return [each for each in state["messages"] if each.id not in state["memory_seen"] and not _is_injected(each)]


def _is_injected(message: AnyMessage) -> bool:
    return isinstance(message, SystemMessage) or message.additional_kwargs.get("lc_source") == "summarization"


def _checksum(message: AnyMessage) -> int:
    return zlib.crc32(ascii(str(message.text)).encode())


def _checksums(messages: Sequence[AnyMessage]) -> dict[str, int]:
    return {str(message.id): _checksum(message) for message in messages}


@contextmanager
def _watching_retrievers() -> Iterator[list[Hit]]:
    token = _retrieved.set(hits := list[Hit]())
    try:
        yield hits
    finally:
        _retrieved.reset(token)
        _retrieved.get([]).extend(hits)  # a tool may have called this agent


def _marked(result: Any, retrieved: list[Hit]) -> Any:
    """Keeps a tool's result out of the index if it may quote our records, or it would outlive their deletion."""
    update = getattr(result, "update", None)  # of a `Command`
    for message in update.get("messages", ()) if isinstance(update, dict) else [result]:
        if retrieved and isinstance(message, ToolMessage):
            message.response_metadata[RECALLED_KEY] = True
    return result


def _documents(hits: list[Hit]) -> list[Document]:
    _retrieved.get([]).extend(hits)
    return list(map(_document, hits))


def _document(hit: Hit) -> Document:
    fields = {name: getattr(hit, name) for name in HIT_FIELDS if getattr(hit, name) is not None}
    metadata = {**fields, "occurred_at": hit.occurred_at.isoformat(), "metadata": hit.metadata}
    return Document(hit.content, id=hit.id, metadata=metadata)
