"""Adds the arms and the signals up. Arrays in, arrays out."""

from dataclasses import dataclass
from datetime import datetime
from math import log

import numpy as np

from memory.search import keywords, signals, windows
from memory.search.frame import Floats
from memory.search.fusion import KEYWORD_NOISE, cosine_noise, standardised
from memory.search.keywords import Match
from memory.search.question import Question
from memory.search.view import View
from memory.search.weights import Weights

FULL_SCALE_ROWS = 200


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
    """The parts add up to the score."""
    alpha = weights.alpha if similarities else 0
    by_words, by_meaning = 2 * (1 - alpha), 2 * alpha  # so that at an even split each arm counts once
    keyword = by_words * standardised(bm25, KEYWORD_NOISE)
    parts = {"keyword": keyword}
    if similarities:
        parts["vector"] = by_meaning * standardised(similarities.values, cosine_noise(len(view)), similarities.sample)
    own = keyword + parts["vector"] if similarities else keyword

    # These are differences from a passage's own score, so a memory, which stands alone, neither gains nor loses.
    if view.has_messages and weights.neighbours:
        together = by_words * standardised(keywords.bm25_of_windows(view, matches, weights), KEYWORD_NOISE)
        if similarities:
            around = view.derived(windows.Windows.of, weights)
            together += around.total(parts["vector"]) / view.derived(windows.spread, weights)
        parts["neighbours"] = weights.neighbours * (together - own) * view["is_message"]
    if len(view.group_starts) < len(view):
        whole = standardised(keywords.bm25_of_groups(view, matches, weights), KEYWORD_NOISE)[view.groups]
        parts["whole"] = weights.whole * (by_words * whole - keyword)
    if view.has_messages:
        best = np.maximum.reduceat(own, view.group_starts)[view.groups]
        parts["session"] = weights.session * (best - own) * view["is_message"]

    # Among few rows even a perfect match is only a deviation or two ahead, so the bonuses shrink with them.
    scale = min(1, log(len(view)) / log(FULL_SCALE_ROWS))
    bonuses = {
        "identifier": (by_words * weights.identifier, signals.identifier(view, matches)),
        "date": (scale * weights.date, signals.date(view, question, matches, now)),
    }
    if view.has_messages:
        bonuses |= {
            "speaker": (scale * weights.speaker, signals.speaker(view, question)),
            "when": (scale * weights.when, signals.when(view, question)),
            "novelty": (scale * weights.novelty, view.derived(signals.novelty)),
        }
    return parts | {name: weight * values for name, (weight, values) in bonuses.items() if values is not None}
