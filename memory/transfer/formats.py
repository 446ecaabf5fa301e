"""Which reader a file gets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_args

from memory.errors import InvalidInput
from memory.transfer import chats, documents, export_format, json_stream, sheets, tables
from memory.transfer.base import Entries, File, Options, attempt
from memory.transfer.decoding import open_text
from memory.types import Role

BY_SUFFIX = {
    **{f".{name}": name for name in ("csv", "tsv", "xlsx", "json", "html", "pdf", "docx", "zip")},
    **dict.fromkeys([".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".txt", ".text", ".rst"], "text"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    ".htm": "html",
    ".tab": "tsv",
    ".xlsm": "xlsx",
}


def detect(file: File) -> str | None:
    with file.open() as data:
        start = data.read(200)
    if export_format.NAME.encode() in start and start.lstrip(b"\xef\xbb\xbf").startswith(b'{"format"'):
        return "export"
    if format := BY_SUFFIX.get(file.path.suffix.lower()):
        return format
    signatures = {b"%PDF": "pdf", b"PK\x03\x04": "zip", b"[": "json", b"{": "json"}
    return (
        None
        if file.path.suffix
        else next((name for mark, name in signatures.items() if start.lstrip().startswith(mark)), None)
    )


def reader(file: File, format: str, options: Options) -> Callable[[], Entries]:
    if format in documents.READERS:
        return partial(iter, list(documents.read(file, format, options)))
    if format == "json":
        return _json(file, options)
    if format not in ("csv", "tsv", "xlsx"):
        raise InvalidInput(f"{format} is not a format of files", field="format")
    return tables.memories(partial(sheets.workbook if format == "xlsx" else sheets.delimited, file, options), options)


def _json(file: File, options: Options) -> Callable[[], Entries]:
    def records() -> Iterator[tuple[str, Any]]:
        with open_text(file, options.encoding) as text:
            for line, record in json_stream.Reader(text).records():
                yield (
                    f"line {line}",
                    record if isinstance(record, dict | InvalidInput) else InvalidInput("is not an object"),
                )

    where, first = next(((where, record) for where, record in records() if isinstance(record, dict)), ("", {}))
    if _is_a_message(first) and not options.columns:
        said = [record for _, record in records()]
        broken = next((record for record in said if isinstance(record, InvalidInput)), None)
        return lambda: _conversations([(where, broken or {"messages": said})], options)
    return (
        (lambda: _conversations(records(), options)) if chats.reader_for(first) else tables.memories(records, options)
    )


def _is_a_message(record: dict[str, Any]) -> bool:
    names_owner = {"user", "user_id", "agent", "agent_id"} & set(record)
    return record.get("role") in get_args(Role) and bool({"content", "tool_calls"} & set(record)) and not names_owner


def _conversations(records: Any, options: Options) -> Entries:
    for where, record in records:
        if isinstance(record, dict):
            record = (
                attempt(chats.read, record, options)
                if chats.reader_for(record)
                else InvalidInput("is not a conversation")
            )
        yield from ((where, found) for found in (record if isinstance(record, list) else [record]))
