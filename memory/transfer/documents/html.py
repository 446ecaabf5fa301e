"""A web page."""

from collections import Counter

from bs4.dammit import EncodingDetector

from memory.contract import validation
from memory.transfer.base import ImportFile, Options
from memory.transfer.decoding import open_text
from memory.transfer.documents import articles, markup
from memory.transfer.documents.base import Converted


def convert(file: ImportFile, options: Options) -> Converted:
    with file.open() as data:
        declared = EncodingDetector.find_declared_encoding(data.read(4096), is_html=True)
    with open_text(file, options.encoding, declared) as text:
        source = validation.clean_text(text.read())
    page, left_out = markup.parse(source), Counter[str]()
    titles = [tag.extract().get_text() for tag in page("title") if not tag.find_parent("svg")]
    articles.remove_surroundings(page, left_out)
    title = titles[0].strip() if titles else ""
    title = title or (page.h1.get_text() if page.h1 else "")
    return Converted(markup.to_markdown(page, left_out), title, left_out)
