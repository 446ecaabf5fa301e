"""HTML to Markdown, for pages and for Word. markdownify does it; here is what it would lose."""

import re
import warnings
from collections import Counter
from contextlib import suppress
from typing import Any

import tinycss2
from bs4 import BeautifulSoup, NavigableString, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter
from soupsieve import SelectorSyntaxError

from memory.contract import validation
from memory.contract.errors import LimitExceeded
from memory.transfer.documents.base import fenced, table

MAX_TAGS = 500_000
MAX_CELLS = 1_000_000
LAYOUT_CELL_CHARS = 500
STRUCK = re.compile(r"text-decoration(-line)?\s*:[^;]*line-through", re.IGNORECASE)
MEDIA = {
    **dict.fromkeys(["img", "svg", "canvas"], "images"),
    **dict.fromkeys(["video", "audio", "iframe", "frame", "object", "embed"], "embedded media and frames"),
}
# markdownify runs these into the text beside them.
BLOCKS = "main header footer aside nav address details summary figure form fieldset legend center dialog".split()  # noqa: SIM905
MATHML = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    **dict.fromkeys(["msup", "mover"], "{}^{{{}}}"),
    **dict.fromkeys(["msub", "munder"], "{}_{{{}}}"),
    **dict.fromkeys(["msubsup", "munderover"], "{}_{{{}}}^{{{}}}"),
}


def parse(source: str) -> BeautifulSoup:
    if source.count("<") - source.count("</") > MAX_TAGS:
        raise LimitExceeded(f"it has over {MAX_TAGS:,} elements; split it")
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(source, "lxml")
    for tag in page("script", type=re.compile("^math/tex")):
        tag.replace_with(f"${tag.string or ''}$")
    _mark_what_is_struck(page)
    for tag in page(["script", "style", "template", "noscript", "datalist"]):
        tag.extract()
    validation.check_limit(sum(map(len, page.stripped_strings)), "MAX_DOC_BYTES", "characters")
    return page


