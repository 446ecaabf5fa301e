"""Imports our own export, in one transaction."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, OperationalError
from django.db.models import DateTimeField, Exists, OuterRef, Q

from memory.contract import validation
from memory.contract.errors import Conflict, InvalidInput
from memory.db import connections, sql
from memory.db.changes import watched
from memory.db.fields import LanguageField, MetadataField
from memory.models import Agent, Developer, Doc, Entry, File, Item, Memory, Project, Session, Transition, User
from memory.services import supersession
from memory.services.common import file_storage
from memory.services.common.transactions import retrying
from memory.services.indexing.progress import Progress
from memory.transfer import base, export_format
from memory.transfer.base import Options, Report
from memory.transfer.decoding import lines, open_text

BATCH = 500
BATCH_CHARS = 4_000_000
# If a row with these keys exists under another id, the export's rows are attached to that one.
NATURAL_KEYS: dict[Any, tuple[str, ...]] = {
    Project: ("canonical_name",),
    User: ("external_id",),
    Agent: ("external_id",),
    Session: ("external_id", "user_id"),
}
LISTS = {(Item, "fields"): str, (Doc, "snippet_lengths"): int, (Entry, "parts"): dict, (Entry, "tool_calls"): dict}
# Each row's own text, with the changed ids laid over it, so that no number passes through a float.
INSERT = """
    WITH new AS (
        SELECT line_number, (jsonb_populate_record(NULL::{table}, line::jsonb -> 'row' || changes::jsonb)).*
        FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY lines (line, changes, line_number)
    ), added AS (
        INSERT INTO {table} ({columns}) SELECT {columns} FROM new
        WHERE NOT EXISTS (SELECT FROM {table} old WHERE old.{key} = new.{key}) {parents}
        ORDER BY line_number ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT (SELECT count(*) FROM added),
           EXISTS (SELECT FROM new JOIN {table} old USING ({key}) WHERE old.developer_id <> new.developer_id)
"""
# Until version 3, a user's agents shared one default session.
SEPARATE_DEFAULT_SESSIONS = """
    SELECT memory_separate_default_session(session_id) FROM memory_session
    WHERE external_id = 'default' AND user_id IS NOT NULL AND developer_id = ANY(%s::text[]::uuid[])
"""


def restore(
    file: base.ImportFile, developer_id: UUID | None, options: Options, report: Report, progress: Progress
) -> None:
    if options.user or options.agent:
        raise InvalidInput("an export names its own users and agents, so it takes no --user or --agent")
    total = sum(1 for _ in _rows(file))

    def attempt() -> int:
        advance, restorer, added = progress(file.name, total), _Restorer(developer_id), 0
        with connections.atomic(kept=not options.dry_run), watched():
            for model, rows in groupby(_rows(file), lambda found: found[0]):
                for batch in _batches(rows):
                    added += restorer.add(model, batch)
                    advance(len(batch))
            restorer.finish()
            if _version(file) < 3:
                sql.rows(SEPARATE_DEFAULT_SESSIONS, [list(restorer.developers.values())])
            file_storage.sync_storage_on_commit()
        return added

    try:
        report.count(retrying(attempt), total)  # it can lose a race with a `forget`
    except (Conflict, IntegrityError, DataError, KeyError, ValidationError) as error:
        cause = error.__cause__ if isinstance(error, Conflict) and error.__cause__ else error
        if isinstance(cause, OperationalError):
            raise Conflict("other changes to the same records kept getting in the way; import it again") from None
        raise InvalidInput(f"the export does not hold together: {str(cause).splitlines()[0]}") from None


def _version(file: base.ImportFile) -> int:
    with open_text(file, "utf-8-sig") as text:
        return json.loads(next(filter(str.strip, lines(text))))["version"]


def _rows(file: base.ImportFile) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    count, end = 0, None
    with open_text(file, "utf-8-sig") as text:
        for number, line in enumerate(filter(str.strip, lines(text)), 1):
            try:
                found = json.loads(line)
                if number == 1 and (found["format"], found["version"]) not in export_format.READABLE:
                    raise InvalidInput(
                        f"the export is of version {found['version']}; a newer release is needed to read it"
                    )
                if number > 1 and (end := found.get("end")) is None:
                    model, row = export_format.BY_NAME[found["model"]], dict(found["row"])
                    count += 1
                    _check(model, row, number)
                    yield model, line, row
            except InvalidInput:
                raise
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise InvalidInput(f"line {number} is not a record of an export; the file may be truncated") from None
    if end != count:
        raise InvalidInput("the export is truncated: its last line is missing, or counts other records than it has")


def _check(model: Any, row: dict[str, Any], line: int) -> None:
    """Refuses values that PostgreSQL would take, but that we could not read or index afterwards."""
    for field in model._meta.concrete_fields:
        if (value := row.get(field.column)) is not None and not _is_sound(field, value):
            raise InvalidInput(
                f"line {line}: {str(value)[:50]!r} cannot be the {field.column} of a {model._meta.verbose_name}"
            )


def _is_sound(field: Any, value: Any) -> bool:
    if isinstance(field, LanguageField):
        return value == "" or value in validation.STEMMED
    if isinstance(field, DateTimeField):
        return bool(re.match(r"\d{4}-.*[^C]$", str(value)))  # not infinity, the year 10000 or BC
    if isinstance(field, MetadataField) or (field.model, field.name) == (Item, "value"):
        return isinstance(value, dict)
    if (field.model, field.name) == (Entry, "payload"):
        return isinstance(json.loads(value), dict)
    members = LISTS.get((field.model, field.name))
    return members is None or (isinstance(value, list) and all(isinstance(each, members) for each in value))


def _batches(rows: Iterator[Any]) -> Iterator[list[tuple[str, dict[str, Any]]]]:
    batch, chars = [], 0
    for _, line, row in rows:
        batch.append((line, row))
        chars += len(line)
        if len(batch) == BATCH or chars > BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch


class _Restorer:
    def __init__(self, developer_id: UUID | None) -> None:
        self.into = developer_id
        self.developers: dict[str, str] = {}
        self.ids: dict[str, str] = {}
        self.moved_on: set[str] = set()  # sessions whose positions other messages have taken

    def add(self, model: Any, batch: list[tuple[str, dict[str, Any]]]) -> int:
        if model is Developer:
            return sum(self._developer(row) for _, row in batch)
        if model is Entry:
            self._find_taken_positions([row for _, row in batch])
        changes = [self._changes(model, row) for _, row in batch]
        meta = model._meta
        # Lock the rows that exist already, or a `forget` could delete one after its children had been added.
        present = [(row | changed)[meta.pk.column] for (_, row), changed in zip(batch, changes, strict=True)]
        if model is not Transition:  # TimescaleDB cannot lock a compressed transition, which has no children
            locking = f"SELECT FROM {meta.db_table} WHERE {meta.pk.column} = ANY(%s::text[]::uuid[]) FOR KEY SHARE"
            sql.rows(locking, [present])
        left_out = set(export_format.DERIVED_COLUMNS) - set(changes[0])
        parents = (
            f"AND (new.{field.column} IS NULL OR EXISTS (SELECT FROM {field.related_model._meta.db_table} "
            f"WHERE {field.target_field.column} = new.{field.column}))"
            for field in export_format.parents(model)
            # Any other parent may have been skipped as a repeat, and then its children are skipped too.
            if field.related_model not in (*NATURAL_KEYS, Developer)
        )
        statement = INSERT.format(
            table=meta.db_table,
            key=meta.pk.column,
            columns=", ".join(f'"{field.column}"' for field in meta.concrete_fields if field.column not in left_out),
            parents=" ".join(parents),
        )
        [(added, is_foreign)] = sql.rows(statement, [[line for line, _ in batch], list(map(json.dumps, changes))])
        if is_foreign:
            raise InvalidInput("its records are in this database already, under another developer")
        return added

    def finish(self) -> None:
        """Clears links to successors that were skipped as repeats.

        The memories that they superseded stay superseded.
        """
        ended = Memory.objects.filter(developer_id__in=self.developers.values(), superseded_by__isnull=False)
        ended.exclude(Exists(Memory.objects.filter(pk=OuterRef("superseded_by_id")))).update(superseded_by=None)
        supersession.restore_fingerprints(self.developers.values())

    def _find_taken_positions(self, rows: list[dict[str, Any]]) -> None:
        wanted = {(row["session_id"], row["position"]): row["entry_id"] for row in rows}
        sessions, positions = map(set, zip(*wanted, strict=True))
        there = Entry.objects.filter(session_id__in=sessions, position__in=positions)
        for session, position, id in there.values_list("session_id", "position", "pk"):
            if wanted.get((str(session), position), str(id)) != str(id):
                self.moved_on.add(str(session))

    def _developer(self, row: dict[str, Any]) -> bool:
        if self.into and self.developers:
            raise InvalidInput("the export has several developers, so it cannot go into one")
        existing = (
            Developer.objects.filter(pk=self.into)
            if self.into
            else Developer.objects.filter(Q(name=row["name"]) | Q(pk=row["developer_id"]))
        )
        fields = {name: row[name] for name in ("name", "active", "created_at", "updated_at")}
        found = existing.first()
        self.developers[row["developer_id"]] = str(
            (found or Developer.objects.create(pk=row["developer_id"], **fields)).pk
        )
        return found is None

    def _changes(self, model: Any, row: dict[str, Any]) -> dict[str, Any]:
        columns = [field.column for field in export_format.parents(model)]
        changes: dict[str, Any] = {column: self.ids[row[column]] for column in columns if row.get(column) in self.ids}
        changes |= {name: value for name, value in model.screened(row).items() if value != row[name]}
        changes["developer_id"] = self.developers[row["developer_id"]]
        changes |= {name: value for name, value in export_format.ADDED.get(model, {}).items() if name not in row}
        if model in NATURAL_KEYS:
            key, wanted = (
                model._meta.pk.column,
                {name: (row | changes)[name] for name in ("developer_id", *NATURAL_KEYS[model])},
            )
            if twin := model.objects.filter(**wanted).exclude(pk=row[key]).values_list("pk", flat=True).first():
                changes[key] = self.ids[row[key]] = str(twin)
        if model is Entry and ("session_id" in changes or row["session_id"] in self.moved_on):
            changes["position"] = -1  # after the messages that the session has
        if model is File:
            content = base64.b64decode(row["content"])
            if hashlib.sha256(content).hexdigest() != row["hash"]:
                raise InvalidInput(f"the bytes of the file {row['file_id']} do not match its hash")
            changes["staged"] = f"\\x{content.hex()}"
        return changes
