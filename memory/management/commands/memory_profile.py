from typing import Any

from django.core.management.base import CommandParser

from memory.contract.inputs.reading import ProfileRequest
from memory.management.base import MemoryCommand, add_developer, existing_developer, parse_options
from memory.services.context import profile
from memory.services.indexing.progress import printable


class Command(MemoryCommand):
    help = "Print what is known of a person, by topic."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", required=True)
        parser.add_argument("--agent", help="leave out what they told other agents")
        parser.add_argument("--max-tokens", type=int)
        parser.add_argument("--timezone", help="such as Europe/Lisbon")
        add_developer(parser)

    def run(self, **options: Any) -> None:
        found = profile.build(existing_developer(options["developer"]), parse_options(ProfileRequest, options))
        self.name_unknown_owners(options)
        for line in found.text.splitlines():
            self.stdout.write(printable(line.expandtabs(4)))
        self.stderr.write(f"{found.tokens:,} tokens." if found.text else "Nothing is known of this user.", str)
