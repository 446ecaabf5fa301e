"""Keyword and vector scores are made comparable by counting each in standard deviations of the scope's own scores."""

from math import hypot

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import Floats


def cosine_noise(rows: int) -> float:
    """Unrelated texts differ in cosine too, and it takes some rows to learn by how much."""
    return max(parameters.NOISE / rows**0.5, parameters.LEAST_COSINE_NOISE)


def standardised(scores: Floats, noise: float, sample: Floats | None = None) -> Floats:
    """A score that is not known (NaN) counts as average."""
    known = scores if sample is None else sample
    has_gaps = sample is not None or bool(np.isnan(scores.sum()))
    if has_gaps and sample is None:
        known = scores[~np.isnan(scores)]
    if not len(known):
        return np.zeros_like(scores)
    mean = float(known.mean())
    spread = hypot(float(np.square(known - mean).mean()) ** 0.5, noise)
    result = (scores - mean) / spread
    if has_gaps:
        result[np.isnan(scores)] = 0
    return result
