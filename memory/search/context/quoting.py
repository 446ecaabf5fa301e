"""The part of a long message that matters for a query."""

import re
from collections.abc import Sequence

from memory.search.ranking.features.keywords import WordMatch, rarity
from memory.text import cues, tokens

CODE = re.compile(
    r"(^[ \t]*```.*?(?:^[ \t]*```|\Z)|(?:^[^\n]*[:{]\n(?:[ \t]{2,}[^\n]*\n?|\t[^\n]*\n?|\n(?=[ \t]))+))",
    re.DOTALL | re.MULTILINE,
)
GAP = "…"
# What a sentence is worth besides its share of the query's words.
PERSONAL = 0.25
EVENT = 0.25
FIGURE = 0.1
QUESTION = -0.3
BESIDE_A_MATCH = 0.3  # of the sentence before


class Quoter:
    def __init__(self, matches: Sequence[WordMatch], rows: int) -> None:
        worths = {match: match.weight * rarity(len(match.rows), rows) for match in matches if len(match.rows)}
        whole = sum(worths.values())
        # A stem is the start of its words, but for a last letter such as that of "studi".
        self.words = [
            ([match.word.text, *(term[: max(4, len(term) - 1)] for term in match.word.terms)], worth / whole)
            for match, worth in worths.items()
        ]

    def quote(self, text: str, most: int) -> str:
        """The best sentences that fit in about so many tokens, in their order. Code is taken whole or not at all."""
        if tokens.estimate(text) <= most:
            return text
        spans = _spans(text)
        folded = [cues.plain(text[start:end]) for start, end in spans]
        matched = [sum(worth for forms, worth in self.words if any(form in each for form in forms)) for each in folded]
        worths = [
            match + BESIDE_A_MATCH * before + _worth(each)
            for each, match, before in zip(folded, matched, [0, *matched], strict=False)
        ]
        kept: list[int] = []
        for n in sorted(range(len(spans)), key=lambda n: -worths[n]):
            size = tokens.estimate(folded[n])
            if size <= most or not kept:
                kept.append(n)
                most -= size
        return _joined(text, spans, sorted(kept))


def last_question(text: str) -> str:
    return next((each for each in reversed(cues.sentences(text)) if cues.is_question(each)), text)


def has_code(text: str) -> bool:
    return bool(CODE.search(text))


def _worth(folded: str) -> float:
    if cues.is_small_talk(folded):
        return -1
    is_personal = bool(cues.FIRST_PERSON.search(folded)) and not cues.is_question(folded)
    has_happened = bool(cues.HAS_HAPPENED.search(folded) or cues.CHANGE.search(folded))
    return (
        PERSONAL * is_personal
        + EVENT * has_happened
        + FIGURE * any(map(str.isdigit, folded))
        + QUESTION * cues.is_question(folded)
    )


def _spans(text: str) -> list[tuple[int, int]]:
    spans, at = [], 0
    for n, piece in enumerate(CODE.split(text)):
        found = [(0, len(piece))] if n % 2 else [each.span() for each in cues.SENTENCE.finditer(piece)]
        spans += [(at + start, at + end) for start, end in found]
        at += len(piece)
    return spans


def _joined(text: str, spans: list[tuple[int, int]], kept: list[int]) -> str:
    pieces = []
    for before, n in zip([-1, *kept], kept, strict=False):
        start, end = spans[n]
        between = text[spans[n - 1][1] : start] if n else ""
        separator = "\n" if "\n" in between else " "
        pieces += [between if n == before + 1 else f" {GAP}{separator}", text[start:end]]
    return "".join(pieces).strip() + (f" {GAP}" if kept[-1] < len(spans) - 1 else "")
