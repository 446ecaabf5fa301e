"""Lines within a budget of tokens."""

from dataclasses import replace
from datetime import date

from memory.search.context.rendering import Line, as_rows, in_order, opening, render
from memory.text import tokens
from memory.text.markers import SECTIONS


class Page:
    def __init__(self, budget: int, today: date) -> None:
        self.budget, self.today = budget, today
        self.lines: dict[object, Line] = {}
        self.opened: set[object] = set()
        self.used = 0

    @property
    def left(self) -> int:
        return self.budget - self.used

    def add(self, line: Line, room: float, *, may_cut: bool = False) -> bool:
        """Whether it is on the page now."""
        if line.key in self.lines:
            return True
        section = SECTIONS[line.kind]
        frames = {
            "": f"{opening(self.today)}\n</memory>",
            section: f"<{section}>\n</{section}>\n",
            line.group: line.heading and f"{line.heading}\n",
        }
        overhead = sum(tokens.count(frame) for name, frame in frames.items() if name not in self.opened)
        if may_cut:
            line = replace(line, text=tokens.cut(line.text, int(room) - overhead - 1))
        elif tokens.estimate(line.text) > 1.5 * room:  # not worth counting
            return False
        cost = overhead + tokens.count(f"{line.text}\n")
        if not line.text or cost > room:
            return False
        self.lines[line.key] = line
        self.opened.update(frames)
        self.used += cost
        return True

    def add_all(self, lines: list[Line], room: float) -> bool:
        """All of them or none. Whether they are on the page now."""
        before, end = (dict(self.lines), set(self.opened), self.used), self.used + room
        if not (added := all(self.add(line, end - self.used) for line in lines)):
            self.lines, self.opened, self.used = before
        return added

    def text(self) -> str:
        return render(as_rows(in_order(self.lines.values())), self.today)
