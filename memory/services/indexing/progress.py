"""The way that long jobs report their progress."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

# Takes a stage's name and size, and gives the function to report progress to.
Progress = Callable[[str, int], Callable[[int], object]]


def no_progress(stage: str, total: int) -> Callable[[int], object]:
    return lambda count: None


@contextmanager
def progress_bars(options: dict[str, Any]) -> Iterator[Progress]:
    """Shows one progress bar at a time, on stderr."""
    with ExitStack() as bars:

        def progress(stage: str, total: int) -> Callable[[int], object]:
            bars.close()
            return bars.enter_context(tqdm(desc=printable(stage), total=total, disable=not options["verbosity"])).update

        yield progress


def printable(text: str) -> str:
    """Stored text must not reach the terminal as control codes."""
    return "".join(char if char.isprintable() else " " for char in text)
