"""A PDF. This makes Markdown of its pages' lines, and pypdf reads its forms and comments."""

import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from math import inf
from typing import Any

import pdfplumber
from pypdf import PdfReader
from pypdfium2 import PdfDocument

from memory.contract import validation
from memory.contract.errors import InvalidInput, LimitExceeded
from memory.transfer.base import ImportFile, Options
from memory.transfer.documents import pdf_pages
from memory.transfer.documents.base import Converted, fenced, table
from memory.transfer.documents.pdf_pages import Line

MAX_PAGES = 5000
MAX_PAGE_BYTES = 20 << 20
HEADING_SCALE = 1.15
HEADING_CHARS = 150
BULLET = re.compile(r"^[•◦▪●■‣\uf0b7\uf0a7]\s*")
BROKEN_WORD = re.compile(r"\b([^\W\d_]+)([-‐\xad]) *\n\s*([^\W\d_]+)")
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")

_PDFIUM = threading.Lock()  # it may be used by only one thread at a time


def convert(file: ImportFile, options: Options) -> Converted:
    with file.open() as opened:
        data = opened.read()
    pdf, left_out = PdfReader(io.BytesIO(data)), Counter[str]()
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise InvalidInput("the PDF is locked with a password")
    if len(pdf.pages) > MAX_PAGES:
        raise LimitExceeded(f"the PDF has over {MAX_PAGES:,} pages; split it")
    for number, source in enumerate(pdf.pages, 1):
        if (contents := source.get_contents()) is not None and len(contents.get_data()) > MAX_PAGE_BYTES:
            raise LimitExceeded(f"page {number} unpacks to over {MAX_PAGE_BYTES >> 20} MB")
    lines, length = list[Line](), 0
    with (
        _PDFIUM,
        closing(PdfDocument(data)) as pages,
        pdfplumber.open(pdf_pages.upright(pages) or io.BytesIO(data)) as layouts,
    ):
        for page, layout in zip(pages, layouts.pages, strict=True):
            found = pdf_pages.lines(page, layout, left_out)
            left_out["PDF pages with no text"] += not found
            # A page's number would come between the halves of a word or a sentence.
            lowest = max(found, key=lambda line: line.top if line.kind != "table" else -inf, default=None)
            lines += [line for line in found if not (line is lowest and len(found) > 1 and line.text == str(line.page))]
            length += sum(len(line.text) for line in found)
            validation.check_limit(length, "MAX_DOC_BYTES", "characters")
            layout.close()
            page.close()
    text = "\n\n".join([*_blocks(lines), *_filled_in(pdf)])
    left_out["files attached to a PDF"] += len(pdf.attachments)
    if not text.strip():
        raise InvalidInput("the PDF has no text; it is probably scanned, so run OCR on it first")
    title = str((pdf.metadata and pdf.metadata.title) or "")
    return Converted(text, title, left_out)


def _blocks(lines: list[Line]) -> Iterator[str]:
    """A PDF marks no headings or code, so they are told by their type: larger than most, or monospaced."""
    sizes, kinds = Counter[float](), Counter[str]()
    for line in lines:
        sizes[line.size] += len(line.text) * (line.kind != "table")
        kinds[line.kind] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    levels = sorted((size for size in sizes if size > HEADING_SCALE * body), reverse=True)
    words = set(WORD.findall(BROKEN_WORD.sub(" ", "\n".join(line.text for line in lines)).lower()))
    if kinds["code"] > 9 * kinds["text"]:  # a document that is nearly all monospaced is prose
        lines = [line._replace(kind="text") if line.kind == "code" else line for line in lines]
    for (kind, level), run in groupby(
        lines, lambda line: (line.kind, line.kind == "text" and line.size in levels and line.size)
    ):
        group = list(run)
        if kind == "table":
            yield from (table([[_joined(cell, words) for cell in row] for row in line.rows or ()]) for line in group)
        elif kind == "code":
            margin = min(line.left for line in group)
            indents = (min(round((line.left - margin) / (0.6 * line.size or 1)), 80) for line in group)
            yield fenced("\n".join(" " * indent + line.text for indent, line in zip(indents, group, strict=True)))
        else:
            for paragraph in _joined(_paragraphs(group), words).split("\n\n"):
                is_heading = level and len(paragraph) <= HEADING_CHARS
                yield (
                    f"{'#' * min(levels.index(level) + 1, 6)} {' '.join(paragraph.split())}"
                    if is_heading
                    else paragraph
                )


def _paragraphs(lines: list[Line]) -> str:
    parts = []
    for before, line in zip([lines[0], *lines], lines, strict=False):
        gap = line.top - before.top - 1.2 * line.size * before.text.count("\n")
        parts.append("\n\n" if line.page == before.page and gap > 1.7 * line.size else "\n")
        parts.append(re.sub(r"^(?=#+ )", r"\\", BULLET.sub("- ", line.text)))
    return "".join(parts).strip()


def _joined(text: str, words: set[str]) -> str:
    """Joins a word that was broken at the end of a line. The document's other words tell if the hyphen is its own."""

    def join(found: re.Match[str]) -> str:
        start, end = found[1].lower(), found[3].lower()
        is_compound = f"{start}-{end}" in words or {start, end} <= words or found[3][0].isupper() > found[1].isupper()
        hyphen = "-" if is_compound and found[2] != "\xad" and start + end not in words else ""
        return found[1] + hyphen + found[3]

    return BROKEN_WORD.sub(join, text).replace("\xad", "")


def _filled_in(pdf: PdfReader) -> Iterator[str]:
    answers = [
        [str(field.get("/TU") or name), _answer(field["/V"])]
        for name, field in (pdf.get_fields() or {}).items()
        if field.get("/V") and field.get("/FT") != "/Sig"
    ]
    if answers:
        yield f"# Form\n\n{table([['Field', 'Value'], *answers])}"
    comments = [
        f"- Page {number}: {' '.join(str(note['/Contents']).split())}"
        for number, page in enumerate(pdf.pages, 1)
        for note in (each.get_object() for each in page.annotations or ())
        if isinstance(note, dict)
        and note.get("/Contents")
        and note.get("/Subtype") not in ("/Link", "/Widget", "/Popup")
    ]
    if comments:
        yield "# Comments\n\n" + "\n".join(comments)


def _answer(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_answer, value))
    return {"/Off": "[ ]", "/Yes": "[x]", "/On": "[x]"}.get(str(value), str(value).removeprefix("/"))
