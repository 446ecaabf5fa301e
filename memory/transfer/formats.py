"""Which reader a file gets."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, get_args

from memory.contract.errors import InvalidInput
from memory.transfer import (
    chats,
    claude_code,
    documents,
    export_format,
    json_stream,
    other_chats,
    sheets,
    tables,
    whatsapp,
)
from memory.transfer.base import ImportFile, Options, ParsedRows, attempt
from memory.transfer.decoding import open_text
from memory.types import Role

OPENING_LINES = 50  # a transcript may open with lines that are no messages
BY_SUFFIX = {
    **{f".{name}": name for name in ("csv", "tsv", "xlsx", "json", "html", "pdf", "docx", "zip")},
    **{f".{name}": name for name in ("pptx", "odt", "rtf", "epub", "eml")},
    **dict.fromkeys([".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".txt", ".text", ".rst"], "text"),
    **dict.fromkeys([".md", ".markdown", ".mdc", ".mdx"], "markdown"),
    ".htm": "html",
    ".tab": "tsv",
    ".xlsm": "xlsx",
}


def detect(file: ImportFile) -> str | None:
    with file.open() as data:
        start = data.read(200)
    if export_format.NAME.encode() in start and start.lstrip(b"\xef\xbb\xbf").startswith(b'{"format"'):
        return "export"
    if file.path.suffix.lower() == ".txt" and whatsapp.is_a_chat(start):
        return "whatsapp"
    if format := BY_SUFFIX.get(file.path.suffix.lower()):
        return format
    signatures = {b"%PDF": "pdf", b"PK\x03\x04": "zip", b"[": "json", b"{": "json"}
    return (
        None
        if file.path.suffix
        else next((name for mark, name in signatures.items() if start.lstrip().startswith(mark)), None)
    )


def reader(file: ImportFile, format: str, options: Options) -> Callable[[], ParsedRows]:
    if format in documents.READERS:
        return partial(iter, list(documents.read(file, format, options)))
    if format == "whatsapp":
        return partial(iter, list(whatsapp.read(file, options)))
    if format == "json":
        return _json(file, options)
    if format not in ("csv", "tsv", "xlsx"):
        raise InvalidInput(f"{format} is not a format of files", field="format")
    return tables.memories(partial(sheets.workbook if format == "xlsx" else sheets.delimited, file, options), options)


def _json(file: ImportFile, options: Options) -> Callable[[], ParsedRows]:
    def records() -> Iterator[tuple[str, Any]]:
        with open_text(file, options.encoding) as text:
            for line, record in json_stream.records(text):
                yield (
                    f"line {line}",
                    record if isinstance(record, dict | InvalidInput) else InvalidInput("is not an object"),
                )

    if any(claude_code.is_a_line(record) for _, record in islice(records(), OPENING_LINES)):
        return lambda: claude_code.read(records(), options)
    where, first = next(((where, record) for where, record in records() if isinstance(record, dict)), ("", {}))
    if _is_a_message(first) and not options.columns:
        said = [record for _, record in records()]
        broken = next((record for record in said if isinstance(record, InvalidInput)), None)
        return lambda: _conversations([(where, broken or {"messages": said})], options)
    _refuse_other_chats(first, options)
    return (
        (lambda: _conversations(records(), options)) if chats.reader_for(first) else tables.memories(records, options)
    )


def _refuse_other_chats(first: dict[str, Any], options: Options) -> None:
    known = chats.reader_for(first)
    if known is chats.openai:
        said = [message for message in first["messages"] if isinstance(message, dict)]
        if said and not any("role" in message and ("content" in message or "parts" not in message) for message in said):
            raise other_chats.refusal(other_chats.product(first))
    elif known is chats.chatgpt:
        if other_chats.product(first) == "DeepSeek":  # it has ChatGPT's tree, with other messages in it
            raise other_chats.refusal("DeepSeek")
    elif not known and "content" not in options.columns:  # with --map, the rows are wanted as memories
        name = other_chats.product(first)
        if name or other_chats.has_turns(first):
            raise other_chats.refusal(name)


def _is_a_message(record: dict[str, Any]) -> bool:
    names_owner = {"user", "user_id", "agent", "agent_id"} & set(record)
    return record.get("role") in get_args(Role) and bool({"content", "tool_calls"} & set(record)) and not names_owner


def _conversations(records: Any, options: Options) -> ParsedRows:
    for where, record in records:
        if isinstance(record, dict):
            record = (
                attempt(chats.read, record, options)
                if chats.reader_for(record)
                else InvalidInput("is not a conversation")
            )
        yield from ((where, found) for found in (record if isinstance(record, list) else [record]))
