from typing import Any

from django.core.management.base import CommandParser

from memory.db.hnsw import MAX_DIMENSIONS
from memory.management.base import MemoryCommand, add_developer, existing_developer
from memory.models import Developer
from memory.services.indexing import reindex
from memory.services.indexing.progress import progress_bars


class Command(MemoryCommand):
    help = "Move to the configured model or analysis, and add HNSW where it is needed."

    def add_arguments(self, parser: CommandParser) -> None:
        add_developer(parser, default="all")
        parser.add_argument("--force", action="store_true", help="rebuild though the settings have not changed")
        parser.add_argument("--hnsw", action="store_true", help="add HNSW though no scope is large yet")

    def run(self, **options: Any) -> None:
        developers = Developer.objects.order_by("name")
        if options["developer"]:
            developers = developers.filter(pk=existing_developer(options["developer"]))
        for developer in list(developers):
            with progress_bars(options) as progress:
                index = reindex.reindex(
                    developer.pk, force=options["force"], with_hnsw=options["hnsw"], progress=progress
                )
            if index is None:
                self.stdout.write(f"{developer}: nothing is stored yet.")
                continue
            self.stdout.write(f"{developer}: {index}, {'with' if index.has_hnsw else 'without'} HNSW.")
            if (index.width or 0) > MAX_DIMENSIONS:
                self.stderr.write(f"HNSW takes at most {MAX_DIMENSIONS:,} dimensions, so every search is exact.")
