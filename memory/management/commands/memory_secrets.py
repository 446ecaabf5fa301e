from typing import Any

from django.core.management.base import CommandParser

from memory.management.base import MemoryCommand
from memory.services.platform import secrets


class Command(MemoryCommand):
    help = "Encrypt every stored secret with the newest key (`rotate`)."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["rotate"])

    def run(self, **options: Any) -> None:
        self.stdout.write(f"Encrypted {secrets.rotate():,} secrets anew. Older keys can now be dropped.")
