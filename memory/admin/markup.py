"""Highlights, diffs and JSON for the eye. Each piece of stored text is escaped on its own."""

import json
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from memory.admin.paging import paged
from memory.text import analysis

PIECES = re.compile(rf"{analysis.UNSPACED.pattern.removesuffix('+')}|(?:(?!{analysis.UNSPACED.pattern})\w)+|\W")
LONGEST = 1500  # characters of a highlight, or words on each side of a diff
REWRITTEN = 0.5  # with fewer words in common, two texts are easier to read whole
VERSIONS = 20  # on a page
ESCAPES = {"n": "\n", "t": "\t", "r": "", '"': '"', "\\": "\\"}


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
    if SequenceMatcher(None, old.split()[:LONGEST], new.split()[:LONGEST]).ratio() < REWRITTEN:
        return _joined([("del", old), ("", " → "), ("ins", new)])
    pieces = []
    for action, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[a:b]), "".join(after[c:d])
        pieces += (
            [("", added)]
            if action == "equal"
            else [("del", removed), ("", " → " * (action == "replace")), ("ins", added)]
        )
    return _joined(pieces)


def readable(value: Any) -> str:
    """A text as it is, and anything else as JSON whose texts keep their lines, as a traceback needs."""
    if isinstance(value, str):
        return value
    return re.sub(
        r"\\(.)", lambda found: ESCAPES.get(found[1], found[0]), json.dumps(value, ensure_ascii=False, indent=2)
    )


def history(request: Any, row: Any) -> dict[str, Any]:
    """A page of a memory's or a block's versions, newest first, each against the one before it."""
    older = row.versions.filter(version__lt=row.version).order_by("-version")
    numbers = paged(request, range(older.count() + 1), VERSIONS, "versions")
    start = numbers.page.start_index() - 1
    versions = [*older[start - 1 : start + VERSIONS]] if start else [row, *older[:VERSIONS]]
    shown = []
    for new, old in zip(versions[:VERSIONS], [*versions[1:], None], strict=False):
        others = [name for name in ("memory_type", "category", "metadata", "occurred_at") if old and hasattr(old, name)]
        changes = [(name.replace("_", " "), getattr(old, name), getattr(new, name)) for name in others]
        text = diff(old.content, new.content) if old else new.content
        shown.append({"row": new, "text": text, "changes": [change for change in changes if change[1] != change[2]]})
    return {"revisions": shown, "versions": numbers}
