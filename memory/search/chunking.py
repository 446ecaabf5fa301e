"""Cuts text to the size that the model reads."""

from collections.abc import Iterator

from semantic_text_splitter import TextSplitter

from memory.tokens import estimate

OVERLAP = 0.15
WINDOW = 16  # chunks split at once; on a text without breaks, the splitter's cost is quadratic


def chunks(text: str, tokens: int) -> list[str]:
    """Split at paragraphs, then lines, sentences and words. No piece is blank."""
    if (size := estimate(text)) <= tokens:
        return [text] if text.strip() else []
    windows = _windows(text, WINDOW * tokens * len(text) // size)
    return [piece for window in windows for piece in _split(window.strip(), tokens) if piece]


def _windows(text: str, width: int) -> Iterator[str]:
    start = 0
    while len(text) - start > width:
        earliest, latest = start + width // 2, start + width
        breaks = (text.rfind(separator, earliest, latest) for separator in ("\n\n", "\n", " "))
        end = next((found for found in breaks if found > 0), latest)
        yield text[start:end]
        start = end
    yield text[start:]


def _split(text: str, tokens: int) -> list[str]:
    size = estimate(text)
    if size <= tokens:
        return [text]
    capacity = tokens * len(text) // size
    pieces = TextSplitter(capacity, overlap=int(capacity * OVERLAP)).chunks(text)
    # Again, because a stretch in a denser script than the whole can still be too long.
    return [part for piece in pieces for part in _split(piece.strip(), tokens)]


def clip(text: str, tokens: int) -> str:
    """The start of the text, up to about that many tokens."""
    text = text[: tokens * 4]
    return text[: len(text) * tokens // max(tokens, estimate(text))]
