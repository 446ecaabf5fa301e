"""Follows a conversation into and out of frames: role-plays, stories and pasted texts, in which "I" is not the user."""

from dataclasses import dataclass, field
from datetime import datetime

from memory.classifiers.linear import Scores
from memory.search.parameters import GAME_PAUSE, LIKELY, SURE
from memory.text.traits import NOT_FROM_USER, Trait

STATE = Trait.IN_GAME | Trait.AWAITS_TEXT | Trait.MAY_HAVE_LEFT_GAME


@dataclass
class Turn:
    traits: Trait
    at: datetime
    scores: Scores = field(default_factory=dict)

    @property
    def is_own_words(self) -> bool:
        """Whether the user may be speaking as themselves in it."""
        return not self.traits & (NOT_FROM_USER | Trait.FRAMED) or bool(self.traits & Trait.OPENS_FRAME)


def traits_of(turn: Turn, before: Turn) -> Trait:
    state = before.traits & STATE if turn.at - before.at < GAME_PAUSE else Trait(0)
    if turn.traits & Trait.FROM_ASSISTANT:
        return _of_the_assistant(turn.scores, state)
    return state if turn.traits & NOT_FROM_USER else _of_the_user(turn.scores, state)


def _of_the_user(scores: Scores, state: Trait) -> Trait:
    found = Trait(Trait.SMALL_TALK * (scores["small_talk"] > LIKELY) + Trait.DISPUTES * (scores["disputes"] > LIKELY))
    if state & Trait.IN_GAME and scores["closes"] < LIKELY:
        return found | Trait.FRAMED | Trait.IN_GAME | Trait.MAY_HAVE_LEFT_GAME * (scores["plain"] > SURE)
    if state & Trait.AWAITS_TEXT:
        return found | Trait.FRAMED
    if scores["opens"] > LIKELY:
        return found | Trait.FRAMED | Trait.OPENS_FRAME | Trait.IN_GAME
    if scores["announces"] > LIKELY:
        return found | Trait.OPENS_FRAME | Trait.AWAITS_TEXT
    return found | Trait.FRAMED * (scores["fiction"] > LIKELY)


def _of_the_assistant(scores: Scores, state: Trait) -> Trait:
    found = Trait(Trait.SMALL_TALK * (scores["boilerplate"] > SURE))
    if state & Trait.MAY_HAVE_LEFT_GAME and scores["reply"] > SURE:
        return found
    return found | state | Trait.FRAMED * bool(state & Trait.IN_GAME)
