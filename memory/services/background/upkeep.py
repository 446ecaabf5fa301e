"""The recurring work. Celery, `serve` and `memoryctl sweep` all call these."""

import logging
import threading
import time
from collections.abc import Callable

from django.db.models.functions import Now

from memory.contract.conf import settings
from memory.db import connections, grants, partitions
from memory.models import Counter, Recall, Receipt, Sweep, Transition
from memory.models.kinds import KINDS
from memory.models.traffic import Trouble
from memory.search.index import cache
from memory.services import expiry, summaries
from memory.services.background import extraction, jobs
from memory.services.common import deletion, file_storage
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.indexing import embedding, judging, stale, tallies, upgrade
from memory.services.integration import accounts, catching_up

logger = logging.getLogger("memory")

TASK_SECONDS = 15  # how long a Celery task takes new work; the call that is under way still finishes


def sweep(deadline: Deadline = NEVER) -> dict[str, int]:
    deleted = expiry.sweep((kind.model for kind in KINDS.values()), deadline)
    expiry.sweep([Receipt, Counter, Recall], deadline)
    last = Sweep(finished_at=Now(), deleted=deleted)
    Sweep.objects.bulk_create(
        [last], update_conflicts=True, unique_fields=["developer"], update_fields=["finished_at", "deleted"]
    )
    chores = (
        accounts.finish_deletions,
        jobs.delete_old,
        deletion.clear_admin_log,
        file_storage.sync_storage,
        tallies.fold,
        _prepare_partitions,
        catching_up.sync_some,
        judging.use_own_classifiers,
    )
    for chore in chores:
        try:
            chore()
        except Exception as error:  # a file storage that is away must not stop the partitions, say
            logger.warning("%s failed and will run again (%s)", chore.__name__, type(error).__name__)
            Counter.note(Trouble.CHORE)
    return deleted


def _prepare_partitions() -> None:
    partitions.prepare(Transition)
    grants.revoke_from_web_roles()


def embed_backlog(deadline: Deadline = NEVER) -> dict[str, int]:
    upgrade.bring_forward(deadline=deadline)  # if `migrate` was interrupted
    done = {"indexed": stale.index_rows(deadline=deadline), "embedded": embedding.embed_backlog(deadline=deadline)}
    judging.judge_backlog(deadline=deadline)
    return done


def extract(deadline: Deadline = NEVER) -> int:
    done = extraction.run_due_jobs(deadline)
    summaries.run_due(deadline)
    return done


def intervals() -> dict[Callable[[], object], float]:
    """The jobs, each with the seconds between its runs. The functions' names are also the Celery tasks' names."""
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
            with connections.unit_of_work(using, "upkeep"):
                job()
        except Exception as error:
            logger.warning("%s failed and will run again (%s)", job.__name__, type(error).__name__)
        cache.drop_idle()
        stop.wait(max(seconds - (time.monotonic() - started), seconds / 10))
