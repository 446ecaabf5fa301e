"""Text for a prompt: what matters most for a query, within a budget of tokens."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from math import log
from typing import Any
from uuid import UUID

from memory import tokens
from memory.inputs.blocks import BlockOwner
from memory.inputs.reading import ContextRequest, Search
from memory.services import blocks, search
from memory.types import BlockRecord, Context, Hit

SECTIONS = {"block": "notes", "memory": "facts", "message": "conversations", "doc": "documents"}
MARKER = re.compile(rf"[<＜](?=[\s/\u200b-\u200f]*(memory|{'|'.join(SECTIONS.values())})\b)", re.IGNORECASE)
RECALLED = re.compile(r"<memory>.*?(</memory>|$)", re.DOTALL)
BLOCKS_SHARE = 0.5  # of the budget, at most, while there are hits to show
FACTS_SHARE = 0.25  # kept for facts, so that a long chat cannot crowd them out
SHORTEST_LINE = 15  # tokens, roughly; with the budget it says how many hits are worth fetching
THRIFT = 1.0  # how much of a hit's score is given up for each e-fold of its length


@dataclass(frozen=True)
class Line:
    item: Hit | BlockRecord
    kind: str
    heading: str
    text: str
    order: tuple[Any, ...]


def build(developer_id: UUID, request: ContextRequest, refresh_ttl: bool | None = None) -> Context:
    budget = request.max_tokens
    found = Search.model_construct(
        **request.given("max_tokens", "query"),
        query=request.query,
        refresh_ttl=refresh_ttl,
        limit=min(max(budget // SHORTEST_LINE, 10), 1000),
    )
    hits = search.search(developer_id, found)
    page = _Page(budget)
    notes = _blocks(developer_id, request)
    for n, block in enumerate(sorted(notes, key=lambda block: len(block.content))):
        room = budget * (BLOCKS_SHARE if hits else 1) - page.used
        page.add(_note(block), int(room / (len(notes) - n)), may_cut=True)
    lines = [_line(hit) for hit in _without_repeats(hits)]
    if lines:
        page.add(lines[0], page.left, may_cut=True)
    floor = page.left * (1 - FACTS_SHARE)
    for line in lines[1:]:
        if line.kind == "memory":
            page.add(line, int(page.left - floor))
    for line in sorted(lines[1:], key=lambda line: THRIFT * log(len(line.text)) - getattr(line.item, "score", 0)):
        page.add(line, page.left)
    return page.finished(hits.degraded)


class _Page:
    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.lines: dict[int, Line] = {}
        self.opened: set[str] = set()
        self.used = 0

    @property
    def left(self) -> int:
        return self.budget - self.used

    def add(self, line: Line, room: int, *, may_cut: bool = False) -> None:
        if id(line.item) in self.lines or room <= 0:
            return
        section = SECTIONS[line.kind]
        frames = {
            "<memory>\n</memory>",
            f"<{section}>\n</{section}>\n",
            f"{line.heading}\n" if line.heading else "",
        } - self.opened
        overhead = sum(map(tokens.count, frames))
        if may_cut:
            line = replace(line, text=tokens.cut(line.text, room - overhead - 1))
        elif tokens.estimate(line.text) > 1.5 * room:  # not worth counting
            return
        cost = overhead + tokens.count(f"{line.text}\n")
        if line.text and cost <= room:
            self.lines[id(line.item)] = line
            self.opened |= frames
            self.used += cost

    def finished(self, degraded: bool) -> Context:
        """Counted again, since two sessions of one day each get a heading."""
        lines = list(self.lines.values())
        while (count := tokens.count(text := _render(lines))) > self.budget:
            lines.pop()
        ordered = [line.item for line in _in_order(lines)]
        return Context(
            text=text,
            tokens=count,
            items=[item for item in ordered if isinstance(item, Hit)],
            blocks=[item for item in ordered if isinstance(item, BlockRecord)],
            degraded=degraded,
        )


def _in_order(lines: Iterable[Line]) -> list[Line]:
    groups = defaultdict(list)
    for line in sorted(lines, key=lambda line: (list(SECTIONS).index(line.kind), line.order)):
        groups[line.kind, line.heading, getattr(line.item, "session", None) if line.heading else None].append(line)
    return [
        line
        for group in groups.values()
        for line in sorted(group, key=lambda line: getattr(line.item, "position", 0) if line.heading else 0)
    ]


def _render(lines: list[Line]) -> str:
    rows = []
    for kind, section in groupby(_in_order(lines), lambda line: line.kind):
        rows.append(f"<{SECTIONS[kind]}>")
        for (heading, _), group in groupby(section, lambda line: (line.heading, getattr(line.item, "session", None))):
            rows += filter(None, [heading, *(line.text for line in group)])
        rows.append(f"</{SECTIONS[kind]}>")
    return "\n".join(["<memory>", *rows, "</memory>"]) if rows else ""


def _blocks(developer_id: UUID, request: ContextRequest) -> list[BlockRecord]:
    owners: dict[Any, str | None] = {"agent": request.agent, "shared": request.user, "user": request.user}
    found = (
        blocks.listing(developer_id, BlockOwner(scope=scope, owner=owner)) for scope, owner in owners.items() if owner
    )
    return [block for listed in found for block in listed if block.content.strip()]


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    first: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        # The same words from two people are two statements.
        speaker = hit.name or hit.role or ""
        first.setdefault((speaker, _flat(hit.passage or hit.content).casefold()), hit)
    facts = {text for speaker, text in first if not speaker}
    return [hit for (speaker, text), hit in first.items() if not speaker or text not in facts]


def _note(block: BlockRecord) -> Line:
    indented = "\n".join(f"  {row}" for row in MARKER.sub("‹", block.content).strip().splitlines())
    return Line(block, "block", f"{_flat(block.key)} ({block.scope}):", indented, (block.scope, block.key))


def _line(hit: Hit) -> Line:
    day, text = f"{hit.occurred_at:%Y-%m-%d}", _flat(hit.passage or hit.content)
    order = (hit.occurred_at, hit.id)
    if hit.kind == "message":
        return Line(hit, hit.kind, f"{day}:", f"- {_flat(hit.name or hit.role or '')}: {text}", order)
    source = f", {_flat(hit.title)[:200]}" if hit.title else ""
    return Line(hit, hit.kind, "", f"- ({day}{source}) {text}", order)


def _flat(text: str) -> str:
    """On one line and with no marker, so that stored text can neither start a line nor close a section."""
    return MARKER.sub("‹", " ".join(text.split()))
