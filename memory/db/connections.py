"""Which database a call uses, and the care of its connection."""

import select
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from django import db
from django.apps import apps
from django.db import connections, router, transaction

from memory.contract.errors import Conflict, LimitExceeded, MemoryStoreError, Unavailable
from memory.db import forks, internals

OPERATIONAL = (db.OperationalError, db.InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)

_alias: ContextVar[str | None] = ContextVar("alias", default=None)
_via: ContextVar[str] = ContextVar("via", default="")
_borrowed: ContextVar[Any] = ContextVar("borrowed", default=None)
_used: set[str] = set()  # aliases


def alias() -> str:
    """The database to use. Reads go to the primary too, since a replica could serve what was just forgotten."""
    return _alias.get() or router.db_for_write(apps.get_model("memory", "Memory"))


def connection() -> Any:
    return connections[alias()]


def entry_point() -> str:
    """The entry point of the current call, as history records it."""
    return _via.get() or "orm"


@contextmanager
def use_database(using: str | None = None, via: str = "") -> Iterator[None]:
    """Direct the calls inside at one database."""
    forks.check()
    _used.add(using := using or alias())
    using_token, via_token = _alias.set(using), _via.set(via or _via.get())
    try:
        yield
    finally:
        _alias.reset(using_token)
        _via.reset(via_token)


@contextmanager
def unit_of_work(using: str | None = None, via: str = "") -> Iterator[None]:
    """One call's use of the database. A connection that the caller had open stays open."""
    with use_database(using, via):
        wrapper = connection()
        _drop_if_dead(wrapper)
        token = _borrowed.set(wrapper if wrapper.connection is None else _borrowed.get())
        try:
            yield
        except Exception as error:
            if is_operational(error):
                raise as_store_error(error) from error
            raise
        finally:
            release()
            _borrowed.reset(token)


@contextmanager
def atomic(kept: bool = True) -> Iterator[None]:
    """A transaction. With `kept=False` it is rolled back at the end, as for a dry run."""
    with _read_committed(connection()):
        yield
        if not kept:
            transaction.set_rollback(True, alias())


@contextmanager
def _read_committed(wrapper: Any) -> Iterator[None]:
    """A transaction of our own is READ COMMITTED, whatever the default, so that it sees what it has waited for."""
    if not wrapper.get_autocommit():
        with transaction.atomic(wrapper.alias):
            yield
        return
    raw = wrapper.connection
    before, raw.isolation_level = raw.isolation_level, psycopg.IsolationLevel.READ_COMMITTED

    def restore() -> None:
        if wrapper.connection is raw and raw.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            raw.isolation_level = before

    try:
        with transaction.atomic(wrapper.alias):
            # This must be the first hook, since a later one may give the connection back to the pool.
            transaction.on_commit(restore, wrapper.alias)
            yield
    finally:
        restore()


def release() -> None:
    """Return a connection that we took to the pool, as before a slow call to a model."""
    wrapper = _borrowed.get()
    if wrapper is connection() and wrapper.connection is not None and wrapper.pool and wrapper.autocommit:
        wrapper.close()


def sqlstate(error: BaseException) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def is_operational(error: BaseException | None) -> bool:
    """Whether the database failed, rather than the statement.

    A connection that ends in mid-reply can leave the driver with an internal error, or with another while it cleans up.
    """
    while isinstance(error, db.Error | psycopg.Error):
        if isinstance(error, OPERATIONAL) or type(error) in (psycopg.InternalError, psycopg.DatabaseError):
            return True
        error = error.__cause__ or error.__context__
    return False


def as_store_error(error: Exception) -> MemoryStoreError:
    reason = str(error).partition("\n")[0]
    if sqlstate(error).startswith("40"):
        return Conflict(f"a concurrent change got in the way; try again ({reason})")
    if sqlstate(error).startswith("54"):
        return LimitExceeded(f"the input is more than PostgreSQL allows: {reason}")
    return Unavailable(f"the database is unavailable: {reason}")


def _drop_if_dead(wrapper: Any) -> None:
    raw = wrapper.connection
    if raw is None or not wrapper.autocommit:
        return
    if has_hung_up(raw) and not wrapper.is_usable():
        wrapper.close()


def has_hung_up(raw: Any) -> bool:
    """An idle connection has something to read only if the server said goodbye. This costs no round trip."""
    if raw.closed:
        return True
    descriptor = raw.fileno()
    if not hasattr(select, "poll"):
        return bool(select.select([descriptor], [], [], 0)[0])
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(0))


@forks.after_fork
def _leave_connections_to_the_parent() -> None:
    for wrapper in connections.all(initialized_only=True) if _used else ():
        if wrapper.alias in _used and wrapper.connection is not None:
            forks.leave_to_the_parent(wrapper.connection, wrapper)
            wrapper.connection = None
            del connections[wrapper.alias]  # it may be in the middle of a transaction
    for name in _used:
        forks.leave_to_the_parent(internals.pools(connections[name]).pop(name, None))


def non_atomic(view: Any) -> Any:
    """Exempts a view from ATOMIC_REQUESTS, since no transaction may span a call to a model."""
    for name in connections:
        view = transaction.non_atomic_requests(name)(view)
    return view
