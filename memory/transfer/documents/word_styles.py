"""What mammoth does not read of Word's formatting, though it changes what a document says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from lxml import etree

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
VALUE = f"{W}val"
MARK = "\ue000"  # stands round a list item's true number, until the text is Markdown
NUMBERED = re.compile(rf"(?:\d+\. ({MARK}))?(?(1)|{MARK})(\d+){MARK}")


class Styles:
    def __init__(self, styles: Any, numbering: Any) -> None:
        self.styles = {each.get(f"{W}styleId"): each for each in styles.iter(f"{W}style")}
        self.lists = {each.get(f"{W}numId"): each for each in numbering.iter(f"{W}num")}
        self.definitions = {each.get(f"{W}abstractNumId"): each for each in numbering.iter(f"{W}abstractNum")}

    def apply(self, root: Any, left_out: Counter[str]) -> None:
        counters, begun = defaultdict[Any, dict[int, int]](dict), set[Any]()
        for paragraph in list(root.iter(f"{W}p")):
            runs = (run for run in paragraph.iter(f"{W}r") if next(run.iterancestors(f"{W}p")) is paragraph)
            for run in list(runs):
                if self._is_on(run, paragraph, "vanish"):
                    left_out["pieces of hidden text"] += run.find(f"{W}t") is not None
                    run.getparent().remove(run)
                elif self._is_on(run, paragraph, "strike") or self._is_on(run, paragraph, "dstrike"):
                    if (properties := run.find(f"{W}rPr")) is None:
                        run.insert(0, properties := etree.Element(f"{W}rPr"))
                    properties.insert(0, etree.Element(f"{W}strike"))
            number = self._next_number(paragraph, counters, begun)
            if number is not None and paragraph.find(f".//{W}t") is not None:
                paragraph.insert(1, run := etree.Element(f"{W}r"))
                etree.SubElement(run, f"{W}t").text = f"{MARK}{number}{MARK}"

    def _is_on(self, run: Any, paragraph: Any, name: str) -> bool:
        sources = (*self._with_styles(run, "rPr", "rStyle"), *list(self._with_styles(paragraph, "pPr", "pStyle"))[1:])
        return _first(sources, f"{W}rPr/{W}{name}", "off", "on") not in ("0", "false", "off")

    def _next_number(self, paragraph: Any, counters: dict[Any, dict[int, int]], begun: set[Any]) -> int | None:
        """Lists of one definition count on from each other, unless one says where it starts."""
        sources = list(self._with_styles(paragraph, "pPr", "pStyle"))
        id, level = (_first(sources, f"{W}pPr/{W}numPr/{W}{name}", "0") for name in ("numId", "ilvl"))
        if id not in self.lists or not level.isdigit() or paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None:
            return None
        definition = _first([self.lists[id]], f"{W}abstractNumId", "")
        restart = _first([self.lists[id]], f"{W}lvlOverride[@{W}ilvl='{level}']/{W}startOverride", "")
        start = restart or _first([self.definitions.get(definition)], f"{W}lvl[@{W}ilvl='{level}']/{W}start", "1")
        counts = counters[definition] = {each: n for each, n in counters[definition].items() if each <= int(level)}
        starts_anew = int(level) not in counts or (restart and (id, level) not in begun)
        counts[int(level)] = int(start) if starts_anew else counts[int(level)] + 1
        begun.add((id, level))
        return counts[int(level)]

    def _with_styles(self, element: Any, properties: str, kind: str) -> Iterator[Any]:
        """The element, its style, and the styles that that is based on."""
        yield element
        name, seen = _first([element], f"{W}{properties}/{W}{kind}", ""), set()
        while name in self.styles and name not in seen:
            seen.add(name)
            yield self.styles[name]
            name = _first([self.styles[name]], f"{W}basedOn", "")


def with_true_numbers(markdown: str) -> str:
    return NUMBERED.sub(lambda found: f"{found[2]}. " if found[1] else "", markdown)


def _first(sources: Any, path: str, default: str, if_bare: str = "") -> str:
    found = (source.find(path) for source in sources if source is not None)
    return next((each.get(VALUE, if_bare) for each in found if each is not None), default)
