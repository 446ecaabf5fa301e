"""The queue of extraction jobs. It is a table, so a job commits with its messages and needs no broker."""

import random
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Now

from memory.contract.conf import settings
from memory.contract.inputs.directory import JobQuery
from memory.db import connections, sql
from memory.infos import JobInfo
from memory.models import Entry, Job
from memory.services.common import deletion, values
from memory.services.common.resources import Resource

MESSAGES_A_JOB = 20
MAX_ATTEMPTS = 4
KEPT_FOR = timedelta(days=7)


def enqueue(entries: Sequence[Entry]) -> None:
    """Queues extraction for one user's new messages in one session."""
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
    """Claims a due job of a random developer, so that a long queue delays only its own developer.

    The job becomes due again if its worker dies.
    """
    due = Job.objects.filter(retry_at__lte=Now())
    with connections.atomic():
        # A slow model must not take every worker's slots.
        sql.lock([sql.lock_key("claim a job")])
        if Job.objects.filter(state=Job.State.RUNNING, retry_at__gt=Now()).count() >= settings().LLM_CONCURRENCY:
            return None
        developers = list(due.values_list("developer_id", flat=True).distinct())
        theirs = due.filter(developer_id__in=random.sample(developers, min(len(developers), 1)))
        if job := theirs.order_by("retry_at", "pk").select_for_update(skip_locked=True).first():
            job.attempts += 1
            Job.objects.filter(pk=job.pk).update(state=Job.State.RUNNING, attempts=job.attempts, retry_at=_lease())
    return job


def renew_lease(job: Job) -> None:
    as_claimed(job).update(retry_at=_lease())


def _lease() -> Any:
    return Now() + timedelta(seconds=settings().LLM_TIMEOUT + 60)


def as_claimed(job: Job) -> QuerySet[Job]:
    """The job's row while this worker holds it. Empty once the job is forgotten, or has gone to another worker."""
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def fail(job: Job, reason: str, retry_after: float | None = None) -> None:
    again = job.attempts < MAX_ATTEMPTS
    retry_at = Now() + timedelta(seconds=max(10 * 4**job.attempts, retry_after or 0)) if again else None
    as_claimed(job).update(state=Job.State.QUEUED if again else Job.State.FAILED, error=reason, retry_at=retry_at)
    if retry_after:  # the others would be refused too
        until = Now() + timedelta(seconds=retry_after)
        Job.objects.filter(state=Job.State.QUEUED, retry_at__lt=until).update(retry_at=until)


def retry(jobs: QuerySet[Job]) -> int:
    waiting = jobs.filter(state__in=[Job.State.FAILED, Job.State.QUEUED])
    return waiting.update(state=Job.State.QUEUED, attempts=0, retry_at=Now())


def delete_old() -> None:
    with connections.atomic():
        deletion.delete(Job.objects.filter(state=Job.State.DONE, updated_at__lt=Now() - KEPT_FOR), on_request=False)


class JobResource(Resource):
    model, info = Job, JobInfo

    def shown(self, rows: QuerySet[Job]) -> QuerySet[Job]:
        return values.with_owner_names(rows)

    def narrowed(self, query: JobQuery) -> QuerySet[Job]:
        return super().narrowed(query).filter(**{"state": query.state} if query.state else {})

    def value(self, row: Any) -> JobInfo:
        return values.value(JobInfo, row, user=row.user_name, session=row.session_name)

    def retry(self, id: Any) -> JobInfo:
        retry(self.rows().filter(pk=self.find(id).pk))
        return self.get(id)
