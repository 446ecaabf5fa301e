from typing import Any

from memory.management.base import MemoryCommand
from memory.services import embedding, status, upkeep


class Command(MemoryCommand):
    help = "Delete what has expired, and embed what is waiting or has failed."

    def run(self, **options: Any) -> None:
        deleted = upkeep.sweep()
        embedding.retry_now(embedding.backlog())
        done = upkeep.embed_backlog()
        self.stdout.write(
            f"Deleted {sum(deleted.values()):,} expired records, indexed {done['indexed']:,} "
            f"and embedded {done['embedded']:,} passages."
        )
        if extracted := upkeep.extract():
            self.stdout.write(f"Ran {extracted:,} extraction jobs.")
        if (left := status.backlog()).failed:
            self.stderr.write(f"{left.failed:,} passages could not be embedded: {left.error}")
