"""Brings a database up to date, and knows whether it is the local one."""

import sys
import time

from django.core.management import call_command
from django.db import connections
from django.db.migrations.executor import MigrationExecutor

from memory.db.sql import lock_key
from memory.standalone.postgres import LocalServer


def local_server(alias: str) -> LocalServer | None:
    return connections[alias].settings_dict.get("LOCAL_SERVER")


def is_standalone(alias: str) -> bool:
    """Whether we set this database up, and so may migrate it. A host project runs its own migrations."""
    return "LOCAL_SERVER" in connections[alias].settings_dict


def _has_an_outdated_index(alias: str) -> bool:
    """As when the last `migrate` was interrupted."""
    from memory.services.indexing import upgrade  # which needs the models to be loaded

    return upgrade.outdated().using(alias).exists()


def migrate(alias: str, *apps: str) -> None:
    executor = MigrationExecutor(connections[alias])
    targets = [node for node in executor.loader.graph.leaf_nodes() if not apps or node[0] in apps]
    if not (executor.migration_plan(targets) or _has_an_outdated_index(alias)):
        return
    if executor.migration_plan(targets) and sys.stderr.isatty():
        print("Bringing the database up to date...", file=sys.stderr)
    # The lock is on a connection of its own, since each migration commits.
    guard = connections.create_connection(alias)
    guard.settings_dict = {**guard.settings_dict, "OPTIONS": {**guard.settings_dict["OPTIONS"], "pool": False}}
    try:
        guard.set_autocommit(False)
        with guard.cursor() as cursor:
            # A concurrent index build waits for every older snapshot, so this connection must not keep one.
            cursor.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            while not cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [lock_key("migrate")]).fetchone()[0]:
                time.sleep(0.1)
        call_command("migrate", *apps, database=alias, interactive=False, verbosity=0, skip_checks=True)
    finally:
        guard.rollback()
        guard.close()
