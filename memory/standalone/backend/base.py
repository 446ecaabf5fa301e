"""Django's PostgreSQL backend, which also starts the local server and says at once why it cannot connect."""

import atexit
import threading
import time
from collections import defaultdict
from typing import Any

from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from memory.contract.errors import Unavailable
from memory.db import forks, internals
from memory.db.connections import has_hung_up

BUSY_SECONDS = 30  # to wait for a connection of a database that is up
_opening = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    _lent: defaultdict[str, set[Any]] = defaultdict(set)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not self.pool:
            self._reach(conn_params)
        elif self.pool.closed:
            with _opening:  # or each of many first callers would open a connection to test the database
                if self.pool.closed:
                    self._reach(conn_params)
                    self.pool.open(wait=True, timeout=BUSY_SECONDS)  # wait, or the first call would grow the pool
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                connection = super().get_new_connection(conn_params)
                if not (self.pool and has_hung_up(connection)):
                    self._lent[self.alias].add(connection)
                    return connection
                connection.close()
                self.pool.putconn(connection)
            except PoolTimeout:
                # The pool's timeout does not say why, so we connect directly to learn the cause.
                if not self._is_busy():
                    self._reach(conn_params)
                if time.monotonic() > deadline:
                    raise

    def _is_busy(self) -> bool:
        """Whether other threads hold pooled connections. If so the database is up, and its role may allow no more."""
        return any(not raw.closed for raw in list(self._lent[self.alias]))

    def close(self) -> None:
        self._lent[self.alias].discard(self.connection)
        super().close()

    def _reach(self, conn_params: dict[str, Any]) -> None:
        if local := self.settings_dict.get("LOCAL_SERVER"):
            try:
                local.start()
            except (Unavailable, OSError) as error:
                raise self.Database.OperationalError(str(error)) from error
        elif self.pool:
            self.Database.connect(**conn_params).close()


@atexit.register
def _close_pools() -> None:
    for pool in internals.pools(DatabaseWrapper).values():
        pool.close(timeout=1)


@forks.after_fork
def _start_afresh() -> None:
    global _opening
    _opening = threading.Lock()
    for alias in DatabaseWrapper._lent:
        forks.leave_to_the_parent(internals.pools(DatabaseWrapper).pop(alias, None))
    DatabaseWrapper._lent.clear()
