"""Opens a file as text, in Unicode, in Windows-1252, or in the encoding that was named."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from memory.contract.errors import InvalidInput
from memory.transfer.base import ImportFile

SAMPLE_BYTES = 1 << 16
LONGEST_LINE = 100 << 20
# Chaos is the detector's measure of how unlike text a reading is.
BINARY_CHAOS = 2.0
FOREIGN_CHAOS = 0.5
FORGIVEN_CHARACTERS = 6  # in a file of a few words, a few accents or signs score as high as a foreign script
# Matches up to the last cut that splits no UTF-8, UTF-16 or UTF-32 character, or failing that no UTF-8 one.
WHOLE_CHARACTERS = re.compile(rb"(?:.{4})*..[^\xd8-\xdb]{2}(?=[^\x80-\xbf])|.*(?=[^\x80-\xbf])|.*", re.DOTALL)


def open_text(file: ImportFile, encoding: str | None, declared: str | None = None) -> IO[str]:
    """Opens it with CRLF and CR read as LF. The encoding that the file `declared` counts only if it is not Unicode."""
    encoding = encoding or _detect(_sample(file), declared)
    try:
        return io.TextIOWrapper(file.open(), encoding)
    except LookupError:
        raise InvalidInput(f"{encoding!r} is not a text encoding", field="encoding") from None


def lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InvalidInput(f"a line is longer than {LONGEST_LINE:,} characters")
        yield line


def _sample(file: ImportFile) -> bytes:
    """The detector holds all that it is given, so it gets only the first part that is more than ASCII."""
    with file.open() as data:
        blocks = iter(partial(data.read, SAMPLE_BYTES), b"")
        sample = next(blocks, b"")
        if sample.isascii():
            sample = next((block for block in blocks if not block.isascii()), sample)
        sample += next(blocks, b"")
        return WHOLE_CHARACTERS.findall(sample)[0] if next(blocks, b"") else sample


def _detect(sample: bytes, declared: str | None) -> str:
    legacy = iana_name(declared or "cp1252", strict=False)
    if legacy in ("utf_8", "ascii", "latin_1"):  # pages that say so are often Windows-1252
        legacy = "cp1252"
    # Left to rank these itself, the detector takes short UTF-8 for Windows-1252, and that for UTF-16.
    preferred = ["utf_32", "utf_16", "utf_8", legacy]
    unmarked = ["utf_16_le", "utf_16_be"] if b"\0" in sample else []
    matches = from_bytes(sample, cp_isolation=preferred + unmarked, threshold=BINARY_CHAOS, preemptive_behaviour=False)
    best = next((match for name in preferred for match in matches if match.encoding == name), matches.best())
    if best is None or (best.encoding == "cp1252" and best.chaos > FOREIGN_CHAOS + FORGIVEN_CHARACTERS / len(sample)):
        raise InvalidInput("it is neither Unicode nor Windows-1252; name its encoding with --encoding")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding
