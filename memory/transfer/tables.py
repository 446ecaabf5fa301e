"""Memories from the rows of a table, wherever those came from."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Moment, Owners, named_owners, parse
from memory.contract.inputs.messages import NewMessage
from memory.contract.inputs.records import NewMemory
from memory.transfer import columns, moments
from memory.transfer.base import Options, ParsedRows, Skipped, attempt
from memory.transfer.chats import Chat

NO_VALUE = {"null", "NULL", "None", "N/A", "n/a", "NA", "#N/A", "NaN", "nan", "\\N", "-"}
NOBODYS_ROW = "is empty, so all of the agent's users would be told; if you mean that, leave the field or the column out"
TIMES = ("occurred_at", "expires_at", "superseded_at")
MANGLED_ID = re.compile(r"\d[.,]\d+E\+\d\d")


class EndedMemory(NewMemory):
    superseded_at: Moment


def date_order(rows: Iterable[tuple[str, Any]], options: Options) -> str | None:
    dated = (
        row.get(columns.fields(row, options).get(field, ""))
        for _, row in rows
        if isinstance(row, dict)
        for field in TIMES
    )
    return options.date_order or moments.order_of(filter(None, dated))


def memories(read: Callable[[], Iterable[tuple[str, Any]]], options: Options) -> Callable[[], ParsedRows]:
    order = date_order(read(), options)

    def entries() -> ParsedRows:
        converter = Converter(options, order)
        return ((where, attempt(converter.memory, row) if isinstance(row, dict) else row) for where, row in read())

    return entries


class Converter:
    def __init__(self, options: Options, order: str | None) -> None:
        self.options = options
        self.order = order
        self._last_of_key: dict[int, int] = {}

    def memory(self, row: dict[str, Any], id: str | None = None) -> NewMemory | Chat | Skipped:
        mapping = columns.fields(row, self.options)
        for field, column in self.options.columns.items():
            if field not in mapping:
                raise InvalidInput(f"there is no column {column!r}", field=field)
        if "content" not in mapping:
            raise columns.no_content(row)
        given = {field: _unquoted(row[column]) for field, column in mapping.items() if row[column] not in (None, "")}
        given |= {name: id.strip() for name in ("user", "agent", "session") if isinstance(id := given.get(name), str)}
        fields = {**self.options.owners, "content": "", **given, "metadata": self._metadata(row, mapping)}
        if type(fields["content"]) in (int, float):
            fields["content"] = str(fields["content"])
        for name in ("user", "agent"):
            if MANGLED_ID.fullmatch(str(fields.get(name))):
                raise InvalidInput(
                    f"{fields[name]!r} is what a spreadsheet makes of a long id; save the column as text", field=name
                )
        if "user" not in fields:
            if "agent" not in fields:
                raise InvalidInput("has no user or agent; give one with --user or --agent, or --map user=COLUMN")
            # Only in our own export does a blank user surely mean the agent's knowledge.
            if "user" in mapping and "session" not in fields and list(row) != columns.CSV_COLUMNS["memory"].split():
                raise InvalidInput(NOBODYS_ROW, field="user")
        for name in TIMES:
            if (value := fields.pop(name, None)) is not None and str(value) not in NO_VALUE:
                with validation.for_field(name):
                    fields[name] = moments.read(value, self.order)
        if expires_at := fields.pop("expires_at", None):
            fields["ttl"] = expires_at - datetime.now(UTC)
            if fields["ttl"].total_seconds() < 1:
                return Skipped("expired")
        has_ended = "superseded_at" in fields
        memory = parse(EndedMemory if has_ended else NewMemory, {**fields, "id": id})
        if memory.user and "assistant" in (memory.metadata.get("role"), memory.metadata.get("attributed_to")):
            return _as_the_assistants(memory, id or self._stable_id(memory))
        return (
            memory.model_copy(update={"id": self._stable_id(memory)})
            if (memory.key or has_ended) and not id
            else memory
        )

    def _metadata(self, row: dict[str, Any], mapping: dict[str, str]) -> dict[str, Any]:
        rest = {name: value for name, value in row.items() if name not in mapping.values() and value not in (None, "")}
        own = row.get(mapping.get("metadata", ""))
        if isinstance(own, str):
            with suppress(ValueError, RecursionError):
                own = json.loads(own)
        if not isinstance(own, dict):
            own = {"metadata": own} if own not in (None, "") else {}
        if clash := [name for name in own if rest.get(name, own[name]) != own[name]]:
            raise InvalidInput(f"{clash[0]!r} is both a column and a key of the metadata, with different values")
        return rest | own

    def _stable_id(self, memory: NewMemory) -> str:
        """An id made from the row. A superseded memory counts as no repeat, so a second import would add it again."""
        chain = hash((memory.user, memory.agent, memory.key))
        # With no date, only the key's previous row tells a return to an earlier value from that value's first row.
        before = None if memory.occurred_at else self._last_of_key.get(chain)
        described = json.dumps(
            [before, memory.model_dump(exclude={"ttl", "pinned", "shared"})], sort_keys=True, default=str
        )
        id = uuid5(NAMESPACE_URL, described)
        if not memory.occurred_at:
            self._last_of_key[chain] = id.int
        return str(id)


def _as_the_assistants(memory: NewMemory, id: str) -> Chat:
    """mem0 keeps the assistant's words as memories too. As a fact they would pass for the user's."""
    said = {
        name: value for name, value in memory.given().items() if name in ("content", "metadata", "occurred_at", "ttl")
    }
    owners = parse(Owners, named_owners(user=memory.user, agent=memory.agent, session=memory.session))
    return Chat(owners, "", [parse(NewMessage, {**said, "role": "assistant", "external_id": id})])


def _unquoted(value: Any) -> Any:
    """`="007"` is how a CSV keeps a spreadsheet from dropping the zeros."""
    found = isinstance(value, str) and re.fullmatch(r'="([^"]*)"', value)
    return found[1] if found else value
