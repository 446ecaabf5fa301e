"""Django's settings, from the environment."""

import json
import os
import secrets
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import environ
import psycopg
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from psycopg.conninfo import conninfo_to_dict

from memory.contract.conf import Settings
from memory.contract.folders import data_dir
from memory.standalone.postgres import LocalServer

env = environ.Env()
SITE_VARIABLES = ("DATA_DIR", "POOL_SIZE", "HTTPS")
AS_JSON = {"DEFAULT_TTL", "RECALL_TTL"} | {
    name for name, field in Settings.model_fields.items() if isinstance(field.default, list)
}
DJANGO_KEYS = {"dbname": "NAME", "user": "USER", "password": "PASSWORD", "host": "HOST", "port": "PORT"}


def database(url: str | None = None) -> dict[str, Any]:
    """The URL's database, else DATABASE_URL's, else the local one."""
    url = url or os.environ.get("DATABASE_URL")
    local = None if url else LocalServer(data_dir())
    try:
        options: dict[str, Any] = conninfo_to_dict(local.url if local else str(url))
    except psycopg.ProgrammingError:
        # We hide libpq's message, since it quotes the password.
        raise ImproperlyConfigured("The database URL must look like postgresql://user:password@host/name.") from None
    if local:  # another database may be behind a pooler, which would lose prepared statements
        options["prepare_threshold"] = 2
    options.setdefault("dbname", options.get("user", "postgres"))
    pool = {
        "min_size": 1,
        "max_size": env.int("MEMORY_POOL_SIZE", 16),
        "timeout": 0.5,
        "reconnect_timeout": 1,
    }
    return {
        "ENGINE": "memory.standalone.backend",
        **{key: options.pop(name, "") for name, key in DJANGO_KEYS.items()},
        "OPTIONS": {"connect_timeout": 5, **options, "pool": pool},
        "DISABLE_SERVER_SIDE_CURSORS": True,  # for PgBouncer
        "LOCAL_SERVER": local,
    }


def memory_settings() -> dict[str, Any]:
    """`MEMORY_X` becomes `MEMORY["X"]`. Other programs use the prefix too, so only a near miss is an error."""
    found: dict[str, Any] = {}
    for variable, value in os.environ.items():
        name = variable.removeprefix("MEMORY_")
        if name == variable or not value or name in SITE_VARIABLES:
            continue
        if name in Settings.model_fields:
            found[name] = value
            if name in AS_JSON:
                with suppress(ValueError):
                    found[name] = json.loads(value)
        elif close := get_close_matches(name, [*Settings.model_fields, *SITE_VARIABLES], n=1, cutoff=0.8):
            raise ImproperlyConfigured(f"{variable} is not a setting (did you mean MEMORY_{close[0]}?)")
    return found


def secret_key() -> str:
    """Made once and kept in the data folder, unless the environment has one."""
    if key := os.environ.get("DJANGO_SECRET_KEY"):
        return key
    path = data_dir() / "secret_key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.rename(path)
    return path.read_text()


def core_settings(url: str | None = None) -> dict[str, Any]:
    """The settings that a script needs, without those of the web site."""
    apps = ["admin", "auth", "contenttypes", "messages", "sessions", "staticfiles"]
    return {
        "INSTALLED_APPS": ["memory", *(f"django.contrib.{app}" for app in apps)],
        "DATABASES": {"default": database(url)},
        "MEMORY": memory_settings(),
        "MEDIA_ROOT": data_dir() / "files",
        "TIME_ZONE": "UTC",
        "USE_TZ": True,
    }
