import os
import secrets
import sys
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import CommandError, CommandParser
from django.db import connections as databases
from django.db import transaction
from django.urls import reverse

from memory.db import connections, sql
from memory.embedding.encoder import Encoder
from memory.embedding.providers import IN_PROCESS, configured_space
from memory.errors import EmbeddingError
from memory.management.base import MemoryCommand
from memory.models import ApiKey
from memory.services import keys
from memory.standalone import database, server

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
            default=os.environ.get("WEB_CONCURRENCY") or default_workers(),
            help=f"processes; on Linux one for each core, up to {MOST_WORKERS}",
        )
        parser.add_argument("--no-upkeep", action="store_true", help="leave it to Celery")

    def run(self, **options: Any) -> None:
        host, port = options["host"], options["port"]
        for name in ("workers", "threads"):
            if options[name] < 1:
                raise CommandError(f"--{name} must be at least 1")
        try:
            sockets = server.bind(host, port)
        except (OSError, ValueError, OverflowError) as error:
            raise CommandError(
                f"cannot listen on {host}:{port} ({error}); choose another with --port or PORT"
            ) from None
        self.check(tags=["memory"], databases=[connections.alias()])
        self._prepare_the_model()
        site = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{sockets[0].getsockname()[1]}"
        api = site + reverse("memory:healthz").removesuffix("healthz")
        welcome = self._first_run(api) if database.is_standalone(connections.alias()) else ""
        connections.release()

        def announce() -> None:
            self.stdout.write(f"{welcome}\nAdmin at {site}/admin/, API reference at {api}reference. Ctrl-C stops.")
            self.stdout.flush()

        def serve(turn: Any) -> None:
            server.run(server.create(sockets, options["threads"]), not options["no_upkeep"], load_the_model, turn)

        if options["workers"] == 1:
            server.run(server.create(sockets, options["threads"]), not options["no_upkeep"], announce)
        else:
            from memory.standalone import workers  # which needs `fork`

            self._disconnect()
            workers.run(sockets, options["workers"], serve, announce)
        self._stop_the_database()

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

    def _stop_the_database(self) -> None:
        """Unless another program is using it."""
        if local := database.local_server(connections.alias()):
            self._disconnect()
            if not local.has_clients():
                local.stop()

    def _disconnect(self) -> None:
        databases.close_all()
        connections.connection().close_pool()


def default_workers() -> int:
    """On macOS, a process that has used the system's libraries cannot safely fork."""
    return min(len(os.sched_getaffinity(0)), MOST_WORKERS) if sys.platform == "linux" else 1


def load_the_model() -> EmbeddingError | None:
    """So that no request waits for it."""
    try:
        if (space := configured_space()).provider in IN_PROCESS:
            Encoder(space, None).query("hello")
    except EmbeddingError as error:
        return error
    return None
