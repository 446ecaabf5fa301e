"""What every converter gives back, and the Markdown that they write alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Converted:
    text: str
    title: str = ""
    left_out: Counter[str] = field(default_factory=Counter)
    occurred_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Short rows are filled, since a parser drops cells beyond the header's."""
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    cells = [row for row in cells if any(row)]
    if not cells:
        return ""
    width = max(map(len, cells))
    lines = [cells[0], ["---"] * width, *cells[1:]]
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in lines)


def fenced(code: str, language: str = "") -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{language}\n{code}\n{fence}"
