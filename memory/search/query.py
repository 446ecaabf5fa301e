"""A query, analysed once for all the features."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from memory.classifiers.linear import Scores
from memory.search.parameters import LIKELY
from memory.text import analysis

MAX_WORDS = 300  # distinct ones; the rest of a pasted page adds time and no precision
MAX_PHRASES = 8
QUOTED = re.compile(r'(?<![^\W_])"([^"\n]+)"|[“„«]([^“”„«»\n]+)[”“»]')


@dataclass(frozen=True)
class QueryWord:
    """A word of the query, and the terms that stand for it in the scope's languages."""

    text: str
    terms: frozenset[str]
    is_identifier: bool = False
    may_be_a_typo: bool = False
    is_stop_word: bool = False
    is_owner: bool = False  # the name of the user who is searched, which says nothing of the subject
    share: float = 1  # of a word, since a word of Thai is many terms


@dataclass(frozen=True)
class ParsedQuery:
    text: str
    folded: str
    words: list[QueryWord]
    phrases: list[str]
    is_all_quoted: bool
    labels: Scores  # what the classifier of requests makes of it

    @classmethod
    def parse(
        cls, query: str, languages: Iterable[str], labels: Scores | None = None, owner: str | None = None
    ) -> "ParsedQuery":
        folded = analysis.fold(query)
        typed = list(dict.fromkeys(analysis.words(folded) + analysis.parts_of_names(query)))[:MAX_WORDS]
        stemmers = [analysis.stems(typed, language) for language in languages]
        names = set(analysis.words(analysis.fold(" ".join(word for word in query.split() if word[0].isupper()))))
        words = [_word(word, [stem[word] for stem in stemmers], word in names) for word in typed]
        own_name = analysis.words(analysis.fold(" ".join(owners_name(owner).findall(query)))) if owner else []
        words = [replace(word, is_owner=word.text in own_name) for word in words]
        words += [QueryWord(found, frozenset([found]), is_identifier=True) for found in analysis.identifiers(folded)]
        words += [
            QueryWord(gram, frozenset([gram]), share=analysis.share_of_a_word(gram))
            for gram in analysis.grams(folded) + analysis.signed_names(folded)
        ]
        distinct = {word.terms: word for word in words if word.terms}
        quoted = [analysis.phrase_form(plain or curly) for plain, curly in QUOTED.findall(query)[:MAX_PHRASES]]
        phrases = [phrase for phrase in quoted if phrase.strip()]
        is_all_quoted = bool(phrases) and not analysis.phrase_form(QUOTED.sub(" ", query)).strip()
        return cls(
            query,
            analysis.plain(query),
            list(distinct.values())[: 2 * MAX_WORDS],
            phrases,
            is_all_quoted,
            labels or {},
        )

    def asks(self, label: str) -> bool:
        return self.labels.get(label, 0) > LIKELY


def owners_name(user: str) -> re.Pattern[str]:
    """Matches a user's id where a query writes it as a name."""
    return re.compile(rf"\b(?=[^\W\d_a-z])(?i:{re.escape(user)})\b(?:['’]s\b)?")


def _word(text: str, stems: list[str], is_name: bool) -> QueryWord:
    return QueryWord(
        text,
        frozenset(filter(None, stems)),
        is_identifier=len(text) >= 5 and any(map(str.isdigit, text)),
        # Most short words are one letter from another word, so only a name gets the benefit of the doubt.
        may_be_a_typo=text.isalpha() and all(stems) and len(text) >= (3 if is_name else 5),
        is_stop_word=not all(stems),
    )
