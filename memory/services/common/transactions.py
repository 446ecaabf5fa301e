"""The transaction that every write runs in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from uuid import UUID

from django.db import IntegrityError, OperationalError

from memory.contract.errors import Conflict, NotFound
from memory.db import changes, connections, sql, test_cases
from memory.services import confinement

P = ParamSpec("P")
T = TypeVar("T")

ATTEMPTS = 4
# Deadlock, serialization failure, and a row that appeared or went while we looked.
LOST_A_RACE = {"40P01", "40001", "23503", "23505"}

_has_old_snapshot = ContextVar("has_old_snapshot", default=False)


def indexes_lock(developer_id: UUID) -> int:
    """The key of a lock that writers share. `reindex` briefly takes it alone, so that all writers see a new index."""
    return sql.lock_key("indexes", developer_id)


@contextmanager
def writing(developer_id: UUID) -> Iterator[None]:
    confinement.require_writable()
    test_cases.refuse_write_beside_one()
    nested = not connections.connection().get_autocommit()
    with connections.atomic():
        [(_, outer, _, isolation)] = sql.rows(
            """SELECT pg_advisory_xact_lock_shared(%s) IS NULL, current_setting('memory.via', true),
                      set_config('memory.via', %s, true), current_setting('transaction_isolation')""",
            [indexes_lock(developer_id), connections.entry_point()],
            prepare=True,
        )
        _has_old_snapshot.set(isolation in ("repeatable read", "serializable"))
        with changes.watched():
            yield
        if nested:  # restore `memory.via`, since what the caller's transaction does next is not ours
            sql.rows("SELECT set_config('memory.via', %s, true)", [outer or ""])


def has_old_snapshot() -> bool:
    """Whether this write is in a caller's transaction that cannot see what others have committed since it began."""
    return _has_old_snapshot.get()


def retrying(work: Callable[[], T]) -> T:
    """Runs the work, and again if it loses a race. The work must be one statement or one transaction."""
    attempt = 1
    while True:
        try:
            return work()
        except (IntegrityError, OperationalError) as error:
            if connections.sqlstate(error) not in LOST_A_RACE:
                raise
            if 'not present in table "memory_developer"' in str(error):
                raise NotFound("the developer has been forgotten", field="developer") from None
            if attempt == ATTEMPTS:
                raise Conflict(f"conflicts with another row: {str(error).splitlines()[0]}") from error
            attempt += 1


def write(service: Callable[Concatenate[UUID, P], T]) -> Callable[Concatenate[UUID, P], T]:
    """Run a service whole or not at all."""

    @wraps(service)
    def run(developer_id: UUID, /, *args: P.args, **kwargs: P.kwargs) -> T:
        def attempt() -> T:
            with writing(developer_id):
                return service(developer_id, *args, **kwargs)

        return retrying(attempt)

    return run
