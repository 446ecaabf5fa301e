"""A query, analysed once for all the features."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memory.text import analysis, cues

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
    share: float = 1  # of a word, since a word of Thai is many terms

    @property
    def is_framing(self) -> bool:
        return self.text in cues.FRAMING


@dataclass(frozen=True)
class ParsedQuery:
    text: str
    folded: str
    words: list[QueryWord]
    phrases: list[str]
    is_all_quoted: bool

    @classmethod
    def parse(cls, query: str, languages: Iterable[str]) -> "ParsedQuery":
        folded = analysis.fold(query)
        typed = list(dict.fromkeys(analysis.words(folded) + analysis.parts_of_names(query)))[:MAX_WORDS]
        stemmers = [analysis.stems(typed, language) for language in languages]
        names = set(analysis.words(analysis.fold(" ".join(word for word in query.split() if word[0].isupper()))))
        words = [_word(word, [stem[word] for stem in stemmers], word in names) for word in typed]
        words += [QueryWord(found, frozenset([found]), is_identifier=True) for found in analysis.identifiers(folded)]
        words += [
            QueryWord(gram, frozenset([gram]), share=analysis.share_of_a_word(gram))
            for gram in analysis.grams(folded) + analysis.signed_names(folded)
        ]
        distinct = {word.terms: word for word in words if word.terms}
        quoted = [analysis.phrase_form(plain or curly) for plain, curly in QUOTED.findall(query)[:MAX_PHRASES]]
        phrases = [phrase for phrase in quoted if phrase.strip()]
        is_all_quoted = bool(phrases) and not analysis.phrase_form(QUOTED.sub(" ", query)).strip()
        return cls(query, folded.replace("’", "'"), list(distinct.values())[: 2 * MAX_WORDS], phrases, is_all_quoted)

    @cached_property
    def is_small_talk(self) -> bool:
        return cues.is_small_talk(self.folded)

    @cached_property
    def asks_what_the_assistant_said(self) -> bool:
        asks = cues.ASKS_WHAT_THE_ASSISTANT_SAID.search(self.folded)
        return bool(asks) and not cues.ASKS_WHAT_THE_USER_SAID.search(self.folded)


def _word(text: str, stems: list[str], is_name: bool) -> QueryWord:
    return QueryWord(
        text,
        frozenset(filter(None, stems)),
        is_identifier=len(text) >= 5 and any(map(str.isdigit, text)),
        # Most short words are one letter from another word, so only a name gets the benefit of the doubt.
        may_be_a_typo=text.isalpha() and all(stems) and len(text) >= (3 if is_name else 5),
        is_stop_word=not all(stems),
    )
