"""Cuts text to the size that the model reads."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from semantic_text_splitter import TextSplitter

from memory.text.tokens import estimate

INLINE_DATA = re.compile(
    r"data:[\w.+/-]{0,60}(?:;[\w=.-]{1,40}){0,4};base64,[\w+/=%-]{20,}"
    r"|(?<![A-Za-z0-9+/])(?=[A-Za-z+/]{0,60}\d)(?=[a-z0-9+/]{0,60}[A-Z])(?=[A-Z0-9+/]{0,60}[a-z])"
    r"(?:[A-Za-z0-9+/]{400,}|(?:[A-Za-z0-9+/]{64,76}\r?\n){6,}[A-Za-z0-9+/]*)=*"
)
OVERLAP = 0.15
WINDOW = 16  # chunks split at once; on a text without breaks, the splitter's cost is quadratic


@dataclass(frozen=True)
class ChunkSize:
    tokens: int
    count: Callable[[str], int] = estimate  # the model's own tokenizer, where it is known

    def fits(self, text: str) -> bool:
        return 2 * len(text) <= self.tokens or self.count(text) <= self.tokens


def chunks(text: str, size: ChunkSize) -> list[str]:
    """Split at paragraphs, then lines, sentences and words. No piece is blank."""
    estimated = estimate(text)
    if estimated <= WINDOW * size.tokens and size.fits(text):
        return [text] if text.strip() else []
    windows = _windows(text, WINDOW * size.tokens * len(text) // estimated)
    return [piece for window in windows for piece in _split(window.strip(), size) if piece]


def without_inline_data(text: str) -> str:
    """An image in a `data:` URL, or any long run of base64, is no text."""
    return INLINE_DATA.sub("", text) if len(text) > 100 else text


def _windows(text: str, width: int) -> Iterator[str]:
    start = 0
    while len(text) - start > width:
        earliest, latest = start + width // 2, start + width
        breaks = (text.rfind(separator, earliest, latest) for separator in ("\n\n", "\n", " "))
        end = next((found for found in breaks if found > 0), latest)
        yield text[start:end]
        start = end
    yield text[start:]


def _split(text: str, size: ChunkSize) -> list[str]:
    counted = size.count(text)
    if counted <= size.tokens or len(text) == 1:
        return [text]
    capacity = max(size.tokens * len(text) // counted, 1)
    pieces = TextSplitter(capacity, overlap=int(capacity * OVERLAP)).chunks(text)
    # Split the pieces again, since a stretch in a denser script than the whole can still be too long.
    return [part for piece in pieces for part in _split(piece.strip(), size)]


def clip(text: str, tokens: int) -> str:
    """The start of the text, up to about that many tokens."""
    text = text[: tokens * 4]
    return text[: len(text) * tokens // max(tokens, estimate(text))]
