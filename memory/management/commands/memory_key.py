from typing import Any

from django.core.management.base import CommandParser

from memory.management.base import MemoryCommand, add_developer
from memory.models import ApiKey
from memory.services import keys


class Command(MemoryCommand):
    help = "Create an API key, and its developer if need be. Prints only the key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create"])
        add_developer(parser)
        parser.add_argument("--name", default="", help="a label for the admin")

    def run(self, **options: Any) -> None:
        key = ApiKey(developer_id=keys.developer_id(options["developer"]), name=options["name"])
        self.stdout.write(keys.issue(key))
