"""Whether a fact can have come from its message. A weak model invents profiles and repeats its examples."""

import re

from memory.llm.prompt import Passage
from memory.text import analysis, dates, sentences

SHORT_ANSWER_WORDS = 8
PREFIX_CHARS = 4  # stands in for a stemmer, since the message's language is unknown
DATE = re.compile(r"\d{4}-\d\d-\d\d")
QUESTION_MARK = re.compile("[" + "".join(sentences.QUESTION_MARKS) + "\u037e]")
# Words that other languages seldom have.
ENGLISH = {"the", "and", "you", "that", "with", "have", "would", "what", "this"}
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
FIRST_PERSON = re.compile(r"\b(i|my|me|mine|we|our|us|as an?)\b", re.I)
# "Would I need a visa?" says nothing of the one who asks.
ASKS_WHETHER = re.compile(r"^(am|are|do|did|can|could|should|would|will) (i|we)\b", re.I)
ASKS = re.compile(
    r"(what|which|who|where|when|why|how|is|are|do|does|did|can|could|should|would)\b.*\b(an?|the|to|it|you)\b", re.I
)
IMAGINES = re.compile(
    r"(let['’]?s |let us )?(suppose|imagine|pretend|assume|say (i|we|that)|what if|hypothetically)\b"
    r"|(for|in) (this|our|the) (role.?play|story|scenario)\b|if\b.*(\bwould|['’]d)\b",
    re.I,
)
CHANGE = re.compile(
    r"\b(now|no longer|any ?more|instead|actually|correction|moved|changed|switched|left|quit|stopped|sold"
    r"|jetzt|nicht mehr|maintenant|désormais|ahora|ya no|agora|adesso|теперь|больше не)\b|现在|不再|今は",
    re.I,
)
ENGLISH_SPEAKER = re.compile(r"\b(I|[Mm]y|[Ww]e|[Oo]ur)\b")
TELLS_WHEN = re.compile(
    r"\d|(day|night|morning|noon|evening|week|weekend|month|year)s?\b"
    rf"|\b(tomorrow|ago|just|earlier|eve|christmas|easter|{'|'.join(dates.MONTHS.split())})\b",
    re.I,
)


def without_made_up_date(fact: str, said: str) -> str:
    """Removes the fact's date if an English message gave none, since a weak model dates every event yesterday."""
    is_undated = ENGLISH_SPEAKER.search(said) and not TELLS_WHEN.search(said)
    return re.sub(f" on {DATE.pattern}", "", fact) if is_undated else fact


def tells_of_change(said: str) -> bool:
    """Whether the message tells of a change.

    Without this check, a weak model takes a second pet to replace the first.
    """
    return bool(CHANGE.search(said))


def statements(text: str) -> str:
    """Drops English suppositions, and questions that tell nothing of the user, which a weak model takes for facts."""
    return " ".join(
        sentence
        for sentence in SENTENCE_END.split(text.strip())
        if not IMAGINES.match(sentence) and not _only_asks(sentence)
    )


def _only_asks(sentence: str) -> bool:
    asks = sentence.endswith("?") and (ASKS.match(sentence) or ASKS_WHETHER.match(sentence))
    return bool(asks) and not FIRST_PERSON.search(ASKS_WHETHER.sub("", sentence))


def objection(fact: str, passage: Passage, language: str) -> str | None:
    said, earlier = statements(passage.message.text), passage.earlier
    # "Yes" says nothing without its question.
    is_answer = (
        earlier
        and earlier[-1].role == "assistant"
        and (QUESTION_MARK.search(earlier[-1].text) or not said.isascii())
        and len(said.split()) <= SHORT_ANSWER_WORDS
    )
    own = f"{earlier[-1].text} {said}" if is_answer else said
    shown = " ".join(f"{turn.name} {turn.text}" for turn in (*earlier, passage.message))
    claimed, stated, around = (
        {term[:PREFIX_CHARS] if term.isalpha() else term for term in terms}
        for terms in analysis.analyse([DATE.sub(" ", fact), own, shown], language)
    )
    claimed.discard("user")
    if claimed.isdisjoint(stated):
        return "a fact shares no word with its message"
    # Only in English can we tell the words that carry meaning from those that any rewording brings.
    is_english = language == "english" and not ENGLISH.isdisjoint(analysis.phrase_form(shown).split())
    if is_english and 2 * len(claimed & around) < len(claimed):
        return "most of a fact's words are not in its message"
    return None
