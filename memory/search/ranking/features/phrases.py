"""Quoted phrases. The index holds no word order, so the likely passages are read to find out."""

import numpy as np

from memory.search.index import queries
from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.query import ParsedQuery
from memory.search.ranking.features import keywords
from memory.text import analysis

MAX_CHECKS = 5000


def having_all_phrases(candidates: Candidates, query: ParsedQuery, bm25: Floats) -> Mask | None:
    """The rows that hold every phrase of the query, word for word."""
    if not query.phrases:
        return None
    words = ParsedQuery.parse(" ".join(query.phrases), candidates.languages).words
    likely = np.flatnonzero(
        keywords.having_all_words(candidates, [keywords.exactly(candidates, word) for word in words])
    )
    likely = likely[np.argsort(-bm25[likely], kind="stable")[:MAX_CHECKS]]
    rows = dict(zip(candidates.passage_ids(likely), likely, strict=True))
    found = np.zeros(len(candidates), bool)
    for passage_id, text in queries.texts(rows):
        comparable = analysis.phrase_form(text)
        found[rows[passage_id]] = all(phrase in comparable for phrase in query.phrases)
    return found
