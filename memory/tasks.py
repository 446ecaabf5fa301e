"""Celery tasks. Their names are public, and the schedule's entries have the same."""

from celery import shared_task

from memory.db import connections
from memory.services import upkeep


@shared_task(name="memory.sweep", ignore_result=True)
def sweep() -> dict[str, int]:
    with connections.unit(through="upkeep"):
        return upkeep.sweep()


@shared_task(name="memory.embed_backlog", ignore_result=True)
def embed_backlog() -> dict[str, int]:
    with connections.unit(through="upkeep"):
        return upkeep.embed_backlog()


@shared_task(name="memory.extract", ignore_result=True)
def extract() -> int:
    with connections.unit(through="upkeep"):
        return upkeep.extract()
