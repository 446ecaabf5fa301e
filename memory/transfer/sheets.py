"""The rows of a CSV, TSV or xlsx file, by the names in its header. Every cell is text, as it was typed."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from memory.contract.errors import InvalidInput
from memory.transfer import archives, columns
from memory.transfer.base import FORMULA_START, OLD_OFFICE, ImportFile, Options, Skipped
from memory.transfer.decoding import LONGEST_LINE, lines, open_text

Rows = Iterator[tuple[str, Any]]  # where, and the cells by name or an InvalidInput
HEADER_WITHIN = 50  # rows
DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
# Matches a cell that goes on after its closing quote, which shows that the quotes are plain text.
LITERAL_QUOTES = re.compile(r'(?:^|\t)"[^"\t]+"[^"\t\r\n]')
DEFUSED = re.compile(f"^'{FORMULA_START}")
FORMULA_ERROR = re.compile(
    r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!|WERT!|BEZUG!|NV|VALEUR!|¡[A-Z/0]+!)|Err:5\d\d"
)
UNCALCULATED = "\0uncalculated"  # no cell can hold this
TOTAL_WORD = (
    r"(?:(?:grand |sub-?)?tota(?:ls?|le|al|ux)(?: g[eé]n[eé]ral| geral)?|sum|(?:gesamt|zwischen)?summe"
    r"|gesamt(?:ergebnis)?|average|count|somme|suma|soma|razem|итого|всего|[合总總小][计計])"
)
FIGURE = r"(?:[A-Z]{3} ?|R\$ ?)?[-+(]?[$€£¥]? ?\d[\d.,'\s]*[$€£¥%)]?(?: ?(?:[A-Z]{3}|rows?|items?|records?))?"
TOTAL = re.compile(rf"(?i:{TOTAL_WORD})(?: ?:(?: ?{FIGURE})?| \({FIGURE}\))?|\(\d+ rows?\)")
SUBTOTAL = re.compile(rf".{{1,100}} {TOTAL_WORD}|{TOTAL_WORD} .{{1,100}}", re.IGNORECASE)
IS_FIGURE = re.compile(rf"{FIGURE}|-|{UNCALCULATED}|{FORMULA_ERROR.pattern}")


def delimited(file: ImportFile, options: Options) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    with open_text(file, options.encoding) as text:
        source = lines(text)
        start = list(islice(source, HEADER_WITHIN))
        dialect = _dialect(start, options)
        if dialect["delimiter"] == "\t" and _has_literal_quotes(file, options):
            dialect["quoting"] = csv.QUOTE_NONE
        yield from _named(_numbered(csv.reader(chain(start, source), strict=True, **dialect)), options)


def _has_literal_quotes(file: ImportFile, options: Options) -> bool:
    """Whether a TSV file's quotes are plain text. Spreadsheets quote their cells, and most other programs do not."""
    with open_text(file, options.encoding) as text:
        return any(map(LITERAL_QUOTES.search, lines(text)))


def _dialect(start: list[str], options: Options) -> dict[str, Any]:
    """The CSV dialect under which one of the first lines looks most like a header."""

    def best_header(delimiter: str) -> tuple[int, int, str]:
        rows = (
            (next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []), line) for line in start
        )
        return max(
            ((columns.recognised(row, options), len(row), line) for row, line in rows),
            default=(0, 0, ""),
            key=lambda found: found[0],
        )

    delimiter = max(DELIMITERS, key=lambda candidate: best_header(candidate)[:2])
    known, width, line = best_header(delimiter)
    # With a single column, a comma in a row is part of its text.
    return {
        "delimiter": NO_DELIMITER if known and width == 1 else delimiter,
        "skipinitialspace": f"{delimiter} " in line,
    }


def _numbered(reader: Any) -> Iterator[tuple[str, list[str]]]:
    line = 1
    try:
        for row in reader:
            yield f"line {line}", [DEFUSED.sub("", cell) for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"line {line}: a quote is left open or is not doubled ({error})") from None


def workbook(file: ImportFile, options: Options) -> Rows:
    import openpyxl

    with file.open() as data, file.open() as again:
        _require_workbook(data)
        # Load it twice: for the values, and to tell an empty cell from a formula that was never worked out.
        book, formulas = (
            openpyxl.load_workbook(each, read_only=True, data_only=each is data) for each in (data, again)
        )
        found = has_cells = False
        for sheet in book.worksheets:
            twin = formulas[sheet.title]
            for each in (sheet, twin):
                each.reset_dimensions()  # some programs write wrong ones
            rows = (
                (
                    f"sheet {sheet.title!r}, row {n}",
                    [_cell(*pair) for pair in zip(*pairs, strict=True)],
                )
                for n, pairs in enumerate(zip(sheet.iter_rows(), twin.iter_rows(), strict=True), 1)
            )
            start = list(islice(rows, HEADER_WITHIN))
            has_cells = has_cells or any(any(row) for _, row in start)
            is_table = any(columns.recognised(row, options) for _, row in start)
            if sheet.sheet_state == "visible" and (is_table or len(book.worksheets) == 1):
                found = True
                yield from _named(chain(start, rows), options)
            elif any(any(row) for _, row in start):
                yield sheet.title, Skipped("a sheet that is hidden or has no content column")
        if not found:
            raise columns.no_content([]) if has_cells else InvalidInput("the file is empty")


