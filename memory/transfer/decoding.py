"""Opens a file as text, in whatever encoding it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from memory.errors import InvalidInput
from memory.transfer.base import File

BLOCK = 1 << 20
LONGEST_LINE = 100 << 20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def open_text(file: File, encoding: str | None, declared: str | None = None) -> IO[str]:
    """CRLF and CR read as LF. What the file `declared` of itself counts only if it is not Unicode."""
    try:
        return io.TextIOWrapper(file.open(), encoding or _detect(file, declared))
    except LookupError:
        raise InvalidInput(f"{encoding!r} is not a text encoding", field="encoding") from None


def lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InvalidInput(f"a line is longer than {LONGEST_LINE:,} characters")
        yield line


def _detect(file: File, declared: str | None) -> str:
    with file.open() as data:
        block = data.read(BLOCK)
        for mark, name in MARKS.items():
            if block.startswith(mark):
                return name
        if block[:200].count(0) > len(block[:200]) / 5:
            return "utf-16-be" if block[:200:2].count(0) > block[1:200:2].count(0) else "utf-16-le"
        decoder, has_utf8 = codecs.getincrementaldecoder("utf-8")(), False
        try:
            while block:
                has_utf8 |= not decoder.decode(block).isascii()
                block = data.read(BLOCK)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            # Pages that say they are Latin-1 or UTF-8 are often Windows-1252.
            is_trusted = declared and codecs.lookup(declared).name not in ("utf-8", "ascii", "iso8859-1")
            return str(declared) if is_trusted else _legacy(error, has_utf8)
    return "utf-8"


def _legacy(error: UnicodeDecodeError, has_utf8: bool) -> str:
    """Windows-1252 takes almost any bytes, so it is chosen only where the result looks like Western text."""
    data = error.object
    if has_utf8 or re.search(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}", data[: error.start]):
        raise InvalidInput("it is partly UTF-8 and partly not; save it as UTF-8, or name its encoding with --encoding")
    if re.search(rb"[\xc0-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|[a-z][\x80\x82-\x84\x86-\x89\x8b\x8e\x9f][a-z]", data):
        raise InvalidInput("it is neither UTF-8 nor Windows-1252; name its encoding with --encoding")
    return "cp1252"
