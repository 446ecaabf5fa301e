"""Distribution-based score fusion: each arm counts in standard deviations of the scope's own scores."""

from math import hypot

import numpy as np

from memory.search.frame import Floats

# In a handful of rows any difference is a large z-score. These floors keep noise from becoming one.
KEYWORD_NOISE = 0.3
COSINE_NOISE = 0.03


def standardised(scores: Floats, noise: float, sample: Floats | None = None) -> Floats:
    """A score that is not known (NaN) counts as average."""
    known = scores if sample is None else sample
    gaps = np.isnan(scores)
    if sample is None and gaps.any():
        known = scores[~gaps]
    if not len(known):
        return np.zeros_like(scores)
    mean = float(known.mean())
    centred = known - mean
    spread = hypot(float(centred @ centred / len(known)) ** 0.5, noise)
    result = (scores - mean) / spread
    result[gaps] = 0
    return result
