"""Brings the indexes of an earlier release forward, in place. `migrate` runs it, and it resumes where it stopped.

It is no migration, since it applies today's rules of indexing, and a released migration never changes.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.db.migrations.executor import MigrationExecutor
from django.db.models import F, QuerySet

from memory.db import connections
from memory.models import Item, Passage, SearchIndex
from memory.models.kinds import KINDS
from memory.services.common import deletion
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.common.transactions import writing
from memory.services.indexing import embedding, judging, passages, stale
from memory.services.indexing.progress import Progress, no_progress
from memory.text.analysis import ANALYSER_VERSION
from memory.text.traits import WRITTEN

COMPARED = ("position", "heading", "text", "terms", "traits", "digest")


def has_all_tables() -> bool:
    """Whether all our migrations are applied. A host may migrate part of the way, or backwards."""
    executor = MigrationExecutor(connections.connection())
    return not executor.migration_plan(executor.loader.graph.leaf_nodes("memory"))


def outdated() -> QuerySet[SearchIndex]:
    return SearchIndex.objects.filter(analyser__lt=ANALYSER_VERSION).exclude(state=SearchIndex.State.RETIRED)


def bring_forward(progress: Progress = no_progress, deadline: Deadline = NEVER) -> None:
    for index in outdated():
        stored = SearchIndex.objects.filter(pk=index.pk)
        sources = _records(index)
        advance = progress("Upgrading the index", sum(rows.count() for rows in sources))
        for rows in sources:
            for ids in passages.batches(rows, after=index.upgraded.get(rows.model.kind)):
                if deadline.has_passed():
                    return
                stale.setting_aside(rows.model, ids, partial(_renew, index, rows))
                index.upgraded[rows.model.kind] = str(ids[-1])
                stored.update(upgraded=index.upgraded)
                advance(len(ids))
        stored.update(analyser=ANALYSER_VERSION, stemmer=SearchIndex.configured()["stemmer"], upgraded={})
        if waiting := embedding.backlog().filter(search_index=index).count():
            embedding.embed_backlog(index.pk, progress("Embedding", waiting), deadline)
        judging.judge_backlog(index.pk, progress, deadline)


def _records(index: SearchIndex) -> list[Any]:
    if index.state == SearchIndex.State.PRIVATE:
        return [Item.objects.filter(pk__in=Passage.objects.filter(search_index=index).values("item_id"))]
    return [kind.model.objects.for_developer(index.developer_id).in_shared_index() for kind in KINDS.values()]


def _renew(index: SearchIndex, rows: Any, ids: Sequence[UUID]) -> None:
    """Replaces the passages that would now be made differently. A text that stays keeps its vector."""
    field = KINDS[rows.model.kind].model_name
    with writing(index.developer_id):
        records = passages.locked(rows, ids)
        new, wanted, found = passages.rows_of(index, records), defaultdict(list), defaultdict(list)
        for row in new:
            wanted[row["source"]].append([row[name] for name in COMPARED])
        theirs = Passage.objects.filter(**{f"{field}__in": ids}, search_index=index)
        written = [F("traits").bitand(int(WRITTEN)) if name == "traits" else name for name in COMPARED]
        for source, *values in theirs.filter(chunk__gte=0).order_by("chunk").values_list(field, *written):
            found[source].append(values)
        if changed := {record.pk for record in records if wanted[record.pk] != found[record.pk]}:
            vectors = passages.vectors_of(index, rows.model, list(changed))
            deletion.delete_in_sql(theirs.filter(**{f"{field}__in": changed}))
            passages.insert(index, records, [row for row in new if row["source"] in changed], vectors)
