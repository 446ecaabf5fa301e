"""Holds the public surface to its lists in `tests/surface/`."""

import os
from pathlib import Path

FOLDER = Path(__file__).with_name("surface")


def assert_as_listed(name, lines, breaks, folder=FOLDER):
    """`breaks` is one of the judges in `tests.compatibility`. A list is only rewritten if it finds nothing."""
    snapshot, found = folder / f"{name}.txt", set(lines)
    listed = set(snapshot.read_text().splitlines())
    broken = sorted(breaks(listed, found))
    assert not broken, "\n".join(["This breaks somebody's program, so UPDATE_SURFACE refuses it too:", *broken])
    if os.environ.get("UPDATE_SURFACE") == "1":
        snapshot.write_text("".join(f"{line}\n" for line in sorted(found)))
    else:
        changed = sorted(found ^ listed)
        assert not changed, "\n".join(["Public once released. If intended, run with UPDATE_SURFACE=1:", *changed])
