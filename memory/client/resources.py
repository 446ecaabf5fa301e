"""Collections such as `store.users`. Their fields are those of the REST resources."""

import builtins
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Generic, TypeVar, Unpack

from memory.client.base import Client
from memory.contract import arguments, operations
from memory.contract.declarations import Group
from memory.db.executor import async_twin
from memory.infos import (
    ExecutionInfo,
    FileInfo,
    JobInfo,
    KeyInfo,
    MonthlyUsage,
    NewKey,
    SecretInfo,
    UsageInfo,
    UserInfo,
)
from memory.types import UNSET, Id, Page, Unset, UserId

T = TypeVar("T")


class Listed(Generic[T]):
    def __init__(self, store: Client, group: Group, parent_id: Id | None = None) -> None:
        self._store, self._group = store, group
        self._parent = {"parent_id": parent_id} if group.is_nested else {}

    def _call(self, action: str, /, **arguments: Any) -> Any:
        return self._store._call(self._group[action], arguments | self._parent)

    def get(self, id: UserId) -> T:
        return self._call("retrieve", id=id)

    def list(self, **options: Unpack[arguments.CollectionQuery]) -> Page[T]:
        return self._call("list", **options)

    aget = async_twin(get)
    alist = async_twin(list)


class Log(Listed[T]):
    def create(self, **fields: Any) -> T:
        return self._call("create", **fields)

    acreate = async_twin(create)


class Removable(Log[T]):
    def delete(self, id: Id) -> None:
        self._call("destroy", id=id)

    adelete = async_twin(delete)


class Collection(Removable[T]):
    def update(self, id: Id, **fields: Any) -> T:
        """Change the fields given. Metadata is merged one level deep."""
        return self._call("partial_update", id=id, **fields)

    aupdate = async_twin(update)


class Versioned(Removable[T]):
    def upsert(self, id: Id, **fields: Any) -> T:
        """Create it with this id, or add a version."""
        return self._call("upsert", id=id, **fields)

    aupsert = async_twin(upsert)


class Executions(Removable[ExecutionInfo]):
    def change_status(self, id: Id, **fields: Unpack[arguments.StatusArguments]) -> None:
        self._call("change_status", id=id, **fields)

    achange_status = async_twin(change_status)


class Files(Collection[FileInfo]):
    def read(self, id: Id) -> bytes:
        return self._call("content", id=id)

    aread = async_twin(read)


class Secrets(Collection[SecretInfo]):
    def reveal(self, name: str) -> str:
        """The only way to a secret's value."""
        return self._call("reveal", name=name)

    areveal = async_twin(reveal)


class Usage(Log[UsageInfo]):
    def monthly(self) -> builtins.list[MonthlyUsage]:
        return self._call("monthly")

    amonthly = async_twin(monthly)


class Jobs(Listed[JobInfo]):
    def retry(self, id: Id) -> JobInfo:
        return self._call("retry", id=id)

    aretry = async_twin(retry)


class Users(Collection[UserInfo]):
    def merge(self, user: UserId, *, into: UserId) -> dict[str, int]:
        """Move all that one user has to another, whole or not at all. Returns the counts by kind."""
        return self._store._call(operations.MERGE, {"user": user, "into": into})

    amerge = async_twin(merge)


class Keys(Listed[KeyInfo]):
    def create(
        self,
        *,
        name: str = "",
        user: UserId | Unset = UNSET,
        agents: Sequence[Id] = (),
        read_only: bool = False,
        ttl: timedelta | float | None = None,
        rate_limit: int | None = None,
        manage_keys: bool = False,
        share: bool = False,
    ) -> NewKey:
        """Its `secret` is given only this once. Bound to a `user`, it reads the knowledge of `agents` alone."""
        rights = {"user": user, "read_only": read_only, "manage_keys": manage_keys, "rate_limit": rate_limit}
        return self._call("create", name=name, agents=agents, share=share, ttl=ttl, **rights)

    def revoke(self, id: Id) -> KeyInfo:
        """Revoke this key, and every key that it made."""
        return self._call("revoke", id=id)

    acreate = async_twin(create)
    arevoke = async_twin(revoke)
