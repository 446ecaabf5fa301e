from typing import Any

from django.core.management.base import CommandParser
from django.utils.module_loading import import_string

from memory.management.base import MemoryCommand


class Command(MemoryCommand):
    help = "Encrypt every stored secret with the newest key (`rotate`)."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["rotate"])

    def run(self, **options: Any) -> None:
        rotate = import_string("memory.julep.services.secrets.rotate")
        self.stdout.write(f"Encrypted {rotate():,} secrets anew. Older keys can now be dropped.")
