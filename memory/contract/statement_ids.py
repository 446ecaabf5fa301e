"""A statement's id is made of its message's id and its words, so that it outlasts a `reindex`."""

import re
import zlib

FORM = re.compile(r"([0-9a-f-]{36}):[0-9a-f]{8}")


def of(message_id: object, text: str) -> str:
    return f"{message_id}:{zlib.crc32(text.encode()):08x}"


def message_of(id: object) -> str | None:
    """`None` if it is no statement's id."""
    return found[1] if (found := FORM.fullmatch(str(id))) else None
