"""The lines and ruled tables of a PDF's page. PDFium reads all text; pdfplumber only finds a table's cells."""

import ctypes
import io
import math
import re
import unicodedata
from collections import Counter
from statistics import mode
from typing import Any, NamedTuple

from pypdfium2 import raw

MAX_RULES = 2000  # more lines than this on a page are a drawing, and finding cells in them takes minutes
MONOSPACED = re.compile(rb"mono(?!type)|courier|consolas|menlo|cmtt", re.IGNORECASE)
HYPHEN = "[\x02\ufffe]"  # PDFium's mark for one that ends a line
PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and the shapes of Arabic letters
RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]{2,}")

Box = tuple[float, float, float, float]  # left, bottom, right and top, in the page's own coordinates


class Line(NamedTuple):
    text: str
    kind: str  # text, code or table
    top: float  # it grows down the page, as the text is read
    size: float = 0
    left: float = 0
    page: int = 0
    rows: list[list[str]] | None = None


class Table(NamedTuple):
    cells: list[list[Box | None]]
    characters: dict[Box, list[str]]

    def cell_at(self, x: float, y: float) -> Box | None:
        return next((box for box in self.characters if box[0] <= x < box[2] and box[1] <= y < box[3]), None)

    def as_line(self) -> Line:
        rows = [[_plain(self.characters[box]) if box else "" for box in row] for row in self.cells]
        return Line("".join(map("".join, rows)), "table", 0, rows=rows)


def upright(document: Any) -> io.BytesIO | None:
    """Turns each page so that its text is upright, which PDFium's order of reading needs. Gives the file if any was."""
    was_turned = False
    for page in document:
        text = page.get_textpage()
        angles = (raw.FPDFText_GetCharAngle(text, n) for n in range(0, text.count_chars(), 7))
        turn = mode([-round(angle / math.pi * 2) % 4 for angle in angles] or [0])
        if page.get_rotation() != 90 * turn:
            page.set_rotation(90 * turn)
            was_turned = True
        page.close()
    if was_turned:
        document.save(saved := io.BytesIO())
    return saved if was_turned else None


def _characters(text: Any) -> list[str]:
    """PDFium leaves some right-to-left words, and the letters of Arabic's lam-alef, in the order of their drawing."""
    found = [chr(raw.FPDFText_GetUnicode(text, n) or 0x20) for n in range(text.count_chars())]
    for word in RIGHT_TO_LEFT.finditer("".join(found)):
        start, end = word.span()
        boxes = [text.get_charbox(n) for n in range(start, end)]
        if boxes[-1][0] - boxes[0][0] > abs(boxes[-1][1] - boxes[0][1]) and not raw.FPDFText_GetCharAngle(text, start):
            found[start:end] = found[start:end][::-1]
            boxes.reverse()
        for n in range(start, end - 1):
            if found[n] in "اأإآ" and found[n + 1] == "ل" and boxes[n - start] == boxes[n + 1 - start]:
                found[n], found[n + 1], boxes[n + 1 - start] = found[n + 1], found[n], None
    return found


def lines(page: Any, layout: Any, left_out: Counter[str]) -> list[Line]:
    """In PDFium's order of reading. A table stands where its first character does."""
    kinds = Counter(each.type for each in page.get_objects())
    left_out["images"] += kinds[raw.FPDF_PAGEOBJ_IMAGE]
    tables = _tables(page, layout) if 0 < kinds[raw.FPDF_PAGEOBJ_PATH] <= MAX_RULES else []
    text, parts, cell = page.get_textpage(), list[Any]([[]]), None
    for n, character in enumerate(_characters(text)):
        if not character.isspace():
            if character < " " and not re.match(HYPHEN, character):
                left_out["characters that the PDF's font does not name"] += 1
                continue
            cell = None
            for table in tables:
                left, bottom, right, top = text.get_charbox(n)
                if box := table.cell_at((left + right) / 2, (bottom + top) / 2):
                    cell = table.characters[box]
                    parts += [] if any(each is table for each in parts) else [table, []]
        if cell is not None:
            cell.append(character)
        elif character == "\n":
            parts.append([])
        else:
            parts[-1].append((n, character))
    found = (part.as_line() if isinstance(part, Table) else _line(text, part, layout.page_number) for part in parts)
    return [line for line in found if line and line.text]


def _line(text: Any, characters: list[tuple[int, str]], page: int) -> Line | None:
    if not (drawn := [n for n, character in characters if not character.isspace()]):
        return None
    sizes, is_code, matrix, font = Counter[int](), True, raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    for n in drawn[:: len(drawn) // 10 + 1]:
        raw.FPDFText_GetMatrix(text, n, matrix)
        sizes[round(raw.FPDFText_GetFontSize(text, n) * math.hypot(matrix.c, matrix.d))] += 1
        raw.FPDFText_GetFontInfo(text, n, font, len(font), None)
        is_code &= bool(MONOSPACED.search(font.value))
    x, y, angle = ctypes.c_double(), ctypes.c_double(), math.atan2(matrix.b, matrix.a)
    raw.FPDFText_GetCharOrigin(text, drawn[0], x, y)
    left = x.value * math.cos(angle) + y.value * math.sin(angle)
    top = x.value * math.sin(angle) - y.value * math.cos(angle)
    words = _plain([character for _, character in characters])
    return Line(words, "code" if is_code else "text", top, sizes.most_common(1)[0][0], left, page)


def _plain(characters: list[str]) -> str:
    text = "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\r", "")
    text = PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return re.sub(HYPHEN, "-\n", text).strip()


def _tables(page: Any, layout: Any) -> list[Table]:
    def box(cell: Any) -> Box:
        """pdfplumber measures from the top left of the page as it is shown."""
        left, bottom, right, top = page.get_mediabox()
        across, down = (
            (cell[0] - layout.mediabox[0], cell[2] - layout.mediabox[0]),
            (cell[1] - layout.mediabox[1], cell[3] - layout.mediabox[1]),
        )
        turn = page.get_rotation()
        xs, ys = (down, across) if turn % 180 else (across, down)
        lefts = sorted(right - x if turn >= 180 else left + x for x in xs)
        bottoms = sorted(bottom + y if turn in (90, 180) else top - y for y in ys)
        return lefts[0], bottoms[0], lefts[1], bottoms[1]

    found = []
    for each in layout.find_tables() if len(layout.edges) <= MAX_RULES else ():
        if len(each.rows) > 1 and len(each.columns) > 1:
            cells = [[cell and box(cell) for cell in row.cells] for row in each.rows]
            found.append(Table(cells, {cell: [] for row in cells for cell in row if cell}))
    return found
