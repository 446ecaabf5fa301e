"""Sets Django up if no project has, and registers the databases that scripts name."""

import os
import threading

import django
from django.apps import apps
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections as databases
from django.utils.functional import lazy

from memory.contract import conf
from memory.db import connections
from memory.standalone import database, environment

_lock = threading.RLock()
_without_a_project = False
_aliases: dict[str | None, str] = {}  # by URL, once migrated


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


def database_alias(url: str | None) -> str | None:
    """The alias of the database to use, or `None` to leave the choice to the host project's router."""
    return _migrated_alias(url) if url or _without_a_project else None


def _migrated_alias(url: str | None) -> str:
    with _lock:
        if url not in _aliases:
            # In a script the first database is the default, so that the models reach it too.
            alias = "default" if _without_a_project and not _aliases else f"memory_{len(_aliases)}"
            _register(alias, environment.database(url))
            with connections.unit_of_work(alias):
                database.migrate(alias, "memory")
            _aliases[url] = alias
        return _aliases[url]


def _register(alias: str, wanted: dict[str, object]) -> None:
    complete = databases.configure_settings({"default": wanted})["default"]
    # In place, because connections that were made and never opened hold this very dict.
    databases.settings.setdefault(alias, {}).update(complete)
    databases[alias].close()
    databases[alias].close_pool()  # type: ignore[attr-defined]
