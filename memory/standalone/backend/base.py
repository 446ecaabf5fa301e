"""Django's PostgreSQL backend, which also starts the local server and says at once why it cannot connect."""

import atexit
import os
import time
from typing import Any

from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from memory.db.connections import has_hung_up
from memory.errors import Unavailable

BUSY_SECONDS = 30  # to wait for a connection of a database that is up
_inherited: list[Any] = []


class DatabaseWrapper(base.DatabaseWrapper):
    _connection_pools: dict[str, Any] = {}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not self.pool or self.pool.closed:
            self._reach(conn_params)
        if self.pool and self.pool.closed:
            self.pool.open(wait=True, timeout=BUSY_SECONDS)  # or the first call makes it grow for nothing
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                connection = super().get_new_connection(conn_params)
                if not (self.pool and has_hung_up(connection)):
                    return connection
                connection.close()
                self.pool.putconn(connection)
            except PoolTimeout:
                # The pool only ever says that it has waited.
                self._reach(conn_params)
                if time.monotonic() > deadline:
                    raise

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
    for pool in DatabaseWrapper._connection_pools.values():
        pool.close(timeout=1)


def _leave_pools_to_the_parent() -> None:
    """Kept referenced, because closing them here would hang up the parent's connections."""
    _inherited.extend(DatabaseWrapper._connection_pools.values())
    DatabaseWrapper._connection_pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_pools_to_the_parent)
