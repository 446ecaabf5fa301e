"""Celery tasks. Their names are public, and the schedule's entries have the same names."""

from celery import shared_task

from memory.db import connections
from memory.services.background import upkeep
from memory.services.common.deadlines import Deadline


@shared_task(name="memory.sweep", ignore_result=True)
def sweep() -> dict[str, int]:
    with connections.unit_of_work(via="upkeep"):
        return upkeep.sweep(Deadline.after(upkeep.TASK_SECONDS))


@shared_task(name="memory.embed_backlog", ignore_result=True)
def embed_backlog() -> dict[str, int]:
    with connections.unit_of_work(via="upkeep"):
        return upkeep.embed_backlog(Deadline.after(upkeep.TASK_SECONDS))


@shared_task(name="memory.extract", ignore_result=True)
def extract() -> int:
    with connections.unit_of_work(via="upkeep"):
        return upkeep.extract(Deadline.after(upkeep.TASK_SECONDS))
