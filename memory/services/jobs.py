"""The queue of extraction jobs. It is a table, so a job commits with its messages and needs no broker."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from memory.conf import settings
from memory.db import connections
from memory.infos import JobInfo
from memory.inputs.base import Input
from memory.inputs.platform import JobQuery
from memory.models import Entry, Job
from memory.services import erasure, values
from memory.services.resources import Resource

MESSAGES_A_JOB = 20
MAX_ATTEMPTS = 4
KEPT_FOR = timedelta(days=7)


def enqueue(entries: Sequence[Entry]) -> None:
    """For one user's new messages in one session."""
    if not (settings().LLM_MODEL and entries and entries[0].user_id):
        return
    owners = {name: getattr(entries[0], name) for name in ("developer_id", "user_id", "agent_id", "session_id")}
    batches = (entries[start : start + MESSAGES_A_JOB] for start in range(0, len(entries), MESSAGES_A_JOB))
    Job.objects.bulk_create(
        Job(**owners, entry_ids=[entry.pk for entry in batch])
        for batch in batches
        if any(e.role == "user" for e in batch)
    )


def claim() -> Job | None:
    """It comes due again if its worker dies."""
    lease = timedelta(seconds=settings().LLM_TIMEOUT + 60)
    with transaction.atomic(connections.alias()):
        job = (
            Job.objects.filter(retry_at__lte=Now())
            .order_by("retry_at", "pk")
            .select_for_update(skip_locked=True)
            .first()
        )
        if job:
            job.attempts += 1
            Job.objects.filter(pk=job.pk).update(
                state=Job.State.RUNNING, attempts=F("attempts") + 1, retry_at=Now() + lease
            )
    return job


def as_claimed(job: Job) -> QuerySet[Job]:
    """Empty once the job is forgotten, or has gone to another worker."""
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def fail(job: Job, reason: str) -> None:
    again = job.attempts < MAX_ATTEMPTS
    retry_at = Now() + timedelta(seconds=10 * 4**job.attempts) if again else None
    as_claimed(job).update(state=Job.State.QUEUED if again else Job.State.FAILED, error=reason, retry_at=retry_at)


def retry(jobs: QuerySet[Job]) -> int:
    waiting = jobs.filter(state__in=[Job.State.FAILED, Job.State.QUEUED])
    return waiting.update(state=Job.State.QUEUED, attempts=0, retry_at=Now())


def tidy() -> None:
    erasure.delete(Job.objects.filter(state=Job.State.DONE, updated_at__lt=Now() - KEPT_FOR))


class Jobs(Resource):
    model, fields, info, query = Job, Input, JobInfo, JobQuery

    def shown(self, rows: QuerySet[Job]) -> QuerySet[Job]:
        return values.named(rows)

    def narrowed(self, query: JobQuery) -> QuerySet[Job]:
        return super().narrowed(query).filter(**{"state": query.state} if query.state else {})

    def value(self, row: Any) -> JobInfo:
        return values.value(JobInfo, row, user=row.user_name, session=row.session_name)

    def retry(self, id: Any) -> JobInfo:
        retry(self.rows().filter(pk=self.find(id).pk))
        return self.get(id)
