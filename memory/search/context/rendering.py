"""How blocks and hits are written in a prompt."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID

from memory.text import markers
from memory.text.markers import SECTIONS
from memory.text.relative_dates import WEEKDAYS, Days
from memory.text.sections import SEPARATOR
from memory.text.sentences import has_code
from memory.types import BlockRecord, Hit, Statement

FRAMED = " (quoting or in a role)"
HEADINGS = 3  # of a passage's path, the nearest


@dataclass(frozen=True)
class Line:
    item: Hit | BlockRecord
    kind: str
    heading: str
    text: str
    order: tuple[Any, ...]
    chunk: int = 0  # of a doc or a message, which may have several lines
    statement: Statement | None = None
    quotes: UUID | None = None  # another message that it has words of

    @property
    def key(self) -> tuple[object, ...]:
        return (
            (self.item.kind, self.item.id, self.chunk)
            if isinstance(self.item, Hit)
            else (self.item.scope, self.item.key)
        )

    @property
    def group(self) -> tuple[str, str, str | None]:
        """The lines that stand under one heading."""
        return self.kind, self.heading, getattr(self.item, "session", None) if self.kind == "message" else None


def in_order(lines: Iterable[Line]) -> list[Line]:
    """By section, and within each from the earliest to the latest."""
    groups = defaultdict(list)
    for line in sorted(lines, key=lambda line: (list(SECTIONS).index(line.kind), line.order)):
        groups[line.group].append(line)
    return [
        line
        for group in groups.values()
        for line in sorted(group, key=lambda line: getattr(line.item, "position", 0) if line.kind == "message" else 0)
    ]


def opening(today: date) -> str:
    return f"<memory>\n<today>{WEEKDAYS[today.weekday()].title()} {today}</today>"


class Row(NamedTuple):
    """All that is needed to write a line again."""

    kind: str
    group: int  # the rows of a group stand under one heading
    heading: str
    text: str


def as_rows(lines: list[Line]) -> list[Row]:
    """The lines must be in order."""
    groups = enumerate(groupby(lines, lambda line: line.group))
    return [Row(line.kind, n, line.heading, line.text) for n, (_, group) in groups for line in group]


def render(rows: list[Row], today: date, even_if_empty: bool = False) -> str:
    written = []
    for kind, section in groupby(rows, lambda row: row.kind):
        written.append(f"<{SECTIONS[kind]}>")
        for (_, heading), group in groupby(section, lambda row: (row.group, row.heading)):
            written += filter(None, [heading, *(row.text for row in group)])
        written.append(f"</{SECTIONS[kind]}>")
    return "\n".join([opening(today), *written, "</memory>"]) if rows or even_if_empty else ""


def block_line(block: BlockRecord) -> Line:
    indented = "\n".join(f"  {row}" for row in markers.escape(block.content).strip().splitlines())
    return Line(block, "block", f"{one_line(block.key)} ({block.scope}):", indented, (block.scope, block.key))


def statement_line(hit: Hit, statement: Statement, chunk: int, notes: str) -> Line:
    name = f"{one_line(hit.name)}: " if hit.name else ""
    text = f"- ({hit.day}) {name}{one_line(statement.text)}{notes}"
    order = (statement.kind != "limit", hit.day, hit.occurred_at, hit.position, -chunk)
    return Line(hit, "statement", "", text, order, chunk, statement)


def notes(days: list[Days], said_on: date, subject: str = "") -> str:
    """What a line means by words such as "tomorrow" and "she"."""
    found = [
        f"{one_line(each.written)} = {WEEKDAYS[each.first.weekday()][:3].title()} {each.first}"
        + (f" to {each.last}" if each.last != each.first else "")
        for each in days
        if each.written and (each.first, each.last) != (said_on, said_on)
    ]
    found += [f'said after "{one_line(subject)}"'] if subject else []
    return f" [{'; '.join(found)}]" if found else ""


def message_line(hit: Hit, quoted: str, asker: str | None, is_framed: bool, notes: str) -> Line:
    # In a shared session, a bare "user" would pass another person's words off as the asker's.
    other = hit.user if hit.role == "user" and hit.user != asker else None
    speaker = one_line(hit.name or other or hit.role or "") + FRAMED * is_framed
    return Line(
        hit, hit.kind, f"{hit.day}:", f"- {speaker}: {_indented(quoted)}{notes}", (hit.day, hit.occurred_at, hit.id)
    )


def record_line(hit: Hit, chunk: int, is_limit: bool) -> Line:
    """For a fact, an item or a passage of a doc. Pins and limits come first, and a person's before an agent's."""
    text = _indented(hit.passage or hit.content)
    place = () if hit.kind == "doc" else (not (hit.pinned or is_limit), hit.user is None)
    order = (*place, hit.day, hit.occurred_at, hit.id, chunk)
    source = f", {one_line(hit.title)[:200]}" if hit.title else ""
    source += "".join(
        f"{SEPARATOR}{one_line(name)}" for name in (hit.section or "").split(SEPARATOR)[-HEADINGS:] if name
    )
    return Line(hit, "memory" if hit.kind == "item" else hit.kind, "", f"- ({hit.day}{source}) {text}", order, chunk)


def _indented(text: str) -> str:
    """Its lines are kept, for code and lists. Indented and with no marker, they can pose as nothing else."""
    rows = [row.rstrip() for row in markers.escape(text).strip().splitlines()]
    if not has_code(text):
        rows = [row for row in rows if row]
    elif len(rows) > 1:
        rows.insert(0, "")  # so that the first line is indented like the rest
    return "\n".join([rows[0], *(f"  {row}" for row in rows[1:])]) if rows else ""


def one_line(text: str) -> str:
    return markers.escape(" ".join(text.split()))
