"""Who said a message, what kind of thing it says, and what it adds to its session."""

import re
from collections import defaultdict

import numpy as np

from memory.search.index.arrays import Floats, Ints, Mask, PassageArrays, Span
from memory.search.index.candidates import Candidates, Part
from memory.search.query import ParsedQuery
from memory.search.ranking.features.scaling import standardised
from memory.text import analysis
from memory.text.traits import NOT_FROM_USER, Trait

TYPICAL_LENGTH = 2.5  # the logarithm of a message's terms
PROSE_LENGTH = 0.5  # beyond that
# Capitalised within a sentence, or where only a name could stand. "Will" and "bill" are words too.
NAMED = re.compile(
    r"(?<=[^.!?\s]\s)[^\W\d_a-z]\w*|\w+(?=['’]s\b)|(?:(?<=\bdid )|(?<=\bdoes )|(?<=\bhas ))\w+|\b[^\W\x00-\u052f]+"
)


def features(candidates: Candidates, query: ParsedQuery) -> dict[str, Floats | Mask | None]:
    if not candidates.has_messages:
        return {}
    found = {
        "speaker": speaker(candidates, query),
        "novelty": candidates.derived(novelty),
        "length": candidates.derived(_length),
        "question": candidates["asks"] & candidates["is_message"],
        "opening": candidates.derived(_opening),
        "figure": candidates.having(Trait.FIGURE) if query.asks("total") or query.asks("when") else None,
        "instruction": candidates.having(Trait.FROM_SYSTEM),
    }
    if query.asks("assistant_said"):
        return found | {"asked": candidates.having(Trait.FROM_ASSISTANT)}
    return found | {
        "assistant": candidates.having(NOT_FROM_USER),
        "prose": candidates.derived(_prose),
        "personal": candidates.derived(_personal),
    }


def speaker(candidates: Candidates, query: ParsedQuery) -> Mask | None:
    """Where the query names one speaker, what the others said."""
    by_word = next(part for part in candidates.parts if part.has_messages).overall(_speakers_by_word)
    names = analysis.phrase_form(" ".join(NAMED.findall(query.text))).split() if by_word else []
    mentions = [by_word[word] for word in names if word in by_word]
    named = frozenset.intersection(*mentions) if mentions else ()
    return candidates["is_message"] & (candidates["speaker"] != next(iter(named))) if len(named) == 1 else None


def novelty(part: Part) -> Floats:
    """How much a message says that its session had not. Against "thanks!", and against echoes."""
    if not part.has_messages:
        return np.zeros(len(part), np.float32)
    arrays, size = part.arrays, len(part.arrays.vocabulary)
    frequencies = sum(np.pad(each, (0, size - len(each))) for each in arrays.derived(_frequencies))
    rarities = np.log1p(len(arrays) / np.maximum(frequencies, 1))
    news = sum(np.bincount(rows, rarities[terms], len(arrays)) for rows, terms in arrays.derived(_first_mentions))
    return standardised(np.where(part["is_message"], np.log1p(news)[part.rows], np.nan).astype(np.float32), 0.2)


def _first_mentions(arrays: PassageArrays, span: Span) -> tuple[Ints, Ints]:
    """Pairs of a row and a term that it is the first in its session to have."""
    groups, lengths, size = arrays.columns["group"], arrays.columns["length"], len(arrays.vocabulary)
    rows = arrays.order[np.isin(groups, groups[span.rows])[arrays.order]]
    places = np.repeat(np.arange(len(rows)), lengths[rows])
    terms = arrays.terms[np.arange(len(places)) + (arrays.term_ends[rows] - np.cumsum(lengths[rows]))[places]]
    sessions = np.cumsum(np.diff(groups[rows], prepend=0) != 0)
    # Sorted by session, term and place, the first of each run is a term's first mention.
    mentions, places = np.divmod(np.sort((sessions[places] * size + terms) * len(rows) + places), len(rows))
    firsts = (np.diff(mentions, prepend=-1) != 0) & (span.rows.start <= rows[places]) & (rows[places] < span.rows.stop)
    return rows[places[firsts]].astype(np.int32), (mentions[firsts] % max(size, 1)).astype(np.int32)


def _frequencies(arrays: PassageArrays, span: Span) -> Ints:
    return np.bincount(arrays.terms[span.terms])


def of_the_turn_before(candidates: Candidates, values: Floats) -> Floats:
    """For each row, the best value of the record before its own in the session, or 0."""
    best = np.maximum.reduceat(values, candidates.record_starts)
    return (np.roll(best, 1) * candidates.derived(follows_a_turn))[candidates.records]


def follows_a_turn(candidates: Candidates) -> Mask:
    """For each record, whether the one before it is the turn before it."""
    groups, positions = candidates.groups[candidates.record_starts], candidates["position"][candidates.record_starts]
    return (np.diff(groups, prepend=-1) == 0) & (np.diff(positions, prepend=0) == 1)


def _log_length(candidates: Candidates) -> Floats:
    return np.log1p(candidates["length"], dtype=np.float32)


def _length(candidates: Candidates) -> Floats:
    """Against the other messages, so that memories and docs neither gain nor lose by it."""
    lengths, is_message = _log_length(candidates), candidates["is_message"]
    return (lengths - (lengths[is_message].mean() if candidates.has_messages else 0)) * is_message


def _prose(candidates: Candidates) -> Floats:
    return np.maximum(_log_length(candidates) - TYPICAL_LENGTH - PROSE_LENGTH, 0) * candidates.having(NOT_FROM_USER)


def _personal(candidates: Candidates) -> Mask:
    """Memories and docs were stored on purpose, so they count as much."""
    return candidates.having(Trait.PERSONAL) | ~candidates["is_message"]


def _opening(candidates: Candidates) -> Mask:
    return (candidates["position"] == 0) & candidates["is_message"] & ~candidates.having(NOT_FROM_USER)


def _speakers_by_word(candidates: Part) -> dict[str, frozenset[int]]:
    present = set(np.flatnonzero(np.bincount(candidates["speaker"])).tolist())
    by_word = defaultdict(set)
    for name, number in candidates.arrays.speakers.items():
        for word in analysis.phrase_form(name).split() if number in present else ():
            by_word[word].add(number)
    return {word: frozenset(numbers) for word, numbers in by_word.items() if len(word) > 1}
