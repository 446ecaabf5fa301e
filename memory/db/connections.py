"""Which database a call uses, and the care of its connection."""

import select
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from django import db
from django.apps import apps
from django.db import connections, router

from memory.errors import Conflict, LimitExceeded, MemoryStoreError, Unavailable

OPERATIONAL = (db.OperationalError, db.InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)

_alias: ContextVar[str | None] = ContextVar("alias", default=None)
_via: ContextVar[str] = ContextVar("via", default="")
_borrowed: ContextVar[Any] = ContextVar("borrowed", default=None)


def alias() -> str:
    """Reads go to the primary too: a replica could serve what was just forgotten."""
    return _alias.get() or router.db_for_write(apps.get_model("memory", "Memory"))


def connection() -> Any:
    return connections[alias()]


def via() -> str:
    """The entry point of the current call, as history records it."""
    return _via.get() or "orm"


@contextmanager
def bound(using: str | None = None, through: str = "") -> Iterator[None]:
    """Direct the calls inside at one database."""
    using_token, via_token = _alias.set(using or alias()), _via.set(through or _via.get())
    try:
        yield
    finally:
        _alias.reset(using_token)
        _via.reset(via_token)


@contextmanager
def unit(using: str | None = None, through: str = "") -> Iterator[None]:
    """One call's use of the database. A connection that the caller had open stays open."""
    with bound(using, through):
        wrapper = connection()
        _drop_if_dead(wrapper)
        token = _borrowed.set(wrapper if wrapper.connection is None else _borrowed.get())
        try:
            yield
        except Exception as error:
            if is_operational(error):
                raise typed(error) from error
            raise
        finally:
            release()
            _borrowed.reset(token)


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


def typed(error: Exception) -> MemoryStoreError:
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
