from typing import Any

from django.core.management.base import CommandParser

from memory.inputs.base import parse
from memory.inputs.directory import KeyFields
from memory.management.base import MemoryCommand, add_developer
from memory.services import keys


class Command(MemoryCommand):
    help = "Create an API key, and its developer if need be. Prints only the key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create"])
        add_developer(parser)
        parser.add_argument("--name", default="", help="a label for the admin")
        parser.add_argument("--user", help="bind it to this user's own records")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument("--days", type=float, help="expire after so many")
        parser.add_argument("--rate-limit", type=int, metavar="N", help="requests a minute")

    def run(self, **options: Any) -> None:
        fields = parse(KeyFields, {name: options[name] for name in KeyFields.model_fields})
        self.stdout.write(keys.create(keys.developer_id(options["developer"]), fields))
