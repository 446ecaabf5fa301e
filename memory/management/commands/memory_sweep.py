from typing import Any

from django.core.management.base import CommandParser

from memory.management.base import MemoryCommand
from memory.services import status
from memory.services.background import upkeep
from memory.services.indexing import embedding, stale


class Command(MemoryCommand):
    help = "Delete what has expired, and embed what is waiting or has failed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--no-retry", dest="retry", action="store_false", help="leave what has failed until it is due; for cron"
        )

    def run(self, **options: Any) -> None:
        deleted = upkeep.sweep()
        if options["retry"]:
            embedding.retry_now(embedding.backlog())
            stale.retry_all()
        done = upkeep.embed_backlog()
        self.stdout.write(
            f"Deleted {sum(deleted.values()):,} expired records, indexed {done['indexed']:,} "
            f"and embedded {done['embedded']:,} passages."
        )
        if extracted := upkeep.extract():
            self.stdout.write(f"Ran {extracted:,} extraction jobs.")
        if (left := status.backlog()).failed:
            self.stderr.write(f"{left.failed:,} passages could not be embedded: {left.error}")
