from typing import Any, get_args

import pydantic_core
from django.core.management.base import CommandParser

from memory.inputs.base import parse
from memory.inputs.reading import Search
from memory.management.base import MemoryCommand, add_developer, existing_developer, printable
from memory.services import search
from memory.types import Mode

PASSED_ON = ("query", "user", "agent", "session", "all_users", "mode", "limit", "explain")


class Command(MemoryCommand):
    help = "Search memories, messages and docs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query")
        for owner in ("user", "agent", "session"):
            parser.add_argument(f"--{owner}")
        parser.add_argument("--all-users", action="store_true")
        parser.add_argument("--mode", choices=get_args(Mode), default="hybrid")
        parser.add_argument("--limit", type=int, default=10)
        parser.add_argument("--explain", action="store_true", help="show what each score is made of")
        parser.add_argument("--json", action="store_true", help="print one JSON object a line")
        add_developer(parser)

    def run(self, **options: Any) -> None:
        request = parse(Search, {name: options[name] for name in PASSED_ON})
        hits = search.search(existing_developer(options["developer"]), request)
        if hits.degraded:
            self.stderr.write("The model gave no vector, so this search was by keyword only.")
        if not hits:
            self.stderr.write("Nothing found.", str)
        for hit in hits:
            if options["json"]:
                self.stdout.write(pydantic_core.to_json(hit).decode())
                continue
            text = printable(hit.content[:200])
            self.stdout.write(f"{hit.score:6.2f}  {hit.kind:<7}  {hit.occurred_at:%Y-%m-%d}  {text}")
            if hit.explain:
                self.stdout.write(" " * 8 + ", ".join(f"{name} {part:+.2f}" for name, part in hit.explain.items()))
