"""Databases for tests. Migrating takes long, so it is done once, into a template that is kept between runs."""

import fcntl
import hashlib
import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module, metadata
from pathlib import Path

import psycopg
from django.apps import apps
from django.db import connection

from harness.site import ROOT
from tests.support.helpers import admin_url, database_url

# The migrations, the live code that they call, and what runs after them.
SHAPED_BY = ["memory.migrations", "memory.db", "memory.receivers", "memory.services.integration.groups"]
PREFIX = "test_template_"
KEPT = 4  # another branch and another Django each have their own


@contextmanager
def running_server():
    """The local one, unless TEST_DATABASE_URL names another. The last run to leave stops it."""
    if not (local := connection.settings_dict["LOCAL_SERVER"]):
        yield
        return
    with (local.data_dir / "runs.lock").open("a") as runs:
        fcntl.flock(runs, fcntl.LOCK_SH)
        local.start()
        yield
        try:
            fcntl.flock(runs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if not local.has_clients():
            local.stop()


@contextmanager
def temporary_database(migrated):
    """Gives its name."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(admin_url(), autocommit=True) as admin:
        if migrated:
            # Until this connection closes, so that no other run builds or drops the template meanwhile.
            admin.execute("SELECT pg_advisory_lock(hashtext(%s))", [PREFIX])
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template(admin) if migrated else 'template1'}")
        admin.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
    try:
        yield name
    finally:
        with psycopg.connect(admin_url(), autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def template(admin):
    name, draft = PREFIX + fingerprint(admin), f"{PREFIX}draft"
    newest_first = "SELECT datname FROM pg_database WHERE starts_with(datname, %s) ORDER BY oid DESC"
    existing = [each for (each,) in admin.execute(newest_first, [PREFIX])]
    if name not in existing:
        for stale in (draft, *existing[KEPT - 1 :]):
            admin.execute(f"DROP DATABASE IF EXISTS {stale} WITH (FORCE)")
        # Named only when whole, so that an interrupted run leaves no half of a template.
        admin.execute(f"CREATE DATABASE {draft}")
        migrate = [sys.executable, "-m", "django", "migrate", "--settings", "memory.standalone.settings"]
        subprocess.run(migrate, env=os.environ | {"DATABASE_URL": database_url(draft)}, cwd=ROOT, check=True)
        admin.execute(f"ALTER DATABASE {draft} RENAME TO {name}")
    return name


def fingerprint(admin):
    facts = [
        [path.read_bytes() for module in SHAPED_BY for path in sources(module)],
        sorted(model._meta.label for model in apps.get_models()),  # for their permissions
        f"{datetime.now(UTC):%Y-%m}",  # for the partitions
        [metadata.version(package) for package in ("django", "pgvector")],
        admin.execute("SELECT default_version FROM pg_available_extensions WHERE name = 'vector'").fetchall(),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def sources(module):
    path = Path(import_module(module).__file__)
    return sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
