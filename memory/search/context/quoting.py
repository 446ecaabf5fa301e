"""The part of a long message that matters for a query."""

from collections.abc import Collection, Sequence

from memory.search.ranking.features.keywords import WordMatch, rarity
from memory.text import analysis, sentences, tokens
from memory.text.sentences import Sentence

GAP = "…"


class Quoter:
    def __init__(self, matches: Sequence[WordMatch], rows: int) -> None:
        # A stem is the start of its words, but for a last letter such as that of "studi".
        self.words = [
            (
                [match.word.text, *(term[: max(4, len(term) - 1)] for term in match.word.terms)],
                match.weight * rarity(len(match.rows), rows),
            )
            for match in matches
            if len(match.rows)
        ]

    def quote(self, text: str, most: int, *, with_start: bool = False, shown: Collection[str] = ()) -> str:
        """The best sentences that fit in about so many tokens, in their order. Code is taken whole or not at all.

        The sentences that are `shown` elsewhere are left out. Then so are all that lack the query's words.
        """
        if tokens.estimate(text) <= most and not shown:
            return text
        found = sentences.split(text)
        worths = [self._worth(each.text) for each in found]
        order = sorted(range(len(found)), key=lambda n: (not (with_start and n == 0), -worths[n], _distance(worths, n)))
        kept: list[int] = []
        for n in order:
            if shown and (not worths[n] or any(found[n].text in each for each in shown)):
                continue
            if (size := tokens.estimate(found[n].text)) <= most or len(kept) <= with_start:
                kept.append(n)
                most -= size
        return _joined(text, found, sorted(kept)) if kept else ""

    def _worth(self, sentence: str) -> float:
        folded = analysis.plain(sentence)
        return sum(worth for forms, worth in self.words if any(form in folded for form in forms))


def last_question(text: str) -> str:
    return next((each.text for each in reversed(sentences.split(text)) if sentences.is_question(each.text)), text)


def _distance(worths: list[float], n: int) -> int:
    """From the last sentence before it that has some of the query's words. What follows a match often completes it."""
    return next((n - before for before in range(n, -1, -1) if worths[before]), len(worths))


def _joined(text: str, found: list[Sentence], kept: list[int]) -> str:
    pieces = []
    for before, n in zip([-1, *kept], kept, strict=False):
        between = text[found[n - 1].end : found[n].start] if n else ""
        separator = "\n" if "\n" in between else " "
        pieces += [between if n == before + 1 else f" {GAP}{separator}", found[n].text]
    return "".join(pieces).strip() + (f" {GAP}" if kept[-1] < len(found) - 1 else "")
