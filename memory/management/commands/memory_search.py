from typing import Any, get_args

import pydantic_core
from django.core.management.base import CommandParser

from memory.contract.inputs.reading import Search
from memory.management.base import MemoryCommand, add_query, existing_developer, parse_options
from memory.services import search
from memory.services.indexing.progress import printable
from memory.types import Mode


class Command(MemoryCommand):
    help = "Search memories, messages and docs."

    def add_arguments(self, parser: CommandParser) -> None:
        add_query(parser)
        parser.add_argument("--all-users", action="store_true")
        parser.add_argument("--mode", choices=get_args(Mode), default="hybrid")
        parser.add_argument("--limit", type=int, default=10)
        parser.add_argument("--explain", action="store_true", help="show what each score is made of")
        parser.add_argument("--json", action="store_true", help="print one JSON object a line")

    def run(self, **options: Any) -> None:
        request = parse_options(Search, options)
        hits = search.search(existing_developer(options["developer"]), request)
        self.name_unknown_owners(options)
        if hits.degraded:
            self.stderr.write("The model or the reranker failed, so this search did without it.")
        if not hits:
            self.stderr.write("Nothing found.", str)
        for hit in hits:
            if options["json"]:
                self.stdout.write(pydantic_core.to_json(hit).decode())
                continue
            text = printable(hit.content[:200])
            self.stdout.write(f"{hit.score:6.2f}  {hit.relevance:4.0%}  {hit.kind:<7}  {hit.day}  {text}")
            if hit.explain:
                self.stdout.write(" " * 8 + ", ".join(f"{name} {part:+.2f}" for name, part in hit.explain.items()))
