from typing import Any

from django.core.management.base import CommandParser

from memory.contract.inputs.reading import ContextRequest
from memory.management.base import MemoryCommand, add_query, existing_developer, parse_options
from memory.services.context import builder
from memory.services.indexing.progress import printable


class Command(MemoryCommand):
    help = "Print the text that an agent would get for a query."

    def add_arguments(self, parser: CommandParser) -> None:
        add_query(parser)
        parser.add_argument("--max-tokens", type=int)

    def run(self, **options: Any) -> None:
        context = builder.build(existing_developer(options["developer"]), parse_options(ContextRequest, options))
        self.name_unknown_owners(options)
        if context.degraded:
            self.stderr.write("The model or the reranker failed, so this may miss something.")
        for line in context.text.splitlines():
            self.stdout.write(printable(line.expandtabs(4)))
        self.stderr.write(f"{context.tokens:,} tokens." if context.text else "Nothing bears on the query.", str)
