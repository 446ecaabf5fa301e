"""The Python API. `memory.connect()` returns a `MemoryStore`."""

from memory.client.reading import Reading
from memory.client.resources import Collection
from memory.client.writing import Writing
from memory.services import directory
from memory.types import AgentInfo, SessionInfo, UserInfo

__all__ = ["MemoryStore"]


class MemoryStore(Writing, Reading):
    """One developer's memory. Every method has an async twin whose name starts with `a`."""

    @property
    def users(self) -> Collection[UserInfo]:
        return Collection(self, directory.Users(self._developer_id))

    @property
    def agents(self) -> Collection[AgentInfo]:
        return Collection(self, directory.Agents(self._developer_id))

    @property
    def sessions(self) -> Collection[SessionInfo]:
        return Collection(self, directory.Sessions(self._developer_id))
