"""The title and the text of a document."""

import hashlib
import io
import re
from collections.abc import Iterator
from typing import Any

from memory import validation
from memory.conf import settings
from memory.errors import InvalidInput, missing_extra
from memory.inputs.base import parse
from memory.inputs.records import NewDoc
from memory.transfer import archives
from memory.transfer.base import Entries, File, Options, Skipped
from memory.transfer.decoding import open_text

BLOCKS = "p div section article header footer blockquote pre h1 h2 h3 h4 h5 h6 table ul ol dl".split()  # noqa: SIM905


def read(file: File, format: str, options: Options) -> Entries:
    validation.within(file.size, "MAX_FILE_BYTES", "bytes")
    if not (options.user or options.agent):
        raise InvalidInput("a document belongs to someone; say whom with --user or --agent")
    title, pages = READERS[format](file, options)
    text = ""
    for page in pages:
        if not page.strip() and format == "pdf":
            yield "", Skipped("PDF pages with no text")
        text += f"{page}\n\n"
        validation.within(len(text) - 2, "MAX_DOC_BYTES", "characters")
    if not text.strip() and format == "pdf":
        raise InvalidInput("the PDF has no text; it is probably scanned, so run OCR on it first")
    if not text.strip():
        yield "", Skipped("empty documents")
        return
    key = validation.clean_text(file.identity or file.name)
    key = key if len(key) <= settings().MAX_ID_CHARS else hashlib.sha256(key.encode()).hexdigest()
    fields = {
        "title": title.strip()[:800] or file.path.stem,
        "content": text.strip(),
        "metadata": {"file": file.path.name},
    }
    yield "", parse(NewDoc, {**options.owners, **fields, "key": key})


def _text(file: File, options: Options) -> tuple[str, list[str]]:
    with open_text(file, options.encoding) as text:
        return "", [text.read()]


def _markdown(file: File, options: Options) -> tuple[str, list[str]]:
    _, [text] = _text(file, options)
    heading = re.search(r"^# +(.+)", text[:2000], re.MULTILINE)
    return heading[1] if heading else "", [text]


def _html(file: File, options: Options) -> tuple[str, list[str]]:
    with missing_extra("docs"):
        from bs4 import BeautifulSoup
        from bs4.dammit import EncodingDetector

    with file.open() as data:
        declared = EncodingDetector.find_declared_encoding(data.read(4096), is_html=True)
    with open_text(file, options.encoding, declared) as text:
        markup = text.read()
    page = BeautifulSoup(validation.clean_text(markup), "html.parser")
    titles = [tag.extract().get_text() for tag in page("title") if not tag.find_parent("svg")]
    for tag in page(["script", "style", "template", "noscript", "title"]):
        tag.decompose()
    for tag in page("pre"):  # NUL stands for the spaces that stay
        tag.string = tag.get_text().expandtabs().replace(" ", "\x00")
    for tag in page([*BLOCKS, "br", "li", "tr", "dd", "td", "th"]):
        gap = "\n\n" if tag.name in BLOCKS else " " if tag.name in ("td", "th") else "\n"
        tag.insert(0, gap if tag.name in BLOCKS else "")
        tag.append(gap)
    rows = (" ".join(row.split()).replace("\x00", " ") for row in page.get_text().split("\n"))
    return titles[0] if titles else "", [re.sub(r"\n{3,}", "\n\n", "\n".join(rows))]


def _pdf(file: File, options: Options) -> tuple[str, Iterator[str]]:
    with missing_extra("docs"):
        from pypdf import PdfReader

    with file.open() as data:
        pdf = PdfReader(io.BytesIO(data.read()))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise InvalidInput("the PDF is locked with a password")
    return str((pdf.metadata and pdf.metadata.title) or ""), (page.extract_text() for page in pdf.pages)


def _word(file: File, options: Options) -> tuple[str, Iterator[str]]:
    with missing_extra("docs"):
        from docx import Document
        from docx.oxml.ns import qn

    with file.open() as data:
        archives.require_sane(data)
        document = Document(data)
    # Every paragraph of the XML, so that tables, text boxes and tracked insertions are read too.
    for copy in document.element.body.findall(".//{*}Fallback"):  # Word writes a text box twice
        copy.getparent().remove(copy)
    runs = (
        [run for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(qn("w:p"))) is paragraph]
        for paragraph in document.element.body.iter(qn("w:p"))
    )
    return document.core_properties.title or "", filter(str.strip, ("".join(run.text for run in each) for each in runs))


READERS: dict[str, Any] = {"text": _text, "markdown": _markdown, "html": _html, "pdf": _pdf, "docx": _word}
