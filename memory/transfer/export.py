"""Writes an export, from one snapshot of the database."""

import base64
import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse

from memory.contract import principal
from memory.contract.errors import Conflict
from memory.contract.inputs import payloads
from memory.db import connections, sql
from memory.models import (
    Doc,
    Entry,
    File,
    Item,
    Memory,
    Session,
    Transition,
)
from memory.models.base import DEFAULT_DEVELOPER
from memory.services.common import values
from memory.transfer import export_format
from memory.transfer.base import FORMULA_START, whole_or_not_at_all
from memory.transfer.columns import CSV_COLUMNS
from memory.transfer.export_format import DERIVED_COLUMNS, EXPORTED
from memory.transfer.selection import BLANKED, Selection

BATCH = 200
FORMULA = re.compile(f"^{FORMULA_START}")


@contextmanager
def snapshot() -> Iterator[None]:
    is_ours = connections.connection().get_autocommit()
    with transaction.atomic(connections.alias()):
        if is_ours:
            sql.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        sql.rows("SELECT set_config('timezone', 'UTC', true), set_config('intervalstyle', 'iso_8601', true)")
        yield
        transaction.set_rollback(True, connections.alias())  # the rollback undoes the settings above


def write_json(out: IO[str], developer_id: UUID | None, user: str | None) -> int:
    count = 0
    with snapshot():
        selection = Selection(developer_id, user)
        out.write(json.dumps({"format": export_format.NAME, "version": export_format.VERSION}) + "\n")
        for model in EXPORTED:
            for row in _lines(model, selection):
                out.write(f'{{"model": "{model._meta.model_name}", "row": {row}}}\n')
                count += 1
        out.write(json.dumps({"end": count}) + "\n")
    return count


def _lines(model: Any, selection: Selection) -> Iterator[str]:
    """The rows as JSON that PostgreSQL writes, so that no number passes through a float."""
    row = f"to_jsonb(t) - '{{{','.join(DERIVED_COLUMNS)}}}'::text[]"
    rows, is_for_the_user = selection.rows(model), bool(principal.current().user_id)
    if model is Memory:  # the successor may be among what stays out
        successor = f"SELECT memory_id FROM ({sql.compiled(rows)}) kept WHERE memory_id = t.superseded_by_id"
        row += f" || jsonb_build_object('superseded_by_id', ({successor}))"
    if selection.user and model in BLANKED:
        is_theirs = "t.user_id IS NOT NULL" if model is Session else "false"
        kept = json.dumps({"situation": None, "system_template": None} if is_for_the_user else {})
        row += f" || CASE WHEN {is_theirs} THEN '{kept}' ELSE '{json.dumps(BLANKED[model])}' END::jsonb"
    order = {Transition: "execution_id, sequence", Entry: "session_id, position"}.get(model, model._meta.pk.column)
    selected = sql.compiled(rows.defer("staged") if model is File else rows)
    sql.rows(f"DECLARE exported NO SCROLL CURSOR FOR SELECT ({row})::text FROM ({selected}) t ORDER BY {order}")
    complete = _with_content if model is File else _without_instructions if model is Entry and is_for_the_user else str
    while fetched := sql.rows(f"FETCH {10 if model in (Doc, Item) else BATCH} FROM exported"):
        yield from (complete(text) for (text,) in fetched)
    sql.rows("CLOSE exported")


def _without_instructions(text: str) -> str:
    row = json.loads(text)
    if not row["payload"]:
        return text
    row["payload"] = payloads.dumps(payloads.without_instructions(json.loads(row["payload"])))
    row["parts"] = payloads.without_instructions({"parts": row["parts"]})["parts"]
    return json.dumps(row, ensure_ascii=False)


def _with_content(text: str) -> str:
    row = json.loads(text)
    try:
        with File.objects.defer("staged").get(pk=row["file_id"]).open() as content:
            return json.dumps(row | {"content": base64.b64encode(content.read()).decode()}, ensure_ascii=False)
    except FileNotFoundError:
        raise Conflict(
            f"the bytes of the file {row['file_id']} are gone; if it was just deleted, export again"
        ) from None


def write_csv(out: IO[str], rows: QuerySet[Any]) -> int:
    out.write("\ufeff")  # or Excel takes UTF-8 for something else
    names = CSV_COLUMNS[rows.model.kind].split()
    columns = [f"{name}__external_id" if name in ("user", "agent", "session") else name for name in names]
    writer, count = csv.writer(out, quoting=csv.QUOTE_ALL), 0
    writer.writerow(names)
    for row in rows.order_by("pk").values_list(*columns).iterator(2000):
        writer.writerow(map(_cell, map(values.aware, row)))
        count += 1
    return count


def _cell(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return FORMULA.sub("'", value.isoformat() if hasattr(value, "isoformat") else value or "")


def write(out: IO[str], developer_id: UUID | None, user: str | None, as_csv: bool) -> int:
    """Writes an export, and returns the number of records. With no developer, a full export covers all developers."""
    if user is not None or as_csv:
        developer_id = developer_id or DEFAULT_DEVELOPER
    if not as_csv:
        return write_json(out, developer_id, user)
    with snapshot():
        return write_csv(out, Selection(developer_id, user).rows(Memory).current())


def to_path(path: Path, developer_id: UUID | None, user: str | None) -> int:
    with whole_or_not_at_all(path, "w", encoding="utf-8", newline="") as draft:
        return write(draft, developer_id, user, as_csv=path.suffix.lower() == ".csv")


def to_download(developer_id: UUID, user: str | None, as_csv: bool) -> FileResponse:
    return download("memories.csv" if as_csv else "export.jsonl", lambda out: write(out, developer_id, user, as_csv))


def download(name: str, fill: Callable[[IO[str]], object]) -> Any:
    """Builds a download in a temporary file, so that a slow client holds no snapshot open."""
    text = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="")  # noqa: SIM115  (the response closes it)
    fill(text)
    data = text.detach()
    data.seek(0)
    content_type = "text/csv" if name.endswith(".csv") else "application/jsonl"
    return FileResponse(data, as_attachment=True, filename=name, content_type=content_type)
