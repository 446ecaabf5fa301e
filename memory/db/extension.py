"""The pgvector extension: is it usable here, and if not, what must be done."""

import re
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, transaction

from memory.db import sql

OLDEST = (0, 8)
OLDEST_SERVER = 15
STATE = """
    SELECT default_version, installed_version,
           EXISTS (SELECT FROM pg_available_extension_versions v
                   WHERE v.name = e.name AND (v.trusted OR current_setting('is_superuser') = 'on')),
           (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'
            AND to_regtype('vector') IS NULL)
    FROM pg_available_extensions e WHERE name = 'vector'
"""
NOT_ON_SERVER = (
    "The pgvector extension is not installed on the PostgreSQL server. Install pgvector 0.8 or later there "
    "(on Debian, the package postgresql-<major>-pgvector), then run migrate."
)


def create_step(connection: Any) -> str:
    return (
        f'Have a superuser run "CREATE EXTENSION vector;" in the database "{connection.settings_dict["NAME"]}", '
        'then run migrate. For test databases, run it in "template1" too.'
    )


def problem(connection: Any) -> tuple[str, bool] | None:
    """Why pgvector cannot be used here, if so, and whether that is certain.

    A lack of privilege is not certain, since managed services let ordinary roles create the extension.
    """
    if connection.pg_version < OLDEST_SERVER * 10_000:  # Django would leave out some unique constraints
        return f"PostgreSQL {connection.pg_version // 10_000} is too old. Upgrade to {OLDEST_SERVER} or later.", True
    with connection.cursor() as cursor:
        cursor.execute(STATE)
        state = cursor.fetchone()
    if state is None:
        return NOT_ON_SERVER, True
    available, installed, may_create, hidden_in = state
    if _numbers(installed or available) < OLDEST:
        fix = 'Install 0.8 or later on the server, then run "ALTER EXTENSION vector UPDATE;".'
        return f"pgvector {installed or available} is too old. {fix}", True
    if hidden_in:
        return (
            f"pgvector is in the schema {hidden_in}, which is not on the search path. Run "
            f'\'ALTER DATABASE "{connection.settings_dict["NAME"]}" SET search_path = "$user", public, {hidden_in};\', '
            f"and give this role USAGE on that schema.",
            True,
        )
    if not installed and not may_create:
        return (
            f"The pgvector extension is missing, and this role may not create it. {create_step(connection)}",
            False,
        )
    return None


def version() -> tuple[int, ...]:
    [(installed,)] = sql.rows("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    return _numbers(installed)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def create(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    if connection.vendor != "postgresql":
        raise ImproperlyConfigured(f"The memory app needs PostgreSQL, not {connection.display_name}.")
    message, certain = problem(connection) or (create_step(connection), False)
    if certain:
        raise ImproperlyConfigured(message)
    try:
        with transaction.atomic(connection.alias):
            schema_editor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError as error:
        raise ImproperlyConfigured(message) from error
