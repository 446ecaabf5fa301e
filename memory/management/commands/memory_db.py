import os
from typing import Any

from django.core.management.base import CommandError, CommandParser

from memory.db import connections
from memory.management.base import MemoryCommand
from memory.standalone import database


class Command(MemoryCommand):
    help = "Print the database's URL (`url`), or stop the local one (`stop`)."
    needs_tables = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["url", "stop"])

    def run(self, **options: Any) -> None:
        local = database.local_server(connections.alias())
        if local and options["action"] == "stop":
            self.stdout.write("Stopped." if local.stop() else "It was not running.")
        elif local:
            local.start()  # it is not migrated, since a dump may be about to create the tables
            self.stdout.write(local.url)
        elif options["action"] == "url" and os.environ.get("DATABASE_URL"):
            self.stdout.write(os.environ["DATABASE_URL"])
        else:
            raise CommandError("the database in use is not the local one")
