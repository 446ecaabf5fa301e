"""System checks. Those that query run with `migrate` and `check --database`."""

from typing import Any

from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, transaction
from django.utils.module_loading import import_string

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown, InvalidInput
from memory.db import connections, extension, grants
from memory.embedding.providers import DEFAULT_MODELS, IN_PROCESS, configured_space, embedder_for
from memory.services import status

DOTTED_PATHS = ["RERANKER", "PRINCIPAL", "BEFORE_WRITE", "AUTHENTICATION_CLASSES", "PERMISSION_CLASSES"]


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
        hint = f"Use {', '.join(map(repr, DEFAULT_MODELS))}, or the dotted path of an embedder class or function."
        return [checks.Error(f"MEMORY['EMBEDDER'] cannot be loaded: {error}", hint=hint, id="memory.E002")]
    return []


@checks.register("memory")
def check_dotted_paths(**kwargs: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = []
    for name in () if check_settings() else DOTTED_PATHS:
        try:
            paths = getattr(settings(), name)
            for path in filter(None, [paths] if isinstance(paths, str) else paths):
                import_string(path)
        except ImportError as error:
            hint = "Give the dotted path of a function or a class."
            found.append(checks.Error(f"MEMORY[{name!r}] cannot be loaded: {error}", hint=hint, id="memory.E005"))
    return found


@checks.register("memory")
def check_model(databases: Any = None, **kwargs: Any) -> list[checks.CheckMessage]:
    """Loading a model takes seconds, so only the checks that use the database go that far."""
    if check_settings() or settings().EMBEDDER not in IN_PROCESS:
        return []
    embedder: Any = embedder_for(configured_space())
    if problem := embedder.problem():
        return [checks.Error(problem[0], hint=problem[1], id="memory.E006")]
    try:
        if databases and settings().EMBEDDER == "sentence-transformers":
            embedder.loaded()
    except EmbedderDown as error:
        return [checks.Error(str(error), hint="Set EMBEDDING_MODEL to one that the library loads.", id="memory.E006")]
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
    found: list[checks.CheckMessage] = []
    if granted := grants.problem():
        found.append(checks.Warning(granted[0], hint=granted[1], id="memory.W003"))
    if problem := extension.problem(connection):
        message, certain = problem
        return [
            *found,
            checks.Error(message, id="memory.E004") if certain else checks.Warning(message, id="memory.W001"),
        ]
    try:
        with transaction.atomic(connection.alias):
            indexes = list(status.indexes().filter(state="live"))
    except DatabaseError:  # not migrated yet
        return found
    hint = "Search keeps to the index as it was built. Run `manage.py memory_reindex` to move to the settings."
    notes = sorted({note for index in indexes for note in index.differences()})
    found += [checks.Warning(f"{note}.", hint=hint, id="memory.W002") for note in notes]
    return found + [checks.Warning(note, id="memory.W004") for note in status.hnsw_warning(indexes)]
