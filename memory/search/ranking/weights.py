"""Weighs the features into a score."""

from functools import reduce
from math import log

import numpy as np

from memory.contract.inputs.reading import Ranking
from memory.search import parameters
from memory.search.index.arrays import Floats
from memory.search.index.candidates import Candidates
from memory.search.ranking.features import conversation
from memory.search.ranking.features.base import Features

Parts = dict[str, Floats]  # they add up to the score

UNSCALED = {"identifier", "day", "asked", "instruction"}


def weigh(candidates: Candidates, features: Features, request: Ranking) -> Parts:
    raw = features.values
    if features.mode == "vector":
        parts = {"vector": raw["nearness"]}
    elif features.mode == "newest":
        parts = {"recency": raw["recency"]}
    else:
        parts = _fused(candidates, features, request.alpha)
    # Agents pass on whatever people type, so in hybrid mode a phrase leads but excludes nothing.
    if "phrase" in raw and features.mode == "hybrid":
        parts["phrase"] = raw["phrase"] * (np.ptp(total(parts)) + np.float32(1))
    if request.recency:
        parts["recency"] = request.recency * raw["recency"]
    return parts


def total(parts: Parts) -> Floats:
    return reduce(np.add, parts.values())


def _fused(candidates: Candidates, features: Features, alpha: float | None) -> Parts:
    raw, trust = features.values, 1.0
    if "vector" not in raw:
        alpha = 0
    elif alpha is None:
        alpha = parameters.ALPHA
        trust = float(np.interp(features.coverage, (0, 1), parameters.KEYWORD_TRUST)) if candidates.has_messages else 1
    by_words, by_meaning = 2 * (1 - alpha) * trust, 2 * alpha  # so that at an even split each counts once
    parts = {"keyword": by_words * raw["keyword"]}
    if "vector" in raw:
        parts["vector"] = by_meaning * raw["vector"]
    own = total(parts)

    # Among few rows even a perfect match is only a deviation or two ahead, so the bonuses shrink with them.
    scale = min(1, log(len(candidates)) / log(parameters.FULL_SCALE_ROWS))
    unweighed = {
        name: raw[name] * np.float32(1 if name in UNSCALED else scale) for name in parameters.WEIGHTS if name in raw
    }
    if "identifier" in raw:
        # Twice for a message, whose other features would outweigh it.
        unweighed["identifier"] *= np.float32(2 * (1 - alpha)) * (np.float32(1) + candidates["is_message"])

    # These are differences from a passage's own score, so a memory, which stands alone, neither gains nor loses.
    if "group_keyword" in raw:
        unweighed["whole"] = by_words * (raw["group_keyword"] - raw["keyword"]) * candidates["is_doc"]
    if candidates.has_messages:
        window = by_words * raw["window_keyword"] + by_meaning * raw.get("window_vector", 0)
        best = np.maximum.reduceat(own, candidates.group_starts)[candidates.groups]
        unweighed["neighbours"] = (window - own) * candidates["is_message"]
        unweighed["session"] = (best - own) * candidates["is_message"]

    # And these grow with the match.
    if "assistant" in raw:
        match = np.maximum(own, 0)
        unweighed["personal"] = raw["personal"] * np.sqrt(match)
        unweighed["echo"] = raw["assistant"] * np.minimum(match, conversation.of_the_turn_before(candidates, match))
    return parts | {name: weight * unweighed[name] for name, weight in parameters.WEIGHTS.items() if name in unweighed}
