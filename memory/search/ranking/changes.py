"""Finds the later lines that may replace an earlier one. They often share no word with it, or with the query."""

from collections.abc import Collection

import numpy as np

from memory.search import parameters
from memory.search.index.arrays import Floats, Mask
from memory.search.index.candidates import Candidates
from memory.search.ranking.features import keywords
from memory.search.ranking.ranked import Ranked
from memory.text.traits import NOT_FROM_USER, Trait


def likeness(ranked: Ranked, row: int) -> Floats:
    """How likely each row is to replace this one: about 0 if it is unrelated, and -inf if it cannot."""
    if row not in ranked.likenesses:  # many lines lead to the same few changes
        ranked.likenesses[row] = _likeness(ranked, row)
    return ranked.likenesses[row]


def _likeness(ranked: Ranked, row: int) -> Floats:
    candidates = ranked.candidates
    trust = ranked.cosine_range.trust if candidates.width and ranked.features.similarities else 0
    near = np.zeros(len(candidates), np.float32)
    if trust:
        near += trust * ranked.cosine_range.closeness(candidates.cosines(candidates.vectors_of([row])[0]))
    if trust < 1:
        near += (1 - trust) * having_words(candidates, row)
    # An instruction has no topic, so it is half like anything, and wholly like another instruction.
    topics, instructs = candidates.overall(_topics), candidates.having(Trait.INSTRUCTION)
    same_topic = np.where(
        instructs | instructs[row], (1 + (instructs & instructs[row])) / 2, np.vecdot(topics, topics[row])
    )
    found = near + parameters.CHANGE_BY_TOPIC * same_topic + candidates.derived(_readiness)
    return np.where(_later(candidates, row), found, -np.inf)


def _topics(candidates: Candidates) -> Floats:
    return np.sqrt(candidates.judgements[:, 2:])


def _readiness(candidates: Candidates) -> Floats:
    """What a row's likeness gains whichever row it follows."""
    can_replace = ~candidates.having(NOT_FROM_USER | Trait.SMALL_TALK | Trait.FRAMED) & ~candidates["is_doc"]
    can_replace &= candidates.having(Trait.PERSONAL) | ~candidates["asks"]
    return np.where(can_replace, parameters.CHANGE_BY_SAYING_SO * candidates.having(Trait.CHANGE), -np.inf)


def correction(ranked: Ranked) -> Floats | None:
    """For a query about the present: what to add to the scores, to put a change before the best hit."""
    candidates, scores = ranked.candidates, ranked.scores
    best = int(scores.argmax())
    # A name that both share with the query does not make one a change to the other.
    asked = {term for match in ranked.features.matches for term in match.word.terms}
    shares_more = having_words(candidates, best, asked) > 0
    says_so = candidates.having(Trait.CHANGE) & shares_more
    sure = np.flatnonzero(says_so & (likeness(ranked, best) >= parameters.MIGHT_REPLACE))
    if candidates["is_doc"][best] or not len(sure):
        return None
    found, latest = np.zeros_like(scores), sure[candidates["occurred_at"][sure].argmax()]
    found[latest] = scores[best] - scores[latest] + 1
    return found


def _later(candidates: Candidates, row: int) -> Mask:
    times, digest = candidates["occurred_at"], candidates["digest"][row]
    in_turn = (candidates.groups == candidates.groups[row]) & (candidates.records > candidates.records[row])
    later = (times > times[row]) | (in_turn & (times == times[row]))
    return later & (candidates["digest"] != digest) if digest else later


def having_words(candidates: Candidates, row: int, ignored: Collection[str] = ()) -> Floats:
    """The square root of the share of this row's terms that each row has, by rarity."""
    found, whole = np.zeros(len(candidates), np.float32), 0.0
    for term in sorted(set(candidates.terms_of(row)).difference(ignored)):
        rows, _ = candidates.postings(term)
        found[rows] += (worth := keywords.rarity(len(rows), len(candidates)))
        whole += worth
    return np.sqrt(found / (whole or 1))
