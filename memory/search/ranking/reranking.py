"""The `RERANKER` setting: a function of the host's reorders the best passages."""

import logging

import numpy as np
from django.utils.module_loading import import_string

from memory.contract.conf import settings
from memory.db import connections
from memory.search.index import queries
from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.index.top import best_rows
from memory.text import hooks

logger = logging.getLogger("memory")

DEPTH = 50  # whatever the page, so that pages agree
TIE = 1e-3


def corrections(candidates: Candidates, scores: Floats, eligible: Mask | None, query: str) -> Floats | None:
    """What to add to the scores, or `None` if the function failed.

    The best records swap scores among themselves, so the function's own scale does not matter.
    """
    best = best_rows(candidates, scores, eligible, DEPTH)
    ids = candidates.passage_ids(best)
    texts = dict(queries.texts(ids))
    rows = np.array([row for row, id in zip(best, ids, strict=True) if id in texts], np.intp)
    connections.release()
    try:
        judged = np.array(
            list(import_string(settings().RERANKER)(hooks.screened(query), [texts[id] for id in ids if id in texts])),
            float,
        )
        if judged.shape != rows.shape or not np.isfinite(judged).all():
            raise ValueError("not one number for each text")
    except Exception as error:  # the host's code may raise anything
        logger.warning("Searching without the reranker (%s)", type(error).__name__)
        return None
    reordered = rows[np.argsort(-judged, kind="stable")]
    by_record = np.zeros(len(candidates.record_starts), np.float32)
    by_record[candidates.records[reordered]] = scores[rows] - scores[reordered] + TIE * np.arange(len(rows), 0, -1)
    return by_record[candidates.records]
