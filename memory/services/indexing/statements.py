"""Finds the statements in a user's message, from what the classifiers make of its sentences."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from memory.classifiers.fitted import Classifiers
from memory.classifiers.labels import LASTING as LASTING_KINDS
from memory.classifiers.labels import TOPICS
from memory.classifiers.linear import Scores
from memory.search.parameters import LASTING, LIKELY, POSSIBLE, SHORT_TURN
from memory.services.indexing.frames import Turn
from memory.text import sentences, tokens
from memory.text.sentences import Sentence
from memory.text.traits import Trait

FRAGMENT = 3  # words; so short an answer, such as "No meat.", may be about anyone
MOST_SENTENCES = 40  # of a message; a longer one is pasted
KINDS = {
    "limit": Trait.LIMIT,
    "instruction": Trait.INSTRUCTION,
    "event": Trait.EVENT,
    "plan": Trait.PLAN,
    "change": Trait.CHANGE,
}


class Judged(NamedTuple):
    sentence: Sentence
    scores: Scores
    vector: Any

    @property
    def is_a_statement(self) -> bool:
        return _lasting(self.scores) >= LASTING

    def or_its_tail(self, scores: Scores, vector: Any) -> "Judged":
        """The words stay whole, since the start may qualify the tail. If it does, the sentence is no statement."""
        if _lasting(scores) <= _lasting(self.scores):
            return self
        share = 1 if _lasting(self.scores) >= POSSIBLE > self.scores["framing"] else LASTING
        scaled = {kind: share * scores[kind] for kind in LASTING_KINDS}
        whole = {name: self.scores[name] for name in ("framing", "forget", "unnamed")}
        return Judged(self.sentence, scores | scaled | whole | {"leans": 0}, vector)


@dataclass(frozen=True)
class Found:
    start: int
    text: str
    scores: Scores
    traits: Trait  # without `PERSONAL` it is no statement, though it might be one
    vector: Any


def candidates(text: str) -> list[Sentence]:
    prose = (each for each in sentences.split(text) if not each.is_code and any(map(str.isalpha, each.text)))
    return [each for each in prose if tokens.estimate(each.text) <= 3 * SHORT_TURN][:MOST_SENTENCES]


def run_on(sentence: str, by_words: Classifiers) -> str | None:
    """People leave out full stops. This is the tail of a sentence that is most like a statement, if any is."""
    words = sentence.split()
    # In "What should I order for my brother?", a capital starts nothing new.
    by_capitals = not sentences.is_question(sentence)
    starts = (n for n in range(1, len(words) - 1) if words[n - 1][-1] == "," or (by_capitals and words[n][0].isupper()))
    tails = [" ".join(words[n:]) for n in starts]
    whole, *scores = map(_lasting, by_words.models["sentences"].scores([sentence, *tails])) if tails else [0]
    return tails[np.argmax(scores)] if scores and max(scores) > max(whole, POSSIBLE) else None


def find(text: str, judged: list[Judged], turn: Turn) -> tuple[list[Found], Trait]:
    """Also the traits that its sentences give the message."""
    found: list[Found] = []
    if turn.traits & Trait.CONTINUES_FRAME:
        return found, Trait(0)
    framed_from = _start_of_frame(judged, turn)
    for n, (sentence, scores, vector) in enumerate(judged):
        is_own = sentence.start < framed_from
        if _lasting(scores) < POSSIBLE or not (is_own or tokens.estimate(text) <= SHORT_TURN):
            continue
        traits = _kind(scores) | (Trait.PERSONAL * (_lasting(scores) >= LASTING) if is_own else Trait.FRAMED)
        start = sentence.start
        if scores["leans"] > LIKELY and n:
            before = (
                found.pop() if found and found[-1].start + len(found[-1].text) == judged[n - 1].sentence.end else None
            )
            start = before.start if before else judged[n - 1].sentence.start
            if vector is not None and judged[n - 1].vector is not None:
                vector = np.add(vector, judged[n - 1].vector)
            if before:
                traits |= before.traits & ~Trait.PLAN
                scores = {name: max(score, before.scores[name]) for name, score in scores.items()}
        elif scores["leans"] > LIKELY or (turn.is_an_answer and not n and len(sentence.text.split()) <= FRAGMENT):
            traits |= Trait.LEANS
        found.append(Found(start, text[start : sentence.end], scores, traits, vector))
    of_message = Trait(Trait.FRAMED * (framed_from < float("inf")))
    of_message |= Trait.LEANS * bool(judged and judged[0].scores["leans"] > LIKELY)
    for each in (each for each in found if not each.traits & Trait.FRAMED):
        of_message |= Trait.PERSONAL | each.traits & (Trait.CHANGE | Trait.EVENT)
    return found, of_message


def request_to_forget(judged: list[Judged], turn: Turn) -> Judged | None:
    """The first sentence in which the user, speaking as themselves, asks that something be forgotten."""
    own = (each for each in judged if each.sentence.start < _start_of_frame(judged, turn))
    return next((each for each in own if each.scores["forget"] > max(LIKELY, each.scores["fact"])), None)


def is_prose(judged: list[Judged]) -> bool:
    """Whether most of its sentences read as statements, and none as a question."""
    telling = sum(_lasting(each.scores) > LIKELY for each in judged)
    return 2 * telling > len(judged) and not any(sentences.is_question(each.sentence.text) for each in judged)


def of_fact(scores: Scores) -> dict[str, Any]:
    """The columns of a memory's passage. It was saved on purpose, so it is surely lasting."""
    total = _lasting(scores)
    scores = scores | {kind: scores[kind] / total for kind in LASTING_KINDS}
    return {"traits": int(Trait.PERSONAL | _kind(scores) & ~Trait.PLAN), "scores": packed(scores)}


def lies_ahead(traits: Trait) -> bool | None:
    return True if traits & Trait.PLAN else False if traits & Trait.EVENT else None


def packed(scores: Scores) -> str:
    """For the column `scores`, as PostgreSQL writes bytes."""
    values = [min(_lasting(scores), 1), max(scores[kind] for kind in LASTING_KINDS), *map(scores.__getitem__, TOPICS)]
    return "\\x" + bytes(round(255 * value) for value in values).hex()


def _lasting(scores: Scores) -> float:
    return sum(scores[kind] for kind in LASTING_KINDS)


def _kind(scores: Scores) -> Trait:
    return KINDS.get(max(LASTING_KINDS, key=scores.__getitem__), Trait(0))


def _start_of_frame(judged: list[Judged], turn: Turn) -> float:
    """Where in the message the user stops speaking as themselves, or infinity."""
    framing = [each.sentence.start for each in judged if each.scores["framing"] > LIKELY]
    leads_in = turn.traits & Trait.OPENS_FRAME and framing and framing[0] != judged[-1].sentence.start
    if turn.traits & Trait.FRAMED and not leads_in:
        return 0
    return framing[0] if framing else float("inf")
