"""Every weight of the ranking. docs/benchmarks.md has what each is worth, and on which data it was set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """Except where noted, in standard deviations of the scope's own scores."""

    alpha: float = 0.5
    saturation: float = 1.2  # BM25's k1
    length_penalty: float = 0.3  # BM25's b
    typo: float = 0.8  # of the word itself
    identifier: float = 3.0
    before: tuple[float, ...] = (0.4, 0.2)  # shares of the turns before a message, nearest first
    after: tuple[float, ...] = (0.2, 0.1)
    session: float = 0.3
    speaker: float = 1.0
    date: float = 3.0
    length: float = 0.5


WEIGHTS = Weights()
