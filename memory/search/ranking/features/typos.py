"""Finds what a misspelled word was meant to be, among the terms of the scope, by trigrams."""

from itertools import islice, product

import numpy as np
from rapidfuzz.distance import OSA

from memory.search import parameters
from memory.search.index.arrays import Ints, PassageArrays, Span
from memory.search.index.candidates import Candidates

MAX_COMPARED = 30
MAX_TERMS = 3


def trigrams(terms: list[str]) -> tuple[Ints, Ints]:
    """Each trigram as a number, and the term that it is from. Words are padded as pg_trgm pads them."""
    points = np.frombuffer("".join(f"  {term} " for term in terms).encode("utf-32-le"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(terms)), np.fromiter(map(len, terms), np.intp, len(terms)) + 3)
    inside = owners[:-2] == owners[2:]
    return (points[:-2] << 42 | points[1:-1] << 21 | points[2:])[inside], owners[:-2][inside]


def _spellings(arrays: PassageArrays, span: Span) -> tuple[list[str], Ints, Ints, Ints]:
    terms = list(filter(str.isalpha, arrays.words[span.words]))
    codes, owners = trigrams(terms)
    order = np.argsort(codes)
    return terms, codes[order], owners[order], np.bincount(owners, minlength=len(terms))


def closest(candidates: Candidates, spellings: set[str]) -> tuple[list[str], float]:
    """The candidates' terms most like a word, which is given as typed and as stemmed, and how like it they are."""
    vocabularies = [each for part in candidates.parts for each in part.arrays.derived(_spellings) if each[0]]
    found: dict[str, float] = {}
    for (word, wanted), (terms, codes, owners, sizes) in product(map(_with_trigrams, spellings), vocabularies):
        spans = zip(np.searchsorted(codes, wanted), np.searchsorted(codes, wanted, "right"), strict=True)
        sharing, shared = np.unique(np.concatenate([owners[start:end] for start, end in spans]), return_counts=True)
        similarity = shared / np.maximum(sizes[sharing] + len(wanted) - shared, shared)
        near = np.flatnonzero(similarity >= 0.15)
        for i in near[np.argsort(-similarity[near])[:MAX_COMPARED]]:
            term = terms[sharing[i]]
            # One slip spoils most trigrams of a short word, so those are checked letter by letter.
            found[term] = max(similarity[i], parameters.ONE_SLIP * _one_slip(word, term), found.get(term, 0))
    ranked = sorted((-closeness, term) for term, closeness in found.items() if closeness >= parameters.RELATED_SPELLING)
    # The vocabulary also has the words of rows that are no candidates.
    best = list(islice(((term, -negated) for negated, term in ranked if len(candidates.postings(term)[0])), MAX_TERMS))
    return [term for term, closeness in best if closeness == best[0][1]], best[0][1] if best else 0


def _with_trigrams(word: str) -> tuple[str, Ints]:
    return word, np.unique(trigrams([word])[0])


def _one_slip(a: str, b: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped."""
    return min(len(a), len(b)) >= 3 and max(len(a), len(b)) >= 4 and OSA.distance(a, b, score_cutoff=1) <= 1
