"""`memory.connect()`: finds the database, and sets Django up if no project has."""

import os
import threading
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

import django
from django.apps import apps
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections as databases
from django.utils.functional import lazy

from memory import conf
from memory.db import connections, executor
from memory.standalone import database, environment

if TYPE_CHECKING:
    from memory.client import MemoryStore

_lock = threading.RLock()
_without_a_project = False
_aliases: dict[str | None, str] = {}  # by URL, once migrated


def connect(url: str | None = None, *, developer: str | None = None) -> "MemoryStore":
    """The store in the host project's database, else in DATABASE_URL's, else in a local one."""
    set_up_django()
    from memory.client import MemoryStore

    return MemoryStore(*executor.run_sync(partial(locate, url, developer)))


async def aconnect(url: str | None = None, *, developer: str | None = None) -> "MemoryStore":
    set_up_django()
    return await executor.run_async(partial(connect, url, developer=developer))


def set_up_django() -> None:
    global _without_a_project
    with _lock:
        if not settings.configured and not os.environ.get(ENVIRONMENT_VARIABLE):
            secret = lazy(environment.secret_key, str)()
            settings.configure(**environment.core_settings(), SECRET_KEY=secret, LOGGING_CONFIG=None)
            _without_a_project = True
        if not apps.apps_ready:
            django.setup()
    if not apps.is_installed("memory"):
        raise ImproperlyConfigured('Add "memory" to INSTALLED_APPS, and run migrate.')
    conf.settings()  # a bad setting fails here rather than in the first call


def locate(url: str | None, developer: str | None) -> tuple[UUID, str | None]:
    """The developer's id and the database's alias."""
    from memory.services import keys

    using = _alias_for(url) if url or _without_a_project else None
    with connections.unit(using):
        return keys.developer_id(developer), using


def _alias_for(url: str | None) -> str:
    with _lock:
        if url not in _aliases:
            # In a script the first database is the default, so that the models reach it too.
            alias = "default" if _without_a_project and not _aliases else f"memory_{len(_aliases)}"
            _register(alias, environment.database(url))
            with connections.unit(alias):
                database.migrate(alias, "memory")
            _aliases[url] = alias
        return _aliases[url]


def _register(alias: str, wanted: dict[str, object]) -> None:
    complete = databases.configure_settings({"default": wanted})["default"]
    # In place, because connections that were made and never opened hold this very dict.
    databases.settings.setdefault(alias, {}).update(complete)
    databases[alias].close()
    databases[alias].close_pool()  # type: ignore[attr-defined]
