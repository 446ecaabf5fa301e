"""How much a passage bears on the query, from 0 to 1. It takes nothing from the rest of the scope, as a score does."""

import numpy as np

from memory.embedding.calibration import CosineRange
from memory.search import parameters
from memory.search.index.arrays import Floats
from memory.search.index.candidates import Candidates
from memory.search.ranking.features.base import Features
from memory.search.ranking.features.keywords import WordMatch
from memory.text import analysis


def log_odds(candidates: Candidates, features: Features, cosine_range: CosineRange) -> Floats:
    if features.query is None:
        return np.full(len(candidates), -np.inf, np.float32)
    words = overlap(candidates, features)
    odds = parameters.BY_WORDS[0] + parameters.BY_WORDS[1] * words
    if features.similarities:
        closeness = cosine_range.closeness(features.similarities.values)
        with_vector = (
            parameters.WITH_VECTOR[0] + parameters.WITH_VECTOR[1] * words + parameters.WITH_VECTOR[2] * closeness
        )
        odds = odds + cosine_range.trust * np.nan_to_num(with_vector - odds)
    if "day" in features.values:
        odds = odds + parameters.EXACT_MATCH * features.values["day"]
    found = np.clip(odds, -20, 20).astype(np.float32)
    for match in features.matches:
        if match.word.is_identifier:
            found[match.rows] = np.maximum(found[match.rows], parameters.EXACT_MATCH)
    return found


def subject(features: Features) -> list[WordMatch]:
    """The words that say what the query is about."""
    written = " ".join(period.written for period in features.periods)
    of_dates = {*analysis.words(written), *analysis.grams(written)}
    words = [match for match in features.matches if not match.word.is_stop_word and match.word.text not in of_dates]
    return [match for match in words if not match.word.is_owner] or ([] if of_dates else words)


def overlap(candidates: Candidates, features: Features) -> Floats:
    """1 for a passage that has all of a short query's subject, or about half of a long one's. A date is one word."""
    matches = subject(features)
    having = (
        (features.values["date"] == 1).astype(np.float32)
        if "date" in features.values
        else np.zeros(len(candidates), np.float32)
    )
    for match in matches:
        weight = match.weight * match.is_sure
        having[match.rows] += weight * match.word.share
    size = sum(match.word.share for match in matches) + bool(features.periods)
    expected = min(size, 2 * size**0.5) if size else 1
    terms_per_word = max(1, len(matches) / size) if size else 1
    brevity = np.minimum(candidates.derived(_brevity) * terms_per_word**0.25, 1)
    return np.minimum(having / expected * brevity, 1)


def _brevity(candidates: Candidates) -> Floats:
    return ((parameters.TYPICAL_TERMS / np.maximum(candidates["length"], 1)) ** 0.25).astype(np.float32)
