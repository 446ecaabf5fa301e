import os
import secrets
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import CommandError, CommandParser
from django.db import connections as databases
from django.db import transaction
from django.urls import reverse

from memory.db import connections, sql
from memory.embedding.encoder import Encoder
from memory.embedding.providers import configured_space
from memory.errors import EmbeddingError
from memory.management.base import MemoryCommand
from memory.models import ApiKey
from memory.services import keys
from memory.standalone import database, server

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
        parser.add_argument("--threads", type=int, default=16)
        parser.add_argument("--no-upkeep", action="store_true", help="leave it to Celery")

    def run(self, **options: Any) -> None:
        host, port = options["host"], options["port"]
        try:
            listening = server.listen(host, port, options["threads"])
        except (OSError, ValueError, OverflowError) as error:
            raise CommandError(
                f"cannot listen on {host}:{port} ({error}); choose another with --port or PORT"
            ) from None
        self.check(tags=["memory"], databases=[connections.alias()])
        self._load_the_model()
        site = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{getattr(listening, 'effective_port', port)}"
        api = site + reverse("memory:healthz").removesuffix("healthz")
        welcome = self._first_run(api) if database.is_standalone(connections.alias()) else ""
        connections.release()

        def announce() -> None:
            self.stdout.write(f"{welcome}\nAdmin at {site}/admin/, API reference at {api}reference. Ctrl-C stops.")
            self.stdout.flush()

        server.run(listening, not options["no_upkeep"], announce)
        self._stop_the_database()

    def _load_the_model(self) -> None:
        if (space := configured_space()).provider == "local":
            self.stderr.write(f"Loading {space.model} (the first run downloads it)...", str)
            try:
                Encoder(space, None).query("hello")
            except EmbeddingError as error:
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
            databases.close_all()
            connections.connection().close_pool()
            if not local.has_clients():
                local.stop()
