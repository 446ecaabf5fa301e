"""Cuts a doc into passages along its structure. The doc is read as Markdown, which plain text is too."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

from memory.text.chunking import ChunkSize, chunks, clip

SEPARATOR = " › "
HEADING_TOKENS = 40  # the most for one heading; a longer one is a paragraph that happens to be underlined
PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
IS_MARKDOWN = re.compile(r"^(#{1,6} |```)", re.MULTILINE)
# An underlined heading, as in reStructuredText and many plain texts, with or without the same line above it.
UNDERLINED = re.compile(
    r"(?:\A|(?<=\n\n))(?:([=\-~^*#+\"])\1{2,}\n)?[ ]?(\S[^\n]{0,200})\n(([=\-~^*#+\"])\4{2,})$", re.MULTILINE
)


class Block(NamedTuple):
    path: tuple[str, ...]  # the headings above it
    kind: str
    text: str


def passages(text: str, title: str, size: ChunkSize) -> Iterator[tuple[str, str]]:
    """A doc's passages, each with its heading: the title, and the path of headings above it."""
    blocks = list(_blocks(text)) or [Block((), "paragraph", text)]
    for path, section in groupby(blocks, lambda block: block.path):
        names = [clip(name, HEADING_TOKENS) for name in path if name and name != title.strip()]
        while len(names) > 1 and size.count(SEPARATOR.join([title, *names])) > size.tokens // 2:
            del names[0]  # the nearest headings say the most
        heading = f"{SEPARATOR.join([title, *names])}\n"
        room = replace(size, tokens=max(size.tokens - size.count(heading), size.tokens // 2))
        pieces = (piece for block in section for piece in _pieces(block, room))
        yield from ((heading, packed) for packed in _packed(pieces, "\n\n", room))


def _blocks(text: str) -> Iterator[Block]:
    text = re.sub(r"\r\n?", "\n", text)
    lines = (text if IS_MARKDOWN.search(text) else _with_hashes(text)).split("\n")
    tokens, above, empty = PARSER.parse("\n".join(lines)), dict[int, str](), None
    for n, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        if token.type == "heading_open" and len(tokens[n + 1].content) <= 4 * HEADING_TOKENS:
            level = int(token.tag[1])
            if empty and level <= max(above):  # a heading with nothing under it is still text
                yield empty
            above = {each: name for each, name in above.items() if each < level}
            empty = Block(tuple(above.values()), "paragraph", tokens[n + 1].content)
            above[level] = " ".join(tokens[n + 1].content.split())
        else:
            empty = None
            yield Block(tuple(above.values()), token.type, "\n".join(lines[slice(*token.map)]).strip("\n"))
    yield from [empty] if empty else ()


def _with_hashes(text: str) -> str:
    """Turns underlined headings into `#` headings. Each style of underline is a level, in order of first use."""
    levels: dict[tuple[str | None, str], int] = {}

    def heading(found: re.Match[str]) -> str:
        if len(found[3]) < len(found[2].strip()) - 2:
            return found[0]
        return f"{'#' * min(levels.setdefault((found[1], found[4]), len(levels) + 1), 6)} {found[2]}"

    return UNDERLINED.sub(heading, text)


def _pieces(block: Block, room: ChunkSize) -> Iterator[str]:
    """The rows of a long table each come under its header, and the lines of long code inside its fence."""
    lines = block.text.split("\n")
    start, end = {"table_open": (lines[:2], []), "fence": (lines[:1], lines[-1:])}.get(block.kind, ([], []))
    if not start or room.fits(block.text) or (frame := room.count("\n".join(start + end))) > room.tokens * 3 // 4:
        yield from chunks(block.text, room)
        return
    inner = replace(room, tokens=room.tokens - frame)
    rows = (piece for line in lines[len(start) : len(lines) - len(end)] for piece in chunks(line, inner) or [line])
    yield from ("\n".join([*start, packed, *end]) for packed in _packed(rows, "\n", inner))


def _packed(pieces: Iterator[str], separator: str, room: ChunkSize) -> Iterator[str]:
    held: list[str] = []
    used = 0
    for piece in pieces:
        size = room.count(piece)
        if held and used + size > room.tokens:
            yield separator.join(held)
            held, used = [], 0
        held.append(piece)
        used += size
    yield from [separator.join(held)] if held else ()
