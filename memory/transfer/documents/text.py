"""Plain text."""

from memory.contract import validation
from memory.transfer.base import ImportFile, Options
from memory.transfer.decoding import open_text
from memory.transfer.documents.base import Converted


def convert(file: ImportFile, options: Options) -> Converted:
    with open_text(file, options.encoding) as opened:
        text = opened.read()
    validation.check_limit(len(text), "MAX_DOC_BYTES", "characters")
    return Converted(text)
