"""Makes the store say what a table now says, from what is noted of its earlier imports."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID, uuid5

from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Now
from django.utils.text import Truncator
from rapidfuzz import fuzz, process

from memory.contract.errors import InvalidInput
from memory.contract.inputs.records import NewMemory
from memory.models import ImportedRow, Memory, MemoryVersion
from memory.services import memories
from memory.services.common.transactions import write
from memory.transfer import columns
from memory.transfer.base import Options, Report

ALIKE = 70  # per cent, from which a new row is taken for a changed one
MOST_COMPARED = 4_000_000  # pairs of rows
FORGOTTEN = "rows that have been forgotten or withdrawn since an earlier import"
NOT_REMOVED = "removals of rows, since a bad row may be one of them"
Remember = Callable[[list[NewMemory]], list[tuple[Memory, bool]]]  # gives each row's memory, and whether it is new


class Hashes(NamedTuple):
    digest: UUID
    words: UUID
    identity: UUID


class Table:
    def __init__(self, developer_id: UUID, name: str, options: Options, report: Report) -> None:
        self.developer_id, self.options, self.report = developer_id, options, report
        self.id = uuid5(UUID(int=0), json.dumps([name, options.user, options.agent]))
        self.noted = ImportedRow.objects.for_developer(developer_id).filter(table=self.id)
        self.unchanged: set[UUID] = set()  # digests
        self.leaving: dict[UUID, Any] = {}  # by digest, the noted rows that the file no longer has
        self.changes: dict[UUID, Any] = {}  # by the digest of a new row, the one that it replaces
        self.forgotten: set[UUID] = set()  # by their words
        self.corrected: dict[UUID, str] = {}  # by digest, what the memory says now

    def hashes(self, row: NewMemory) -> Hashes:
        def of(*parts: Any) -> UUID:
            return uuid5(self.id, json.dumps([row.user, row.agent, row.session, *parts], sort_keys=True, default=str))

        ids = (value for name, value in row.metadata.items() if columns.plain(name) in columns.IDS)
        name, words = row.key or next(ids, None), of(row.content)
        return Hashes(of(row.model_dump(exclude={"ttl"})), words, words if name is None else of(None, name))

    def compare(self, rows: Iterable[NewMemory], has_bad_rows: bool) -> None:
        """Works out what has changed, and stores nothing."""
        noted = self.noted.exclude(memory=None, lasts_until__lte=Now()).exclude(memory__expires_at__lte=Now())
        self.forgotten = set(
            noted.filter(Q(memory=None) | Q(memory__withdrawal__isnull=False)).values_list("words", flat=True)
        )
        live = noted.filter(has_left=False)
        self.leaving = {
            each.digest: each for each in live.values_list("digest", "identity", "memory", "version", named=True)
        }
        if not self.leaving:
            return
        by_hand = Q(memory__superseded_by__isnull=False, memory__superseded_by__imported_rows=None)
        edited = live.filter(Q(memory__version__gt=F("version")) | by_hand).exclude(words__in=self.forgotten)
        self.corrected = dict(edited.values_list("digest", "memory__content"))
        before, new = len(self.leaving), dict[Hashes, NewMemory]()
        for row in rows:
            if (hashes := self.hashes(row)).digest in self.unchanged or self.leaving.pop(hashes.digest, None):
                self.unchanged.add(hashes.digest)
            else:
                new[hashes] = row
        by_identity = {each.identity: each for each in self.leaving.values()}
        self.changes = {each.digest: by_identity.pop(each.identity) for each in new if each.identity in by_identity}
        matching, now = len(self.unchanged) + len(self.changes), len(self.unchanged) + len(new)
        if 2 * matching < max(min(before, now), 1) and not (self.options.replace or self.options.add):
            raise InvalidInput(
                f"only {matching:,} of its {now:,} rows match the {before:,} that it had before, so it may be another "
                "batch; pass --replace to supersede the earlier rows, or pass --add to keep them"
            )
        if not self.options.add:
            self._pair_by_likeness({hashes: row for hashes, row in new.items() if hashes.digest not in self.changes})
        if has_bad_rows and (unsure := len(self.leaving) - len(self.changes)):
            self.report.skip(NOT_REMOVED, unsure)
            self.leaving = {each.digest: each for each in self.changes.values()}

    def _pair_by_likeness(self, new: dict[Hashes, NewMemory]) -> None:
        taken = {each.digest for each in self.changes.values()}
        old = {each.memory: each for each in self.leaving.values() if each.digest not in taken and each.memory}
        if not 0 < len(old) * len(new) <= MOST_COMPARED:
            return
        earlier = MemoryVersion.objects.filter(memory__in=old).values_list("memory", "version", "content")
        as_imported = {pk: content for pk, version, content in earlier if version == old[pk].version}
        texts, pairs = defaultdict[Any, dict[UUID, str]](dict), []
        owners = ("user__external_id", "agent__external_id", "key")
        for pk, content, *owned in Memory.objects.filter(pk__in=old).values_list("pk", "content", *owners):
            texts[tuple(owned)][pk] = as_imported.get(pk, content)
        for hashes, row in new.items():
            alike = process.extract(
                row.content, texts[row.user, row.agent, row.key], scorer=fuzz.ratio, score_cutoff=ALIKE
            )
            pairs += [(score, hashes.digest, pk) for _, score, pk in alike]
        for _, digest, pk in sorted(pairs, reverse=True):
            if digest not in self.changes and pk in old:
                self.changes[digest] = old.pop(pk)

    def store(self, batch: list[NewMemory], remember: Remember) -> None:
        new = []
        for row in batch:
            hashes = self.hashes(row)
            old = self.changes.get(hashes.digest)
            if hashes.words in self.forgotten:
                self.report.skip(FORGOTTEN)
            elif (digest := old.digest if old else hashes.digest) in self.corrected:
                self.report.clash(f"{_short(row.content)} is not stored, since {self._correction(digest)}")
                self.leaving.pop(digest, None)
            elif hashes.digest in self.unchanged:
                self.report.count(0, 1)
            else:
                new.append((row, hashes))
        if new:
            saved = write(self._save)(self.developer_id, new, remember)
            for (_, hashes), is_new in zip(new, saved, strict=True):
                if old := self.changes.get(hashes.digest):
                    self.leaving.pop(old.digest, None)
                    self.report.changed += 1
                else:
                    self.report.count(is_new, 1)

    def _save(self, developer_id: UUID, new: list[tuple[NewMemory, Hashes]], remember: Remember) -> list[bool]:
        returning, saved = self._returning(new), list[tuple[Memory, bool]]()
        for is_returning, run in groupby(new, lambda pair: pair[1].digest in returning):  # in the file's order
            if is_returning:
                pks = [memories.make_current(developer_id, returning[hashes.digest]) for _, hashes in run]
                saved += [(Memory.objects.get(pk=pk), True) for pk in pks]
            else:
                saved += remember([row for row, _ in run])
        noted = {}
        for (_, hashes), (memory, _) in zip(new, saved, strict=True):
            # One that an earlier release imported may have been corrected before it was first noted.
            fields = {"memory": memory, "version": 1, "lasts_until": memory.expires_at, **hashes._asdict()}
            noted[hashes.digest] = ImportedRow(developer_id=developer_id, table=self.id, **fields)
        updated = ["memory", "version", "lasts_until", "has_left"]
        ImportedRow.objects.bulk_create(
            noted.values(), update_conflicts=True, unique_fields=["table", "digest", "developer"], update_fields=updated
        )
        for digest in noted.keys() & self.changes:
            self._end([self.changes[digest].digest], noted[digest].memory_id)
        return [is_new for _, is_new in saved]

    def _returning(self, new: list[tuple[NewMemory, Hashes]]) -> dict[UUID, UUID]:
        """The memories of rows that a table had before. To `remember` they are mere repeats, but here they are news."""
        ended = Memory.objects.for_developer(self.developer_id).unexpired().filter(superseded_at__lte=Now(), version=1)
        left = self.noted.filter(digest__in=[hashes.digest for _, hashes in new], has_left=True, memory__in=ended)
        undated = {row.id: hashes.digest for row, hashes in new if row.id and not (row.occurred_at or ends_at(row))}
        known = ended.filter(public_id__in=undated, imported_rows__isnull=False) if undated else ended.none()
        return {undated[id]: pk for id, pk in known.values_list("public_id", "pk")} | dict(
            left.values_list("digest", "memory")
        )

    def finish(self) -> None:
        """Supersedes the rows that have left."""
        if self.options.add:
            self.noted.filter(digest__in=self.leaving).update(has_left=True)
            return
        for digest in self.leaving.keys() & self.corrected:
            self.report.clash(f"A row has left the file, but is kept, since {self._correction(digest)}")
        if leaving := self.leaving.keys() - self.corrected:
            self.report.removed += write(self._remove)(self.developer_id, leaving)

    def _remove(self, developer_id: UUID, digests: set[UUID]) -> int:
        count = self._end(digests)
        # A key's earlier row, which the file still has, holds again.
        gone = self.noted.filter(digest__in=digests).values("memory")
        staying = Memory.objects.filter(superseded_by__in=gone, imported_rows__in=self.noted.filter(has_left=False))
        for pk in staying.filter(superseded_by__superseded_by=None).values_list("pk", flat=True):
            self.noted.filter(memory=pk).update(memory=memories.make_current(developer_id, pk))
        return count

    def _end(self, digests: Iterable[UUID], successor: UUID | None = None) -> int:
        """A memory that another table has too stays current."""
        (rows := self.noted.filter(digest__in=digests)).update(has_left=True)
        elsewhere = ImportedRow.objects.filter(memory=OuterRef("pk"), has_left=False)
        ending = Memory.objects.filter(~Exists(elsewhere), pk__in=rows.values("memory")).current()
        return ending.update(superseded_at=datetime.now(UTC), superseded_by_id=successor)

    def _correction(self, digest: UUID) -> str:
        return f"the memory {_short(self.corrected[digest])} was corrected by hand"


def ends_at(row: NewMemory) -> datetime | None:
    return getattr(row, "superseded_at", None)


def _short(text: str) -> str:
    return repr(Truncator(text[:200]).chars(80))
