"""Collections such as `store.users`. Their fields are those of the REST resources."""

import builtins
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from memory.client.base import Bound, call, twin
from memory.infos import ExecutionInfo, FileInfo, JobInfo, MonthlyUsage, SecretInfo, UsageInfo
from memory.inputs.base import parse
from memory.inputs.platform import StatusChange
from memory.types import Id, Page

T = TypeVar("T")


class Listed(Bound, Generic[T]):
    def __init__(self, store: Bound, service: Any, parent: Any = None, parent_id: Id | None = None) -> None:
        super().__init__(store._developer_id, store._using, store._via)
        self._open: Callable[[], Any] = lambda: service.under(self._developer_id, parent, parent_id)
        self._service = service

    @call
    def get(self, id: Id) -> T:
        return self._open().get(id)

    @call
    def list(self, **options: Any) -> Page[T]:
        return self._open().list(parse(self._service.query, options))

    aget = twin(get)
    alist = twin(list)


class Log(Listed[T]):
    @call
    def create(self, **fields: Any) -> T:
        return self._open().create(parse(self._service.fields, fields))

    acreate = twin(create)


class Removable(Log[T]):
    @call
    def delete(self, id: Id) -> None:
        self._open().delete(id)

    adelete = twin(delete)


class Collection(Removable[T]):
    @call
    def update(self, id: Id, **fields: Any) -> T:
        """Change the fields given. Metadata is merged one level deep."""
        return self._open().update(id, parse(self._service.changes(), fields))

    aupdate = twin(update)


class Versioned(Removable[T]):
    @call
    def upsert(self, id: Id, **fields: Any) -> T:
        """Create it with this id, or add a version."""
        return self._open().upsert(id, parse(self._service.fields, fields))

    aupsert = twin(upsert)


class Executions(Removable[ExecutionInfo]):
    @call
    def change_status(self, id: Id, **fields: Any) -> None:
        self._open().change_status(id, parse(StatusChange, fields))

    achange_status = twin(change_status)


class Files(Collection[FileInfo]):
    @call
    def read(self, id: Id) -> bytes:
        return self._open().read(id)

    aread = twin(read)


class Secrets(Collection[SecretInfo]):
    @call
    def reveal(self, name: str) -> str:
        """The only way to a secret's value."""
        return self._open().reveal(name)

    areveal = twin(reveal)


class Usage(Log[UsageInfo]):
    @call
    def monthly(self) -> builtins.list[MonthlyUsage]:
        return self._open().monthly()

    amonthly = twin(monthly)


class Jobs(Listed[JobInfo]):
    @call
    def retry(self, id: Id) -> JobInfo:
        return self._open().retry(id)

    aretry = twin(retry)
