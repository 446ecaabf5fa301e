"""`store.withdrawals` and `store.recalls`."""

import builtins
from dataclasses import dataclass
from typing import Unpack

from memory.client.base import Client
from memory.contract import operations
from memory.contract.arguments import PagingOptions
from memory.db.executor import async_twin
from memory.types import UNSET, Id, Page, RecallInfo, Unset, UserId, Withdrawn


@dataclass(frozen=True)
class Withdrawals:
    _store: Client

    def list(self, *, user: UserId | Unset = UNSET) -> builtins.list[Withdrawn]:
        """All that is withdrawn of a user's, the latest first."""
        return self._store._call(operations.WITHDRAWALS["list"], {"user": user})

    def undo(self, withdrawal: Id) -> builtins.list[Withdrawn]:
        """Let what was withdrawn be recalled again, and return it."""
        return self._store._call(operations.WITHDRAWALS["undo"], {"id": withdrawal})

    alist = async_twin(list)
    aundo = async_twin(undo)


@dataclass(frozen=True)
class Recalls:
    _store: Client

    def get(self, id: Id) -> RecallInfo:
        """What one turn was given, and what has become of each line since."""
        return self._store._call(operations.RECALLS["retrieve"], {"id": id})

    def list(
        self,
        *,
        user: UserId | Unset = UNSET,
        session: Id | None = None,
        agent: Id | None = None,
        **paging: Unpack[PagingOptions],
    ) -> Page[RecallInfo]:
        """The latest first."""
        return self._store._call(
            operations.RECALLS["list"], {"user": user, "session": session, "agent": agent, **paging}
        )

    aget = async_twin(get)
    alist = async_twin(list)
