from typing import Any

from django.core.management.base import CommandError, CommandParser

from memory.contract.conf import suggest
from memory.db.registry import registrations
from memory.management.base import MemoryCommand
from memory.services.indexing import embedding
from memory.services.indexing.progress import progress_bars
from memory.services.integration import catching_up


class Command(MemoryCommand):
    help = "Index the rows of registered models, and catch up with bulk changes to them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("models", nargs="*", metavar="app.Model", help="default: all that are registered")
        parser.add_argument("--prune", action="store_true", help="also remove the rows of models no longer registered")

    def run(self, **options: Any) -> None:
        labels = [label.lower() for label in options["models"]] or list(registrations)
        for label in labels:
            if label not in registrations:
                raise CommandError(f"{label} is not registered{suggest(label, registrations)}")
        if not (labels or options["prune"]):
            raise CommandError("no model is registered; run this with your project's manage.py")
        with progress_bars(options) as progress:
            changed = catching_up.sync_all([registrations[label] for label in labels], progress)
            changed += catching_up.remove_unregistered() if options["prune"] else 0
            if waiting := embedding.backlog().count():
                embedding.embed_backlog(progress=progress("Embedding", waiting))
        self.stdout.write(f"Added, updated or removed {changed:,} rows.")
