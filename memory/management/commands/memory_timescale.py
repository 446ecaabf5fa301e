from typing import Any

from memory.db import timescale
from memory.management.base import MemoryCommand
from memory.models import Transition


class Command(MemoryCommand):
    help = "Keep the transitions of executions in a compressed hypertable, where the database has TimescaleDB."

    def run(self, **options: Any) -> None:
        kept = timescale.convert(Transition)
        self.stdout.write("They are in a hypertable already." if kept is None else f"Moved {kept:,} transitions.")
