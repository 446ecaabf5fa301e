"""Slides, mail, EPUB, ODT and RTF, each through the library that lost the least of it."""

import io
import re
from collections import Counter
from datetime import datetime
from typing import Any

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.transfer import archives
from memory.transfer.base import OLD_OFFICE, ImportFile, Options
from memory.transfer.documents.base import Converted

IMAGE = re.compile(r"!\[([^\]]{0,1000})\]\([^)]*\)")
PADDING = re.compile(r"(?:( ) +|(---)-+)\|")  # of a table's cells
ESCAPED = re.compile(r"\\([-<>_.()!+])")  # in the middle of a line these mean nothing, and would break a word


def slides(file: ImportFile, options: Options) -> Converted:
    from markitdown import StreamInfo
    from markitdown.converters import PptxConverter

    text = PptxConverter().convert(io.BytesIO(_zipped(file)), StreamInfo()).markdown.replace("\v", " ")
    text, charts = re.subn(r"\[unsupported chart\]", "", re.sub(r"<!-- Slide number: \d+ -->\n", "", text))
    return _converted(text, "", Counter({"charts, diagrams and embedded objects": charts}))


def odt(file: ImportFile, options: Options) -> Converted:
    from odfdo import Document

    document = Document(io.BytesIO(_zipped(file)))
    return _converted(str(document.to_markdown()), document.meta.title, Counter())


def epub(file: ImportFile, options: Options) -> Converted:
    found = _extracted(_zipped(file), "application/epub+zip")
    return _converted(found.content, found.metadata.get("title"), Counter())


def rtf(file: ImportFile, options: Options) -> Converted:
    with file.open() as opened:
        if not (data := opened.read()).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
            raise InvalidInput("it is not what its name says; save it again as RTF")
    found = _extracted(data, "application/rtf")
    return _converted(found.content, found.metadata.get("title"), Counter())


def mail(file: ImportFile, options: Options) -> Converted:
    with file.open() as opened:
        found = _extracted(b"\r\n".join(opened.read().splitlines()), "message/rfc822")
    left_out, sent = (
        Counter({"files attached to a mail": len(found.metadata.get("attachments") or ())}),
        found.metadata.get("created_at"),
    )
    return _converted(found.content, found.metadata.get("subject"), left_out, sent and datetime.fromisoformat(sent))


def _extracted(data: bytes, media_type: str) -> Any:
    import kreuzberg

    # Its cache would keep a copy of the text, which no deletion reaches.
    config = kreuzberg.ExtractionConfig(output_format="markdown", use_cache=False)
    return kreuzberg.extract_bytes_sync(data, media_type, config)


def _zipped(file: ImportFile) -> bytes:
    with file.open() as opened:
        if (data := opened.read()).startswith(OLD_OFFICE):
            raise InvalidInput("it is locked with a password, or is of an older format; save it again")
    members = archives.require_sane(io.BytesIO(data)).infolist()
    texts = (member.file_size for member in members if member.filename.endswith("ml"))
    validation.check_limit(sum(texts), "MAX_FILE_BYTES", "bytes once unpacked")
    return data


def _converted(text: str, title: str | None, left_out: Counter[str], date: datetime | None = None) -> Converted:
    text, left_out["images"] = IMAGE.subn(r"\1", ESCAPED.sub(r"\1", text))
    heading = re.match(r"\s*# (.+)", text)
    return Converted(PADDING.sub(r"\1\2|", text), title or (heading[1] if heading else ""), left_out, date)
