"""A PDF. pdfplumber finds its lines and ruled tables; pypdf reads its forms and comments."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pdfplumber
from pypdf import PdfReader

from memory.contract import validation
from memory.contract.errors import InvalidInput, LimitExceeded
from memory.transfer.base import ImportFile, Options
from memory.transfer.documents.base import Converted, fenced, table

MAX_PAGES = 5000
MAX_PAGE_BYTES = 20 << 20
MAX_RULES = 2000  # more lines than this on a page are a drawing, and finding cells in them takes minutes
HEADING_SCALE = 1.15
HEADING_CHARS = 150
# Text is taken in the order in which it was written, which keeps columns apart.
READING: dict[str, Any] = {"use_text_flow": True, "x_tolerance_ratio": 0.15}
MONOSPACED = re.compile(r"mono(?!type)|courier|consolas|menlo|cmtt", re.IGNORECASE)
BULLET = re.compile(r"^[•◦▪●■‣\uf0b7\uf0a7]\s*")
UNMAPPED = re.compile(r"\(cid:\d+\)")
BROKEN_WORD = re.compile(r"\b([^\W\d_]+)([-‐\xad]) *\n\s*([^\W\d_]+)")
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


class Line(NamedTuple):
    text: str
    kind: str  # text, code or table
    top: float
    size: float = 0
    left: float = 0
    page: int = 0


def convert(file: ImportFile, options: Options) -> Converted:
    with file.open() as opened:
        data = opened.read()
    pdf, left_out = PdfReader(io.BytesIO(data)), Counter[str]()
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise InvalidInput("the PDF is locked with a password")
    if len(pdf.pages) > MAX_PAGES:
        raise LimitExceeded(f"the PDF has over {MAX_PAGES:,} pages; split it")
    lines, length = list[Line](), 0
    with pdfplumber.open(io.BytesIO(data)) as layout:
        for source, page in zip(pdf.pages, layout.pages, strict=False):
            if (contents := source.get_contents()) is not None and len(contents.get_data()) > MAX_PAGE_BYTES:
                raise LimitExceeded(f"page {page.page_number} unpacks to over {MAX_PAGE_BYTES >> 20} MB")
            found = _lines(page)
            left_out.update({"images": len(page.images), "PDF pages with no text": int(not found)})
            page.close()
            lines += found
            length += sum(len(line.text) for line in found)
            validation.check_limit(length, "MAX_DOC_BYTES", "characters")
    text, unmapped = UNMAPPED.subn("", "\n\n".join([*_blocks(lines), *_filled_in(pdf)]))
    left_out["characters that the PDF's font does not name"] += unmapped
    left_out["files attached to a PDF"] += len(pdf.attachments)
    if not text.strip():
        raise InvalidInput("the PDF has no text; it is probably scanned, so run OCR on it first")
    title = str((pdf.metadata and pdf.metadata.title) or "")
    return Converted(text, title, left_out)


def _lines(page: Any) -> list[Line]:
    tables = []
    for found in page.find_tables() if len(page.edges) <= MAX_RULES else ():
        if len(found.rows) > 1 and len(found.columns) > 1:
            rows = [[_joined(cell or "", set()) for cell in row] for row in found.extract(x_tolerance_ratio=0.15)]
            tables.append(Line(table(rows), "table", found.bbox[1]))
            page = page.filter(lambda each, cells=found.cells: not _is_within(each, cells))
    lines = []
    for line in page.extract_text_lines(**READING):
        is_code = all(MONOSPACED.search(str(char["fontname"])) for char in line["chars"])
        size = Counter(round(char["size"]) for char in line["chars"]).most_common(1)[0][0]
        lines.append(Line(line["text"], "code" if is_code else "text", line["top"], size, line["x0"], page.page_number))
    # A page's number would come between the halves of a word or a sentence.
    if len(lines) > 1 and lines[-1].text == str(page.page_number) and lines[-1].top > 0.85 * page.height:
        del lines[-1]
    for each in filter(lambda each: each.text, tables):
        lines.insert(next((n for n, line in enumerate(lines) if line.top > each.top), len(lines)), each)
    return lines


def _is_within(char: dict[str, Any], cells: list[tuple[float, float, float, float]]) -> bool:
    x, y = (char["x0"] + char["x1"]) / 2, (char["top"] + char["bottom"]) / 2
    return any(left <= x < right and top <= y < bottom for left, top, right, bottom in cells)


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
            yield from (line.text for line in group)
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
        parts.append("\n\n" if line.page == before.page and line.top - before.top > 1.7 * line.size else "\n")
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
