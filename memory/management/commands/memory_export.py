from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memory.management.base import MemoryCommand, add_developer, existing_developer
from memory.transfer import export


class Command(MemoryCommand):
    help = "Export everything as JSON Lines, or memories as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a name that ends in .csv gives memories for a spreadsheet")
        parser.add_argument("--user", help="only this user's data")
        add_developer(parser, default="all; with --user or CSV, the default one")

    def run(self, **options: Any) -> None:
        developer_id = existing_developer(options["developer"]) if options["developer"] else None
        count = export.to_path(options["file"], developer_id, options["user"])
        self.stdout.write(f"Wrote {count:,} records to {options['file']}. API keys and secrets are left out.")
