"""The recurring work. Celery, `serve` and `memoryctl sweep` all call these."""

import logging
import threading
import time
from collections.abc import Callable

from django.db.models.functions import Now

from memory.conf import settings
from memory.db import connections, partitions
from memory.models import Counter, Receipt, Sweep, Transition
from memory.search import cache
from memory.services import embedding, erasure, expiry, extraction, file_storage, indexing
from memory.services import jobs as extraction_jobs

logger = logging.getLogger("memory")


def sweep() -> dict[str, int]:
    deleted = expiry.sweep()
    expiry.sweep([Receipt, Counter])
    extraction_jobs.tidy()
    erasure.clear_admin_log()
    file_storage.settle()
    partitions.prepare(Transition)
    last = Sweep(finished_at=Now(), deleted=deleted)
    Sweep.objects.bulk_create(
        [last], update_conflicts=True, unique_fields=["developer"], update_fields=["finished_at", "deleted"]
    )
    return deleted


def embed_backlog() -> dict[str, int]:
    return {"indexed": indexing.catch_up(), "embedded": embedding.work_off()}


def extract() -> int:
    return extraction.work_off()


def jobs() -> dict[Callable[[], object], float]:
    """Each with the seconds between its runs. The functions' names are the Celery tasks' too."""
    return {
        sweep: settings().SWEEP_INTERVAL,
        embed_backlog: settings().EMBED_INTERVAL,
        extract: settings().EMBED_INTERVAL,
    }


def repeat(job: Callable[[], object], seconds: float, stop: threading.Event, using: str | None = None) -> None:
    """Run a job until told to stop, whatever goes wrong in between."""
    while not stop.is_set():
        started = time.monotonic()
        try:
            with connections.unit(using, "upkeep"):
                job()
        except Exception as error:
            logger.warning("%s failed and will run again (%s)", job.__name__, type(error).__name__)
        cache.trim()
        stop.wait(max(seconds - (time.monotonic() - started), seconds / 10))