def _require_workbook(data: IO[bytes]) -> None:
    start = data.read(4)
    if not start:
        raise InvalidInput("the file is empty")
    if start == OLD_OFFICE:
        raise InvalidInput("it has a password or is in the old xls format; save it as xlsx with no password")
    if not start.startswith(b"PK"):
        raise InvalidInput("it is not an xlsx workbook; if it is text, pass --format csv")
    if "[Content_Types].xml" not in archives.require_sane(data).namelist():
        raise InvalidInput("it is not an xlsx workbook; save it as one in a spreadsheet program")


def _cell(cell: Any, formula: Any) -> str:
    value = cell.value
    if value is None and formula.data_type == "f" and cell.data_type == "n":
        return UNCALCULATED
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format or "") == {"0"} else 0)
    return "" if value is None else str(value)


def _named(rows: Iterable[tuple[str, list[str]]], options: Options) -> Rows:
    filled = ((where, row) for where, row in rows if any(cell.strip() for cell in row))
    start = list(islice(filled, HEADER_WITHIN))
    if not start:
        raise InvalidInput("the file is empty")
    scores = [columns.recognised(row, options) for _, row in start]
    if not any(scores):
        widest: list[str] = max((row for _, row in start), key=len, default=[])
        raise columns.no_content(widest)
    at = next(n for n, score in enumerate(scores) if score)
    if sum(bool(cell.strip()) for cell in start[at][1]) == 1:  # it may be a title, such as "Notes"
        at = scores.index(max(scores))
    widths = [sum(bool(cell.strip()) for cell in row) for _, row in start]
    if scores[at] == 1 and 1 < widths[at] <= max(widths[:at], default=0):  # a row of data with "note" in a cell
        raise columns.no_content(start[widths.index(max(widths[:at]))][1])
    header = [name.strip() for name in start[at][1]]
    if repeated := [name for n, name in enumerate(header) if name and name in header[:n]]:
        raise InvalidInput(f"{start[at][0]}: two columns are named {repeated[0]!r}")
    fields = columns.fields(header, options)
    for where, _ in start[:at]:
        yield where, Skipped("a line above the header")
    for where, row in chain(start[at + 1 :], filled):
        if any(cell.strip() for cell in row[len(header) :]):
            yield (
                where,
                InvalidInput(
                    f"has {len(row)} cells, but the header has {len(header)}; quote text that holds the delimiter"
                ),
            )
        elif [cell.strip() for cell in row] in (header, ["```"]):
            yield where, Skipped("a repeat of the header, or a Markdown fence")
        else:
            cells = enumerate(zip(header, row, strict=False), 1)
            named = {name or f"column {n}": cell.strip() for n, (name, cell) in cells}
            yield from ((where, found) for found in _checked(named, fields))


def _checked(row: dict[str, str], fields: dict[str, str]) -> Iterator[Any]:
    if _is_a_total(row, fields):
        yield Skipped("a row of totals")
        return
    for field, column in fields.items():
        cell = row.get(column, "")
        is_no_date = cell == "#N/A" and field in ("occurred_at", "expires_at")
        if cell == UNCALCULATED or (FORMULA_ERROR.fullmatch(cell) and not is_no_date):
            yield InvalidInput(f"the formula in the column {column!r} has no value; mend it in a spreadsheet program")
            return
    yield from (Skipped("a cell whose formula was never calculated") for cell in row.values() if cell == UNCALCULATED)
    yield {name: "" if cell == UNCALCULATED else cell for name, cell in row.items()}


def _is_a_total(row: dict[str, str], fields: dict[str, str]) -> bool:
    """Whether it is a row of totals: one label such as "Total", and otherwise nothing but figures."""
    labels = [name for name, cell in row.items() if cell and not IS_FIGURE.fullmatch(cell)]
    if len(labels) != 1:
        return False
    [label] = labels
    if not row.get(fields["content"]):
        return bool(TOTAL.fullmatch(row[label]) or SUBTOTAL.fullmatch(row[label]))
    # A figure may be someone's memory, under the key or the category "total".
    is_owned = any(row.get(fields.get(owner, "")) for owner in ("user", "agent") if fields.get(owner) != label)
    is_a_memory = label != fields["content"] and (is_owned or label == fields.get("key"))
    return bool(TOTAL.fullmatch(row[label])) and not is_a_memory
