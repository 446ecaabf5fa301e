"""Reads the records of a JSON array, or of JSON Lines, one at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from memory.errors import InvalidInput

BLOCK = 1 << 16
LARGEST_RECORD = 200 << 20
SPACE = re.compile(r"[\s\ufeff]*")
# An object that only wraps the list, as mem0's `get_all` and our own lists do.
WRAPPER = re.compile(
    r'\{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,)*?\s*"(?:results|items|memories|data|conversations)"\s*:\s*\['
)
OWNER = re.compile(r'"((?:user|agent|session|run|thread)(?:_?id|_?name)?)"\s*:\s*["\d]', re.IGNORECASE)


def _refuse_owner(beside_list: str) -> None:
    """Passing over it would give the records to someone else."""
    if named := OWNER.search(beside_list):
        raise InvalidInput(f"{named[1]!r} stands beside the list; move it into each record, or remove it")


class Reader:
    def __init__(self, text: IO[str]) -> None:
        self.text = text
        self.buffer = ""
        self.at = 0
        self.line = 1

    def records(self) -> Iterator[tuple[int, Any]]:
        """Each with its line. A broken line of JSON Lines comes as an `InvalidInput`."""
        if not self._peek():
            raise InvalidInput("the file is empty")
        wrapper = WRAPPER.match(self.buffer, self.at)
        if wrapper and not re.search(r'"(content|text|memory)"\s*:', wrapper[0]):
            _refuse_owner(wrapper[0])
            self._advance(wrapper.end() - 1)
            yield from self._array()
            rest = self.buffer[self.at :] + self.text.read(BLOCK)
            if not re.fullmatch(r'(\s*,\s*"\w+"\s*:\s*("[^"]*"|[\w.]+|\[\s*\]|\{[^][]*\}))*\s*\}\s*', rest):
                raise InvalidInput(f"line {self.line}: more follows the list; put the records in one array")
            _refuse_owner(rest)
            return
        while first := self._peek():
            if first == "[":
                yield from self._array()
                continue
            line = self.line
            try:
                yield line, self._value()
            except InvalidInput as error:
                yield line, error
                self._skip_line()

    def _array(self) -> Iterator[tuple[int, Any]]:
        self._advance(self.at + 1)
        while (following := self._peek()) != "]":
            if not following:
                raise InvalidInput(f"line {self.line}: the JSON array never ends; the file may be cut short")
            yield self.line, self._value()
            if (following := self._peek()) == ",":
                self._advance(self.at + 1)
            elif following not in "]":
                raise InvalidInput(f"line {self.line}: expected a comma or the end of the array")
        self._advance(self.at + 1)

    def _value(self) -> Any:
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 20
                if may_go_on and self._read_more():
                    continue
                line = self.line + self.buffer.count("\n", self.at, error.pos)
                raise InvalidInput(f"not valid JSON at line {line}: {error.msg}") from None
            except (RecursionError, ValueError):
                raise InvalidInput(
                    f"the JSON at line {self.line} is nested too deeply or has too long a number"
                ) from None
            if end < len(self.buffer) or not self._read_more():
                self._advance(end)
                return value

    def _peek(self) -> str:
        while True:
            self._advance(SPACE.match(self.buffer, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._read_more():
                return self.buffer[self.at : self.at + 1]

    def _skip_line(self) -> None:
        while (end := self.buffer.find("\n", self.at)) < 0:
            self._advance(len(self.buffer))
            if not self._read_more():
                return
        self._advance(end)

    def _advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def _read_more(self) -> bool:
        held = len(self.buffer) - self.at
        if held > LARGEST_RECORD:
            raise InvalidInput(f"the record at line {self.line} is larger than {LARGEST_RECORD:,} characters")
        if more := self.text.read(max(BLOCK, held)):
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)
