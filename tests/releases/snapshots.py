"""Holds today's surface to that of the last release, as far as its manual showed it."""

import os
import re
from pathlib import Path

from harness.site import ROOT
from tests.support.manual import PAGES

FOLDER = Path(__file__).with_name("surface")


def words_in_code(markdown):
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", markdown, re.DOTALL))))


def announced():
    """The names in the upgrade steps of the newest version."""
    newest = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    return words_in_code(newest.partition("### Upgrading")[2])


def subject(line):
    """The last name before a line's arguments or fields."""
    return re.findall(r"\w+", re.split(r"[(:]", line)[0])[-1]


def is_announced(problem, names):
    """By its own name, or by the names of all the arguments or fields that change."""
    old, _, new = problem.partition(": ")[2].partition(" -> ")
    before, after = (set(re.findall(r"\w+(?:=[^,)]*)?", line)) for line in (old, new))
    changed = {each.partition("=")[0] for each in before - after}
    return subject(old) in names or (bool(new and changed) and changed <= names)


def shown_in(manual, lines):
    """An async twin is shown if its plain call is. Of a value or a model, only the fields that are named."""
    words = words_in_code(manual)
    for line in lines:
        name, colon, fields = line.partition(": ")
        if line.startswith("required by "):
            yield line
        elif line.startswith("command "):
            yield from [line] if set(re.findall(r"\w+", line.split()[2])) <= words else []
        elif colon and "(" not in name:
            if shown := [field for field in fields.split() if field in words]:
                yield f"{name}: {' '.join(shown)}"
        elif {(last := subject(line.replace(".__init__", ""))), last.removeprefix("a")} & words:
            yield line


def assert_kept(name, lines, breaks, folder=FOLDER, all_shown=False):
    """`breaks` is one of the judges in `compatibility.py`. A release rewrites the list, with UPDATE_SURFACE=1."""
    snapshot, found, names = folder / f"{name}.txt", set(lines), announced()
    problems = breaks(set(snapshot.read_text().splitlines()), found)
    broken = sorted(problem for problem in problems if not is_announced(problem, names))
    assert not broken, "\n".join(["This breaks somebody's program, and the changelog has no step for it:", *broken])
    if os.environ.get("UPDATE_SURFACE") == "1":
        kept = found if all_shown else shown_in("\n".join(page.read_text() for page in PAGES), found)
        snapshot.write_text("".join(f"{line}\n" for line in sorted(kept)))