def _mark_what_is_struck(page: BeautifulSoup) -> None:
    """A price that is struck out must not read as the current one."""
    struck = [*page("strike"), *page(style=STRUCK), *page(class_=re.compile("(^|-)line-through$"))]
    for sheet in page("style"):
        for rule in tinycss2.parse_stylesheet(sheet.get_text(), skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule" and STRUCK.search(tinycss2.serialize(rule.content)):
                with suppress(SelectorSyntaxError, NotImplementedError):
                    struck += page.select(tinycss2.serialize(rule.prelude))
    for text in {id(text): text for tag in struck for text in tag(string=re.compile(r"\S"))}.values():
        if type(text) is NavigableString and not text.find_parent(["s", "del"]):
            text.wrap(page.new_tag("s"))


def to_markdown(page: BeautifulSoup, left_out: Counter[str]) -> str:
    for tag in page.select(".katex-html, a.headerlink"):  # an equation's second copy, and a heading's ¶
        tag.extract()
    for tag in page(list(MEDIA)):
        left_out[MEDIA[tag.name]] += 1
    for tag in page("math"):
        tex = tag.find("annotation", encoding="application/x-tex")
        tag.replace_with(f"${(tex.get_text() if tex else str(tag.get('alttext') or _latex(tag))).strip()}$")
    for tag in page("table"):
        if _is_layout(tag):
            for part in [tag, *(part for row in _rows(tag) for part in (row, *_cells(row)))]:
                part.name = "div"
    for tag in page(BLOCKS):
        tag.name = "div"
    converter = _Converter(heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False)
    try:
        return converter.convert_soup(page).replace("\xad", "").strip()
    except RecursionError:
        raise LimitExceeded("its elements are nested too deeply") from None


class _Converter(MarkdownConverter):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.cells: dict[int, str] = {}
        self.places = 0

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"^( ?)(?=#{1,6} |```|~~~)", r"\1\\", text, flags=re.MULTILINE)

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if el.parent and el.parent.name == "tr" and "table" in parent_tags:
            self.cells[id(el)] = text
            return ""
        return f" {text} "

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A merged cell is repeated in each place that it covers, so every row reads on its own."""
        rows = _rows(el)
        grid: list[dict[int, str]] = [{} for _ in rows]
        for n, row in enumerate(rows):
            column = 0
            for cell in _cells(row):
                while column in grid[n]:
                    column += 1
                columns = range(column, column + _span(cell, "colspan"))
                for covered in grid[n : n + _span(cell, "rowspan")]:
                    covered.update(dict.fromkeys(columns, self.cells.get(id(cell), "")))
                    self.places += len(columns)
                if self.places > MAX_CELLS:
                    raise LimitExceeded(f"its tables have over {MAX_CELLS:,} cells; split it")
        validation.check_limit(sum(len(cell) for row in grid for cell in row.values()), "MAX_DOC_BYTES", "characters")
        width = max((max(row) + 1 for row in grid if row), default=0)
        if width * len(grid) > MAX_CELLS:
            raise LimitExceeded(f"its tables have over {MAX_CELLS:,} cells; split it")
        lines = [[row.get(column, "").strip() for column in range(width)] for row in grid]
        if "_inline" in parent_tags:  # Markdown has no table inside a table
            return f" {text} {'; '.join(map(', '.join, lines))} "
        while len(lines) > 2 and len(_cells(rows[0])) == 1 < width and len(set(lines[0])) == 1:  # a title, not a header
            text, rows = f"{text}\n\n{lines.pop(0)[0]}", rows[1:]
        head = next((n for n, row in enumerate(rows) if any(cell.name == "td" for cell in _cells(row))), 0)
        if head > 1:
            lines[:head] = [[" ".join(dict.fromkeys(names)) for names in zip(*lines[:head], strict=True)]]
        return f"\n\n{text.strip()}\n\n{table(lines)}\n\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags or not text.strip():
            return f" {text} "
        language = re.search(r"\blang(?:uage)?-([\w+#-]+)", f"{el.get('class')} {el.code and el.code.get('class')}")
        code = fenced(text.strip("\n"), language[1] if language else "")
        return f"\n\n{code}\n\n"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Only a link that means something away from its site is kept."""
        is_absolute = str(el.get("href")).startswith(("http:", "https:", "mailto:", "tel:"))
        return super().convert_a(el, text, parent_tags) if is_absolute and "\n" not in text else text  # type: ignore[misc]

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {el['alt']} " if el.get("alt") else ""

    def convert_video(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""

    convert_audio = convert_iframe = convert_video

    def convert_svg(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "".join(f" {label.get_text()} " for label in el("text"))

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_power = re.fullmatch(r"[-−+]?\d+|[a-z]", text) and not el.a
        return f"^{text}" if is_power else text

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(el.get("type", "text")).lower()
        if kind in ("checkbox", "radio"):
            return "[x] " if el.has_attr("checked") else "[ ] "
        return "" if kind in ("hidden", "password") or not el.get("value") else f" {el['value']} "

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        chosen = [option.get_text().strip() for option in el.select("option[selected]")]
        offered = " / ".join(option.get_text().strip() for option in el("option"))
        return f" {', '.join(chosen)} " if chosen else f" ({offered}) "

    def convert_textarea(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} "

    convert_button = convert_label = convert_textarea


def _rows(tag: Tag) -> list[Tag]:
    return [row for row in tag("tr") if row.find_parent("table") is tag]


def _cells(row: Tag) -> list[Tag]:
    return list(row(["td", "th"], recursive=False))


def _span(cell: Tag, name: str) -> int:
    found = re.match(r"\s*([1-9][0-9]{0,3})", str(cell.get(name)))
    return int(found[1]) if found else 1


def _is_layout(tag: Tag) -> bool:
    rows = _rows(tag)
    cells = [cell for row in rows for cell in _cells(row)]
    if tag.get("role") in ("presentation", "none") or len(cells) == 1:
        return True
    return all(cell.name == "td" for cell in cells) and any(
        cell.find(["table", "pre", "h1", "h2", "h3"]) and (len(rows) == 1 or len(cell.get_text()) > LAYOUT_CELL_CHARS)
        for cell in cells
    )


def _latex(tag: Tag) -> str:
    parts = [_latex(child) for child in tag(True, recursive=False) if not child.name.startswith("annotation")]
    if (form := MATHML.get(tag.name)) and len(parts) == form.count("{{") + (tag.name != "mfrac"):
        return form.format(*parts)
    text = {"mtr": " & ", "mtable": r" \\ "}.get(tag.name, " ").join(parts) or tag.get_text().strip()
    return rf"\sqrt{{{text}}}" if tag.name == "msqrt" else text
