"""Reads the records of a JSON array, or of JSON Lines, one at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import IO, Any, NamedTuple

import ijson

# The C backend garbles half of an escaped emoji, and crashes the process on a number of 5,000 digits.
from ijson.backends.python import basic_parse_coro

from memory.contract.errors import InvalidInput
from memory.transfer.decoding import lines

BLOCK = 1 << 20
LARGEST_RECORD = 200 << 20
DEEPEST_RECORD = 1000
BOM = "\ufeff"
# A line opens an object where a single document would need a comma first.
JSON_LINES = re.compile(r'[^\s,:\[]\s*\n[ \t\ufeff]*\{ *"')
# An object may only wrap the list, as mem0's `get_all` and our own lists do.
LIST_KEYS = {"results", "items", "memories", "data", "conversations", "edges"}
CONTENT_KEYS = {"content", "text", "memory"}
OWNER_KEY = re.compile(r"(user|agent|session|run|thread)(_?id|_?name)?", re.IGNORECASE)
DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

Records = Iterator[tuple[int, Any]]


class Event(NamedTuple):
    kind: str
    value: Any
    line: int
    characters_read: int


def records(text: IO[str]) -> Records:
    """The records, each with its line number. A broken line of JSON Lines comes as an `InvalidInput`."""
    start = text.read(BLOCK).removeprefix(BOM).strip()
    if not start:
        raise InvalidInput("the file is empty")
    text.seek(0)
    return _json_lines(text) if not start.startswith("[") and JSON_LINES.search(start) else _document(_events(text))


def _json_lines(text: IO[str]) -> Records:
    """Each line is parsed alone, so that a broken one costs no other."""
    for number, line in enumerate(lines(text), 1):
        if not (line := line.removeprefix(BOM).strip()):
            continue
        try:
            value = json.loads(line, parse_constant=_refuse_constant)
        except json.JSONDecodeError as error:
            value = _invalid(number, error)
        except InvalidInput as error:
            value = error
        except (RecursionError, ValueError):
            value = InvalidInput(f"the JSON at line {number} is nested too deeply or has too long a number")
        yield from ((number, record) for record in (value if isinstance(value, list) else [value]))


def _refuse_constant(name: str) -> None:
    raise InvalidInput(f"{name} is not valid JSON; write null in its place")


def _document(events: Iterator[Event]) -> Records:
    opening = [next(events)]
    if opening[0].kind == "start_map":
        for event in events:
            opening.append(event)
            if event.kind in DEPTH_CHANGE:
                break
    keys = [event.value for event in opening if event.kind == "map_key"]
    if keys and keys[-1] in LIST_KEYS and opening[-1].kind == "start_array" and CONTENT_KEYS.isdisjoint(keys):
        _check_beside_list(opening)
        yield from _array(events)
        _check_beside_list(events)
        return
    events = chain(opening, events)
    for event in events:
        yield from _array(events) if event.kind == "start_array" else [(event.line, _value(event, events))]


def _check_beside_list(events: Iterable[Event]) -> None:
    """Refuses an owner or more records beside the list.

    Ignoring an owner would give the records to someone else, and ignoring more records would lose them.
    """
    for event, following in pairwise(events):
        if event.kind == "map_key" and OWNER_KEY.fullmatch(event.value) and following.kind in ("string", "number"):
            raise InvalidInput(f"{event.value!r} stands beside the list; move it into each record, or remove it")
        is_another_list = event.kind == "start_array" and following.kind != "end_array"
        if is_another_list or (event.kind, following.kind) == ("end_map", "start_map"):
            raise InvalidInput(f"line {following.line}: more follows the list; put the records in one array")


def _array(events: Iterator[Event]) -> Records:
    while (event := next(events)).kind != "end_array":
        yield event.line, _value(event, events)


def _value(first: Event, events: Iterator[Event]) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    for event in chain([first], events):
        builder.event(event.kind, event.value)
        depth += DEPTH_CHANGE.get(event.kind, 0)
        if depth > DEEPEST_RECORD:
            raise InvalidInput(f"the JSON at line {first.line} is nested too deeply")
        if event.characters_read - first.characters_read > LARGEST_RECORD:
            raise _too_large(first.line)
        if not depth:
            break
    return builder.value


def _events(text: IO[str]) -> Iterator[Event]:
    """ijson counts no lines, so it is fed one at a time."""
    parsed = ijson.sendable_list()
    parser = basic_parse_coro(parsed, multiple_values=True, use_float=True)
    line, characters_read, last_parsed_at = 1, 0, 0
    try:
        while block := text.readline(BLOCK):
            # ijson frees its buffer only when a piece ends outside a string.
            records_part, brace, rest = (block if characters_read else block.removeprefix(BOM)).rpartition("}")
            for piece in filter(None, [records_part + brace, rest]):
                parser.send(piece.encode())
            characters_read += len(block)
            if parsed:
                last_parsed_at = characters_read
            elif characters_read - last_parsed_at > LARGEST_RECORD:
                raise _too_large(line)
            yield from (Event(kind, value, line, characters_read) for kind, value in parsed)
            parsed.clear()
            line += block.endswith("\n")
        try:
            parser.close()
        except ijson.IncompleteJSONError:
            raise InvalidInput(f"line {line}: the JSON never ends; the file may be cut short") from None
        yield from (Event(kind, value, line, characters_read) for kind, value in parsed)
    except (ijson.JSONError, json.JSONDecodeError) as error:
        raise _invalid(line, error) from None
    finally:
        with suppress(ijson.JSONError):  # it objects when the caller stops early
            parser.close()


def _invalid(line: int, error: Exception) -> InvalidInput:
    cause = error.msg if isinstance(error, json.JSONDecodeError) else re.sub(r" at \d+$", "", str(error))
    return InvalidInput(f"not valid JSON at line {line}: {cause[:80].removesuffix(' at')}")


def _too_large(line: int) -> InvalidInput:
    return InvalidInput(f"the record at line {line} is larger than {LARGEST_RECORD:,} characters")
