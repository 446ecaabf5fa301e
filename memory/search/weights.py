"""Every weight of the ranking. docs/benchmarks.md has what each is worth, and on which data it was set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    alpha: float = 0.6
    saturation: float = 1.2  # BM25's k1
    length_penalty: float = 0.5  # BM25's b
    typo: float = 1.0  # times the likeness of the spelling

    # How far a passage's score moves toward that of what surrounds it, from 0 to 1.
    neighbours: float = 0.55
    whole: float = 0.25
    session: float = 0.15
    # What the turns one and two away count for among a message's neighbours. The message itself counts 1.
    before: float = 0.4
    after: float = 0.35
    two_away: float = 0.2
    question: float = 0.5  # more for the turn before, if it asks something

    # In standard deviations of an arm's scores.
    identifier: float = 3.0
    speaker: float = 2.0
    date: float = 6.0
    when: float = 2.0
    novelty: float = 0.6


WEIGHTS = Weights()
