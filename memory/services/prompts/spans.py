"""Writes a line as spans of the texts that it quotes, so that a record of it holds none of their words."""

import re

Spans = list[str | list[int]]  # our own text, or a start and an end in the source

PIECE = re.compile(r"\w+|.", re.DOTALL)
SHORTEST = 4  # characters; less punctuation than this is not worth a span


def encode(line: str, source: str) -> Spans:
    found: Spans = []
    at = 0
    while piece := PIECE.match(line, at):
        size = _longest_match(line[at:], source)
        if size >= SHORTEST or (size >= len(piece[0]) and piece[0].isalnum()):
            start = source.index(line[at : at + size])
            found.append([start, start + size])
            at += size
            continue
        own = found.pop() if found and isinstance(found[-1], str) else ""
        found.append(f"{own}{piece[0]}")
        at = piece.end()
    return found


def decode(spans: Spans, source: str) -> str:
    return "".join(each if isinstance(each, str) else source[each[0] : each[1]] for each in spans)


def _longest_match(text: str, source: str) -> int:
    low, high = 0, len(text) if text[:SHORTEST] in source else SHORTEST
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if text[:middle] in source else (low, middle - 1)
    return min(low, len(text))
