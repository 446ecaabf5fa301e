"""`memory.connect()` returns a `MemoryStore`."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Unpack
from uuid import UUID

from memory import infos
from memory.client import resources
from memory.client import typed_collections as typed
from memory.client.base import Transport
from memory.client.blocks import BlockCalls
from memory.client.chat import Chat
from memory.client.withdrawals import Recalls, Withdrawals
from memory.client.writing import WriteCalls
from memory.contract import operations
from memory.contract.arguments import PagingOptions
from memory.contract.declarations import Group
from memory.contract.principal import Agents, Principal
from memory.db.executor import async_twin
from memory.types import UNSET, ChatInfo, Id, Page, Unset, UserId

__all__ = ["MemoryStore"]


class MemoryStore(WriteCalls, BlockCalls):
    """One developer's memory. Every method that reaches the database has an async twin, with an `a` in front."""

    def __init__(self, developer_id: UUID, using: str | None = None, via: str = "python") -> None:
        self._open_transport = partial(_open_local_transport, developer_id, using, via)

    def chat(self, *, user: UserId | Unset = UNSET, session: Id = "default", agent: Id | None = None) -> Chat:
        """One conversation. Its first message creates it, unless it has no user. Each agent has its own default."""
        return Chat(self, user, session, agent)

    def chats(self, *, user: UserId | Unset = UNSET, **paging: Unpack[PagingOptions]) -> Page[ChatInfo]:
        """The conversations that a user has or takes part in, newest first."""
        return self._call(operations.LIST_CHATS, {"user": user, **paging})

    achats = async_twin(chats)

    def for_user(
        self, user: UserId, *, agents: Agents = "__all__", read_only: bool = False, share: bool = False
    ) -> "MemoryStore":
        """A store on which no call, by id either, reaches another user. It reads the knowledge of `agents`."""
        return self._narrowed_to(Principal(user=user, agents=agents, read_only=read_only, share=share))

    def _narrowed_to(self, caller: Principal) -> "MemoryStore":
        confined = MemoryStore._on(lambda: self._transport.narrowed_to(caller))
        confined._caller = caller
        return confined

    @staticmethod
    def _on(open_transport: Callable[[], Transport]) -> "MemoryStore":
        store = MemoryStore.__new__(MemoryStore)
        store._open_transport = open_transport
        return store

    def forget_developer(self, *, dry_run: bool = False) -> dict[str, int]:
        """Erase this developer with all its rows, keys and files, and return the counts by kind."""
        return self._call(operations.FORGET_DEVELOPER, locals())

    aforget_developer = async_twin(forget_developer)

    @property
    def withdrawals(self) -> Withdrawals:
        return Withdrawals(self)

    @property
    def recalls(self) -> Recalls:
        return Recalls(self)

    @property
    def keys(self) -> resources.Keys:
        return resources.Keys(self, operations.KEYS)

    @property
    def users(self) -> typed.UserCollection:
        return typed.UserCollection(self, operations.USERS)

    @property
    def agents(self) -> typed.AgentCollection:
        return typed.AgentCollection(self, operations.AGENTS)

    @property
    def sessions(self) -> typed.SessionCollection:
        return typed.SessionCollection(self, operations.SESSIONS)

    @property
    def projects(self) -> typed.ProjectCollection:
        return typed.ProjectCollection(self, _of_julep("PROJECTS"))

    @property
    def files(self) -> typed.FileCollection:
        return typed.FileCollection(self, _of_julep("FILES"))

    @property
    def secrets(self) -> typed.SecretCollection:
        return typed.SecretCollection(self, _of_julep("SECRETS"))

    @property
    def usage(self) -> typed.UsageCollection:
        return typed.UsageCollection(self, _of_julep("USAGE"))

    @property
    def jobs(self) -> resources.Jobs:
        return resources.Jobs(self, operations.JOBS)

    def tools(self, agent_id: Id) -> typed.ToolCollection:
        return typed.ToolCollection(self, _of_julep("TOOLS"), agent_id)

    def tasks(self, agent_id: Id) -> resources.Versioned[infos.TaskInfo]:
        return resources.Versioned(self, _of_julep("TASKS"), agent_id)

    def executions(self, task_id: Id) -> typed.ExecutionCollection:
        return typed.ExecutionCollection(self, _of_julep("EXECUTIONS"), task_id)

    def transitions(self, execution_id: Id) -> typed.TransitionCollection:
        return typed.TransitionCollection(self, _of_julep("TRANSITIONS"), execution_id)

    def relations(self, session_id: Id) -> typed.RelationCollection:
        return typed.RelationCollection(self, _of_julep("RELATIONS"), session_id)


def _of_julep(group: str) -> Group:
    return resolve_name(f"memory.julep.operations:{group}")


def _open_local_transport(developer_id: UUID, using: str | None, via: str) -> Transport:
    from memory.client import local  # which loads Django

    return local.open_transport(developer_id, using, via)
