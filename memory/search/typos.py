"""Finds what a misspelled word was meant to be, among the terms of the scope, by trigrams."""

import numpy as np

from memory.search.frame import Ints
from memory.search.view import View

SIMILAR = 0.55
CANDIDATES = 30
MAX_CORRECTIONS = 3


def trigrams(terms: list[str]) -> tuple[Ints, Ints]:
    """Each trigram as a number, and the term that it is from. Words are padded as pg_trgm pads them."""
    points = np.frombuffer("".join(f"  {term} " for term in terms).encode("utf-32-le"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(terms)), np.fromiter(map(len, terms), np.intp, len(terms)) + 3)
    inside = owners[:-2] == owners[2:]
    return (points[:-2] << 42 | points[1:-1] << 21 | points[2:])[inside], owners[:-2][inside]


def _spellings(view: View) -> tuple[list[str], Ints, Ints, Ints]:
    terms = list(view.frame.vocabulary)
    codes, owners = trigrams(terms)
    order = np.argsort(codes)
    return terms, codes[order], owners[order], np.bincount(owners, minlength=len(terms))


def corrections(view: View, spellings: set[str], threshold: float | None) -> list[str]:
    """The view's terms closest to a word, given as typed and as stemmed."""
    terms, codes, owners, sizes = view.derived(_spellings)
    found: dict[str, float] = {}
    for word in spellings:
        wanted = np.unique(trigrams([word])[0])
        spans = zip(np.searchsorted(codes, wanted), np.searchsorted(codes, wanted, "right"), strict=True)
        sharing, shared = np.unique(np.concatenate([owners[start:end] for start, end in spans]), return_counts=True)
        similarity = shared / np.maximum(sizes[sharing] + len(wanted) - shared, shared)
        near = np.flatnonzero(similarity >= min(0.15, threshold or 1))
        alike = sorted((-similarity[i], terms[sharing[i]]) for i in near)
        present = (pair for pair in alike if pair[1].isalpha())
        for _, (negated, term) in zip(range(CANDIDATES), present, strict=False):
            # One slip spoils most trigrams of a short word, so those are checked letter by letter.
            closeness = max(-negated, 0.8) if _one_slip(word, term) else -negated
            if closeness >= (SIMILAR if threshold is None else threshold) and len(view.postings(term)[0]):
                found[term] = max(closeness, found.get(term, 0))
    best = max(found.values(), default=0)
    return sorted(term for term, closeness in found.items() if closeness == best)[:MAX_CORRECTIONS]


def _one_slip(a: str, b: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped."""
    if min(len(a), len(b)) < 3 or max(len(a), len(b)) < 4:
        return False
    i = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[i:], b[i:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
