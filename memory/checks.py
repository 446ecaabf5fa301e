"""System checks. Those that query run with `migrate` and `check --database`."""

from typing import Any

from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, transaction
from django.utils.module_loading import import_string

from memory import validation
from memory.conf import settings
from memory.db import connections, extension
from memory.embedding.providers import DEFAULT_MODELS
from memory.errors import InvalidInput
from memory.services import status


@checks.register("memory")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    try:
        conf = settings()
        validation.language(conf.LANGUAGE)
        if conf.EMBEDDER not in DEFAULT_MODELS and not callable(target := import_string(conf.EMBEDDER)):
            target.embed  # noqa: B018
    except ImproperlyConfigured as error:
        return [checks.Error(str(error), hint="docs/settings.md lists the settings.", id="memory.E001")]
    except InvalidInput as error:
        return [checks.Error(f"MEMORY['LANGUAGE']: {error}", hint="Use a name such as 'german'.", id="memory.E001")]
    except (ImportError, AttributeError) as error:
        hint = "Use 'local', 'openai', 'none', or the dotted path of an embedder class or function."
        return [checks.Error(f"MEMORY['EMBEDDER'] cannot be loaded: {error}", hint=hint, id="memory.E002")]
    return []


@checks.register("memory")
def check_backend(**kwargs: Any) -> list[checks.CheckMessage]:
    connection = connections.connection()
    if connection.vendor == "postgresql":
        return []
    return [
        checks.Error(
            f"The memory app needs PostgreSQL, but the database {connection.alias!r} is {connection.display_name}.",
            hint="Set its ENGINE to 'django.db.backends.postgresql', or route the app to a database that is.",
            id="memory.E003",
        )
    ]


@checks.register("memory", checks.Tags.database)
def check_database(databases: Any = None, **kwargs: Any) -> list[checks.CheckMessage]:
    connection = connections.connection()
    if connection.alias not in (databases or ()) or check_backend() or check_settings():
        return []
    if found := extension.problem(connection):
        message, certain = found
        return [checks.Error(message, id="memory.E004") if certain else checks.Warning(message, id="memory.W001")]
    try:
        with transaction.atomic(connection.alias):
            notes = {note for index in status.indexes().filter(state="live") for note in index.differences()}
    except DatabaseError:  # not migrated yet
        return []
    hint = "Search keeps to the index as it was built. Run `manage.py memory_reindex` to move to the settings."
    return [checks.Warning(f"{note}.", hint=hint, id="memory.W002") for note in sorted(notes)]
