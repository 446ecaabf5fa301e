import json
import os
import secrets
import socket
import sys
import tempfile
from typing import Any, NoReturn

import loky
from django.contrib.auth import get_user_model
from django.core.management.base import CommandError, CommandParser
from django.db import connections as databases
from django.db import transaction
from django.urls import reverse

from memory.db import connections, sql
from memory.embedding.encoder import load_the_model
from memory.embedding.providers import IN_PROCESS, configured_space
from memory.management.base import MemoryCommand
from memory.models import ApiKey
from memory.search import metrics
from memory.services import keys
from memory.standalone import database

MOST_WORKERS = 4  # by default; each has a model, a cache and a pool of connections
WELCOME = """
These are shown only once.

  API key:      {key}
  Admin login:  {username} / {password}

  curl {api}memories -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' \
-d '{{"content": "Ana is allergic to peanuts", "user": "ana"}}'
"""


class Command(MemoryCommand):
    help = "Serve the REST API and the admin, and do the upkeep."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=os.environ.get("PORT") or 8000)
        parser.add_argument("--threads", type=int, default=32, help="of each worker")
        parser.add_argument(
            "--workers",
            type=int,
            default=os.environ.get("WEB_CONCURRENCY") or min(loky.cpu_count(), MOST_WORKERS),
            help=f"processes; one for each core that it may use, up to {MOST_WORKERS}",
        )
        parser.add_argument("--no-upkeep", action="store_true", help="leave it to Celery")

    def run(self, **options: Any) -> None:
        host, port = options["host"], options["port"]
        if os.name != "posix":
            raise CommandError("serve needs Linux or macOS; on Windows, use WSL or Docker")
        if not 0 <= port < 2**16:
            raise CommandError("--port must be from 0 to 65535")
        for name in ("workers", "threads"):
            if options[name] < 1:
                raise CommandError(f"--{name} must be at least 1")
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
            sockets = [socket.create_server(each[4], family=each[0]) for each in dict.fromkeys(found)]
        except (OSError, ValueError) as error:
            raise CommandError(
                f"cannot listen on {host}:{port} ({error}); choose another with --port or PORT"
            ) from None
        self.check(tags=["memory"], databases=[connections.alias()])
        self._prepare_the_model()
        site = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{sockets[0].getsockname()[1]}"
        api = site + reverse("memory:healthz").removesuffix("healthz")
        if database.is_standalone(connections.alias()):
            self.stdout.write(self._first_run(api))
        self._become_gunicorn(
            sockets, options, f"Admin at {site}/admin/, API reference at {api}reference. Ctrl-C stops."
        )

    def _become_gunicorn(self, sockets: list[socket.socket], options: dict[str, Any], announcement: str) -> NoReturn:
        folder, local = tempfile.mkdtemp(prefix="memory-serve-"), database.local_server(connections.alias())
        os.environ.setdefault(metrics.SHARED_FOLDER, folder)
        os.environ["AGENT_MEMORY_SERVE"] = json.dumps(
            {
                "folder": folder,
                "announcement": announcement,
                "upkeep": not options["no_upkeep"],
                "data_dir": local and str(local.data_dir),
            }
        )
        arguments = ["--config", "python:memory.standalone.server", "--pythonpath", ",".join(reversed(sys.path))]
        arguments += ["--workers", str(options["workers"]), "--threads", str(options["threads"])]
        for each in sockets:
            each.set_inheritable(True)
            arguments += ["--bind", f"fd://{each.fileno()}"]
        databases.close_all()
        connections.connection().close_pool()
        self.stdout.flush()
        os.execv(sys.executable, [sys.executable, "-m", "gunicorn", *arguments])

    def _prepare_the_model(self) -> None:
        if (space := configured_space()).provider in IN_PROCESS:
            self.stderr.write(f"Loading {space.model} (the first run downloads it)...", str)
        if error := load_the_model():
            self.stderr.write(f"Search is by keyword only until this is mended: {error}")

    def _first_run(self, api: str) -> str:
        username = os.environ.get("DJANGO_SUPERUSER_USERNAME") or "admin"
        password = os.environ.get("DJANGO_SUPERUSER_PASSWORD") or secrets.token_urlsafe(12)
        with transaction.atomic(connections.alias()):
            sql.lock([sql.lock_key("first run")])
            if get_user_model().objects.exists():
                return ""
            get_user_model().objects.create_superuser(username, password=password)
            key = keys.issue(ApiKey(name="first key"))
        return WELCOME.format(key=key, username=username, password=password, api=api)
