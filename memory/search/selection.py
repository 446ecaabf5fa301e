"""From scores to a page: one passage for each record, phrases checked, and diversity if asked for."""

import numpy as np

from memory.db import sql
from memory.search import analysis, candidates, keywords
from memory.search.frame import Floats, Ints, Mask
from memory.search.question import Question
from memory.search.view import View

MAX_PHRASE_CHECKS = 5000


def best(view: View, scores: Floats, eligible: Mask | None, count: int, per_snippet: bool = False) -> list[int]:
    """Each record's best row, best first. A tie goes to the later event, then to the later write."""
    rows = None if eligible is None else np.flatnonzero(eligible)
    values = scores if rows is None else scores[rows]
    take = 2 * count
    while True:
        top = _highest(values, take)
        top = top if rows is None else rows[top]
        ids = view["id"][top].view(">u8").reshape(-1, 2)
        top = top[np.lexsort([ids[:, 1], ids[:, 0], -view["chunk"][top], view["occurred_at"][top], scores[top]])[::-1]]
        records = view["source"][top] + (view["position"][top] if per_snippet else 0)
        firsts = np.sort(np.unique(records, return_index=True)[1])
        if len(firsts) >= count or len(top) == len(values):
            return top[firsts[:count]].tolist()
        take *= 4


def _highest(values: Floats, count: int) -> Ints:
    """The places of that many highest values, and of any that tie with the last."""
    if len(values) <= count:
        return np.arange(len(values))
    # The least of the maxima of `count` slices is a floor that one quick pass finds.
    floor = values[: len(values) // count * count].reshape(count, -1).max(axis=1).min()
    above = np.flatnonzero(values > floor)
    if len(above) < count:
        return np.flatnonzero(values >= floor)
    return above[values[above] >= np.partition(values[above], -count)[-count]]


def with_phrases(view: View, phrases: list[str], scores: Floats) -> Mask:
    """The rows that hold every phrase, word for word. Those with all its words are read to find out."""
    words = Question.parse(" ".join(phrases), view.frame.languages).words
    likely = np.flatnonzero(keywords.having_all(view, [keywords.exactly(view, word) for word in words]))
    likely = likely[np.argsort(-scores[likely], kind="stable")[:MAX_PHRASE_CHECKS]]
    ids = dict(zip(view.passage_ids(likely), likely, strict=True))
    found = np.zeros(len(view), bool)
    for id, text in sql.rows(f"SELECT passage_id, heading || text FROM ({candidates.by_id(ids)}) listed"):
        spelled = analysis.spelled(text)
        found[ids[id]] = all(phrase in spelled for phrase in phrases)
    return found


def diverse(relevance: Floats, vectors: Floats, diversity: float, count: int) -> list[int]:
    """Maximal marginal relevance: each pick trades its score against its likeness to those before it."""
    relevance = (relevance - relevance.min()) / max(float(np.ptp(relevance)), 1e-9)
    likeness = np.zeros(len(relevance), np.float32)
    picked: list[int] = []
    while len(picked) < min(count, len(relevance)):
        worth = (1 - diversity) * relevance - diversity * likeness
        worth[picked] = -np.inf
        picked.append(int(worth.argmax()))
        likeness = np.maximum(likeness, vectors @ vectors[picked[-1]])
    return picked
