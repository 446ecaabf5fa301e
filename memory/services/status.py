"""The state of a store, for `memoryctl status`, the admin and the checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Count, Min, QuerySet
from django.utils.timesince import timesince

from memory.db import connections, extension, grants, sql
from memory.db.hnsw import MAX_DIMENSIONS, SOUND_SINCE
from memory.models import Counter, Job, SearchIndex, Sweep
from memory.models.kinds import KINDS
from memory.services.common.values import aware
from memory.services.indexing import embedding, stale
from memory.services.indexing.sizes import largest_scope, needs_hnsw

LONG_QUEUE = 20
LONG_WAIT = timedelta(minutes=5)


@dataclass(frozen=True)
class Backlog:
    waiting: int
    failed: int
    since: datetime | None
    error: str

    @property
    def age_seconds(self) -> float:
        return max((datetime.now(UTC) - self.since).total_seconds(), 0) if self.since else 0


def backlog(developers: list[UUID] | None = None) -> Backlog:
    passages = _of(embedding.backlog(), developers)
    # Of a long backlog, only what is next in line is read.
    first = list(passages.order_by("retry_at").values_list("stamped_at", "error")[: sql.COUNTED_EXACTLY])
    errors = [error for _, error in first if error]
    since = aware(min((stamped_at for stamped_at, _ in first), default=None))
    return Backlog(sql.rough_counts([passages])[0], len(errors), since, next(iter(errors), ""))


def last_sweep() -> datetime | None:
    return aware(Sweep.objects.values_list("finished_at", flat=True).first())


def indexes(developers: list[UUID] | None = None) -> QuerySet[SearchIndex]:
    return _of(SearchIndex.objects.select_related("developer"), developers).order_by("developer__name", "id")


def advice(index: SearchIndex) -> list[str]:
    """What the operator should do about this index."""
    if index.state == SearchIndex.State.BUILDING:
        return ["A rebuild is under way or was interrupted; `memoryctl reindex` finishes it."]
    if index.state != SearchIndex.State.LIVE:
        return []
    notes = [f"{difference}; run `memoryctl reindex`." for difference in index.differences()]
    if needs_hnsw(index):
        fix = "`memoryctl reindex` adds an HNSW index"
        if (index.width or 0) > MAX_DIMENSIONS:
            fix = f"HNSW takes at most {MAX_DIMENSIONS:,} dimensions, so it is searched exactly, and slowly"
        notes.append(f"A scope has grown to {largest_scope(index):,} passages; {fix}.")
    return notes


def hnsw_warning(indexes: Iterable[SearchIndex]) -> list[str]:
    if not any(index.has_hnsw for index in indexes) or extension.version() >= SOUND_SINCE:
        return []
    cure = 'Install a later one on the server, and run "ALTER EXTENSION vector UPDATE;".'
    if connections.connection().settings_dict.get("LOCAL_SERVER"):
        cure = (
            "The local database has the build of conda-forge that it was installed with, which cannot be updated in "
            "place. Restore a backup into a PostgreSQL server that has a later one, and set DATABASE_URL."
        )
    return [f"HNSW is in use on a pgvector before 0.8.3, where a vacuum can corrupt it. {cure}"]


def troubles(developers: list[UUID] | None = None) -> list[str]:
    """What is going wrong, in an operator's words. Those limited to some developers hear only of theirs."""
    found = []
    for kind in KINDS.values():
        rows = _of(stale.set_aside(kind.model), developers).order_by("pk").values_list("pk", "index_error")
        if first := rows.first():
            found.append(
                f"{rows.count():,} of the {kind.model._meta.verbose_name_plural} cannot be indexed, so no search finds "
                f"them. The first is {first[0]} ({first[1]}). Correct or delete it."
            )
    queued = _of(Job.objects.filter(state=Job.State.QUEUED), developers).aggregate(
        n=Count("pk"), since=Min("created_at")
    )
    if queued["n"] and (queued["n"] >= LONG_QUEUE or aware(queued["since"]) < datetime.now(UTC) - LONG_WAIT):
        found.append(f"{queued['n']:,} extraction jobs are waiting, the oldest for {timesince(queued['since'])}.")
    if developers is None:
        found += [trouble.value for trouble in Counter.troubles()]
        found += hnsw_warning(indexes())
        found += [" ".join(granted)] if (granted := grants.problem()) else []
    return found


def counts() -> dict[str, int]:
    return {name: kind.model.objects.unexpired().count() for name, kind in KINDS.items()}


def _of(rows: QuerySet[Any], developers: list[UUID] | None) -> QuerySet[Any]:
    return rows if developers is None else rows.filter(developer_id__in=developers)
