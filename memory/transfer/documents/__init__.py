"""Reads a document as Markdown."""

import hashlib
from dataclasses import dataclass
from pkgutil import resolve_name

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput, missing_extra
from memory.contract.inputs.base import parse
from memory.contract.inputs.records import NewDoc
from memory.transfer.base import ImportFile, Options, ParsedRows, Skipped
from memory.transfer.documents.base import Converted

# The converter of each format. Some need the `docs` extra, so each is imported when it is first used.
READERS = {
    **{name: f"{name}:convert" for name in ("text", "markdown", "html", "pdf")},
    **{name: f"others:{name}" for name in ("odt", "epub", "rtf")},
    "docx": "word:convert",
    "pptx": "others:slides",
    "eml": "others:mail",
}


@dataclass(frozen=True)
class Document:
    doc: NewDoc
    has_path: bool


def key_of(file: ImportFile) -> str:
    key = validation.clean_text(file.identity or file.name)
    return key if len(key) <= settings().MAX_ID_CHARS else hashlib.sha256(key.encode()).hexdigest()


def read(file: ImportFile, format: str, options: Options) -> ParsedRows:
    validation.check_limit(file.size, "MAX_FILE_BYTES", "bytes")
    if not (options.user or options.agent):
        raise InvalidInput("a document belongs to someone; say whom with --user or --agent")
    converted = convert(file, format, options)
    yield from (("", Skipped(reason)) for reason in converted.left_out.elements())
    if not converted.text.strip():
        yield "", Skipped("empty documents")
        return
    validation.check_limit(len(converted.text), "MAX_DOC_BYTES", "characters")
    with file.open() as data:
        digest = hashlib.sha256(data.read()).hexdigest()
    ours = {"file": file.path.name, "sha256": digest}
    fields = {
        "key": key_of(file),
        "title": " ".join(converted.title.split())[:800] or file.path.stem,
        "content": converted.text.strip(),
        "occurred_at": converted.occurred_at,
        "metadata": {f"document_{name}" if name in ours else name: each for name, each in converted.metadata.items()}
        | ours,
    }
    yield "", Document(parse(NewDoc, options.owners | fields), bool(file.identity))


def convert(file: ImportFile, format: str, options: Options) -> Converted:
    with missing_extra("docs"):
        return resolve_name(f"{__name__}.{READERS[format]}")(file, options)
