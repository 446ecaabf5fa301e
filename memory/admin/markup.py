"""Highlights and diffs. Each piece of stored text is escaped on its own."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from memory.search import analysis

PIECES = re.compile(rf"{analysis.UNSPACED.pattern.removesuffix('+')}|(?:(?!{analysis.UNSPACED.pattern})\w)+|\W")
LONGEST = 1500  # characters of a highlight, or words on each side of a diff


def _joined(pieces: Iterable[tuple[str, str]]) -> SafeString:
    marked = (format_html("<{0}>{1}</{0}>", tag, text) if tag else escape(text) for tag, text in pieces if text)
    return SafeString("".join(marked))


def highlighted(text: str, query: str, language: str) -> SafeString:
    pieces = PIECES.findall(text[:LONGEST])
    wanted, *terms = map(set, analysis.analyse([query, *pieces], analysis.language_of(text, language)))
    marks = {n for n, found in enumerate(terms) if found & wanted}
    marks |= {n + k for n, pair in enumerate(pairwise(pieces)) if "".join(pair) in wanted for k in (0, 1)}
    return _joined(
        [*(("mark" * (n in marks), piece) for n, piece in enumerate(pieces)), ("", "…" * (len(text) > LONGEST))]
    )


def diff(old: str, new: str) -> SafeString:
    before, after = (re.findall(r"\s+|\S+", text) for text in (old, new))
    if max(len(before), len(after)) > 2 * LONGEST:
        before, after = old.splitlines(True), new.splitlines(True)
    pieces = []
    for action, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[a:b]), "".join(after[c:d])
        pieces += [("", added)] if action == "equal" else [("del", removed), ("ins", added)]
    return _joined(pieces)


def revisions(row: Any, most: int = 20) -> list[dict[str, Any]]:
    """A memory's or a block's latest versions, newest first, each against the one before it."""
    versions = [row, *row.versions.filter(version__lt=row.version).order_by("-version")[:most]]
    shown = []
    for new, old in zip(versions[:most], [*versions[1:], None], strict=False):
        others = [name for name in ("memory_type", "category", "metadata", "occurred_at") if old and hasattr(old, name)]
        changes = [(name.replace("_", " "), getattr(old, name), getattr(new, name)) for name in others]
        text = diff(old.content, new.content) if old else new.content
        shown.append({"row": new, "text": text, "changes": [change for change in changes if change[1] != change[2]]})
    return shown
