"""A query, analysed once for all the signals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from memory.search import analysis

MAX_WORDS = 300  # distinct ones; the rest of a pasted page adds time and no precision
MAX_PHRASES = 8
QUOTED = re.compile(r'(?<![^\W_])"([^"\n]+)"|[“„«]([^“”„«»\n]+)[”“»]')


@dataclass(frozen=True)
class Word:
    """A word of the query, and the terms that stand for it in the scope's languages."""

    text: str
    terms: frozenset[str]
    is_identifier: bool = False
    may_be_a_typo: bool = False
    is_stop_word: bool = False


@dataclass(frozen=True)
class Question:
    folded: str
    words: list[Word]
    phrases: list[str]
    is_all_quoted: bool

    @classmethod
    def parse(cls, query: str, languages: Iterable[str]) -> "Question":
        folded = analysis.fold(query)
        typed = list(dict.fromkeys(analysis.words(folded)))[:MAX_WORDS]
        stemmers = [analysis.stems(typed, language) for language in languages]
        names = set(analysis.words(analysis.fold(" ".join(word for word in query.split() if word[0].isupper()))))
        words = [_word(word, [stem[word] for stem in stemmers], word in names) for word in typed]
        words += [Word(found, frozenset([found]), is_identifier=True) for found in analysis.identifiers(folded)]
        words += [Word(gram, frozenset([gram])) for gram in analysis.grams(folded)]
        distinct = {word.terms: word for word in words if word.terms}
        quoted = [analysis.spelled(plain or curly) for plain, curly in QUOTED.findall(query)[:MAX_PHRASES]]
        phrases = [phrase for phrase in quoted if phrase.strip()]
        is_all_quoted = bool(phrases) and not analysis.spelled(QUOTED.sub(" ", query)).strip()
        return cls(folded, list(distinct.values())[: 2 * MAX_WORDS], phrases, is_all_quoted)


def _word(text: str, stems: list[str], is_name: bool) -> Word:
    return Word(
        text,
        frozenset(filter(None, stems)),
        is_identifier=len(text) >= 5 and any(map(str.isdigit, text)),
        # Most short words are one letter from another word, so only a name gets the benefit of the doubt.
        may_be_a_typo=text.isalpha() and all(stems) and len(text) >= (3 if is_name else 5),
        is_stop_word=not all(stems),
    )
