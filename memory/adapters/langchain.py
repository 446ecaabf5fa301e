"""LangChain: `MemoryMiddleware` for `create_agent`, and `MemoryRetriever`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any, NotRequired, Unpack

from pydantic import ConfigDict, SkipValidation

from memory.adapters.recall import arecall, recall
from memory.adapters.tools import MemoryTools, aanswer, as_function, chosen, required_user
from memory.client.chat import QUERY_MESSAGES, Chat
from memory.client.store import MemoryStore
from memory.contract.arguments import ChatContextOptions
from memory.contract.errors import InvalidInput, missing_extra
from memory.types import UNSET, Hit, Id, UserId

with missing_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.documents import Document
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.runtime import Runtime, get_runtime

__all__ = ["MemoryMiddleware", "MemoryRetriever"]

HIT_FIELDS = ("kind", "user", "agent", "session", "role", "title", "key", "score", "relevance")


class MemoryState(AgentState[Any]):
    # In the checkpoint, so that a run that is resumed after an interrupt still knows which messages are its own.
    memory_ids_at_start: NotRequired[Annotated[list[str | None], PrivateStateAttr]]
    memory_input_ids: NotRequired[Annotated[list[str | None], PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any]):
    """Recalls before each call of the model, and stores the turn when the run ends.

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
        self._options: dict[str, Any] = {"agent": agent, "max_tokens": max_tokens, **options}
        self.tools = [self._tool(name) for name in chosen(tools)]

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        self._user_of(runtime)  # fails before any model is paid for
        # What comes before the last reply is history, and so is the input of an earlier run that failed.
        unanswered = takewhile(lambda message: not isinstance(message, AIMessage), reversed(state["messages"]))
        earlier = set(state.get("memory_ids_at_start", ()))
        return {
            "memory_ids_at_start": [message.id for message in state["messages"]],
            "memory_input_ids": [message.id for message in unanswered if message.id not in earlier],
        }

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        return self.before_agent(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        text = recall(self._store, _query(request.messages), user=self._user_of(request.runtime), **self._options)
        return handler(_with_context(request, text))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        user = self._user_of(request.runtime)
        text = await arecall(self._store, _query(request.messages), user=user, **self._options)
        return await handler(_with_context(request, text))

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> None:
        if turn := _turn(state):
            self._chat(runtime, turn).add(turn, skip_known_ids=True)

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> None:
        if turn := _turn(state):
            await self._chat(runtime, turn).aadd(turn, skip_known_ids=True)

    def _user_of(self, runtime: Runtime[Any]) -> UserId:
        context, user = runtime.context, self._user
        if callable(user):
            user = user(context)
        elif user is None:
            user = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
        return required_user(
            self._store, user, "is unknown: pass `user=`, or run the agent with a `user_id` in `context`"
        )

    def _chat(self, runtime: Runtime[Any], turn: list[AnyMessage]) -> Chat:
        session = self._session(runtime.context) if callable(self._session) else self._session
        if session is None:
            thread = runtime.execution_info.thread_id if runtime.execution_info else None
            session = f"run-{turn[0].id}" if thread is None else thread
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
        return list(map(_document, self.store.search(query, **self._arguments(options))))

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return list(map(_document, await self.store.asearch(query, **self._arguments(options))))

    def _arguments(self, options: dict[str, Any]) -> dict[str, Any]:
        arguments = {"user": self.user, "agent": self.agent, **self.search_kwargs, **options}
        arguments.pop("verbose", None)  # LangChain's own
        limit = arguments.pop("k", self.k)
        return {"limit": limit, **arguments}


def _turn(state: MemoryState) -> list[AnyMessage]:
    """This run's messages only, since the checkpoint's older ones may have been deleted or forgotten by now."""
    if "memory_ids_at_start" not in state:  # resumed from a checkpoint that is older than the middleware
        return []
    earlier = set(state["memory_ids_at_start"]) - set(state["memory_input_ids"])
    return [message for message in state["messages"] if message.id not in earlier and not _is_injected(message)]


def _is_injected(message: AnyMessage) -> bool:
    return isinstance(message, SystemMessage) or message.additional_kwargs.get("lc_source") == "summarization"


def _query(messages: Sequence[AnyMessage]) -> list[dict[str, str]]:
    """The latest messages up to the user's last, so every step of a run asks the same and the prompt can be cached."""
    spoken = [
        {"role": "user" if isinstance(message, HumanMessage) else "assistant", "content": str(message.text)}
        for message in messages
        if isinstance(message, HumanMessage | AIMessage) and message.text
    ]
    while spoken and spoken[-1]["role"] != "user":
        spoken.pop()
    return spoken[-QUERY_MESSAGES:]


def _with_context(request: ModelRequest[Any], text: str) -> ModelRequest[Any]:
    """Adds the context to the request's system message, which is never saved in the state."""
    if not text:
        return request
    system = request.system_message or SystemMessage("")
    if isinstance(system.content, str):
        content: Any = "\n\n".join(filter(None, (system.content, text)))
    else:
        content = [*system.content, {"type": "text", "text": text}]
    return request.override(system_message=system.model_copy(update={"content": content}))


def _document(hit: Hit) -> Document:
    fields = {name: getattr(hit, name) for name in HIT_FIELDS if getattr(hit, name) is not None}
    metadata = {**fields, "occurred_at": hit.occurred_at.isoformat(), "metadata": hit.metadata}
    return Document(hit.content, id=hit.id, metadata=metadata)
