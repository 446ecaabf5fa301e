"""Adds the arms and the signals up. Arrays in, arrays out."""

from dataclasses import dataclass
from datetime import datetime

from memory.search import signals
from memory.search.frame import Floats
from memory.search.fusion import COSINE_NOISE, KEYWORD_NOISE, standardised
from memory.search.keywords import Match
from memory.search.question import Question
from memory.search.view import View
from memory.search.weights import Weights


@dataclass(frozen=True)
class Similarities:
    """The cosine of each row, NaN where unknown. Where few are known, `sample` stands for the scope."""

    values: Floats
    sample: Floats | None = None


def score_parts(
    view: View,
    question: Question,
    matches: list[Match],
    bm25: Floats,
    similarities: Similarities | None,
    now: datetime,
    weights: Weights,
) -> dict[str, Floats]:
    alpha = weights.alpha if similarities else 0
    # Doubled, so that at an even split each arm counts once.
    parts = {"keyword": 2 * (1 - alpha) * standardised(bm25, KEYWORD_NOISE)}
    own = parts["keyword"]
    if similarities:
        parts["vector"] = 2 * alpha * standardised(similarities.values, COSINE_NOISE, similarities.sample)
        own = own + parts["vector"]

    def add(name: str, weight: float, values: Floats | None) -> None:
        if weight and values is not None:
            parts[name] = weight * values

    add("identifier", 2 * (1 - alpha) * weights.identifier, signals.identifier(view, matches))
    add("date", weights.date, signals.date(view, question, now))
    if view.has_messages:
        add("neighbours", 1, signals.neighbours(view, own, weights))
        add("session", weights.session, signals.session(view, own))
        add("speaker", weights.speaker, signals.speaker(view, question))
        add("length", weights.length, view.derived(signals.length))
    return parts
