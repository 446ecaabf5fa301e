"""Follows a conversation into and out of frames: role-plays, stories and pasted texts, in which "I" is not the user."""

from dataclasses import dataclass, field
from datetime import datetime

from memory.classifiers.linear import Scores
from memory.search.parameters import FRAME_PAUSE, LIKELY, SURE
from memory.text.traits import NOT_FROM_USER, Trait

STATE = Trait.IN_GAME | Trait.AWAITS_TEXT | Trait.IN_TEXT
CONTINUED = Trait.FRAMED | Trait.CONTINUES_FRAME
FRAMES = {
    "opens": Trait.FRAMED | Trait.OPENS_FRAME | Trait.IN_GAME,
    "announces": Trait.OPENS_FRAME | Trait.AWAITS_TEXT,
    "quotes": Trait.FRAMED | Trait.OPENS_FRAME | Trait.IN_TEXT,
    "fiction": Trait.FRAMED | Trait.IN_TEXT,
}


@dataclass
class Turn:
    traits: Trait
    at: datetime
    scores: Scores = field(default_factory=dict)
    has_lead_in: bool = False  # one of its sentences introduces a frame
    is_prose: bool = False  # it only tells, and asks nothing of the assistant
    is_an_answer: bool = False  # to a question of the assistant's


def traits_of(turn: Turn, before: Turn, after: Turn | None) -> Trait:
    state = before.traits & STATE if turn.at - before.at < FRAME_PAUSE else Trait(0)
    if turn.traits & Trait.FROM_ASSISTANT:
        is_boilerplate = turn.scores["boilerplate"] > SURE
        return state | Trait.SMALL_TALK * is_boilerplate | Trait.FRAMED * bool(state & Trait.IN_GAME)
    return state if turn.traits & NOT_FROM_USER else _of_the_user(turn, state, after)


def may_revise(reply: Turn, turn: Trait) -> bool:
    """Whether the user's turn, which was judged before this reply came, must be judged again."""
    if turn & NOT_FROM_USER:
        return False
    return _ends_a_frame(reply) if turn & Trait.IN_DOUBT else _is(reply, "feedback") and not turn & Trait.FRAMED


def _of_the_user(turn: Turn, state: Trait, reply: Turn | None) -> Trait:
    scores = turn.scores
    found = Trait(Trait.SMALL_TALK * (scores["small_talk"] > LIKELY) + Trait.DISPUTES * (scores["disputes"] > LIKELY))
    is_worked_on = _is(reply, "feedback", LIKELY if state else SURE) and (turn.is_prose or state)
    if state & Trait.AWAITS_TEXT or (is_worked_on and scores["plain"] > LIKELY):
        return found | CONTINUED | Trait.IN_TEXT
    if scores["closes"] < LIKELY and (state & Trait.IN_GAME or (state & Trait.IN_TEXT and turn.is_prose)):
        seems_plain = scores["plain"] > SURE
        if not (seems_plain and _ends_a_frame(reply)):
            return found | CONTINUED | state | Trait.IN_DOUBT * seems_plain
    kind, total = max(FRAMES, key=scores.__getitem__), sum(map(scores.__getitem__, FRAMES))
    if total > LIKELY:
        # A frame that is in doubt starts nothing that outlasts its turn.
        return found | (FRAMES[kind] if scores[kind] > LIKELY or kind == "announces" else Trait.FRAMED | state)
    return found | (Trait.OPENS_FRAME | Trait.IN_TEXT) * turn.has_lead_in


def _ends_a_frame(reply: Turn | None) -> bool:
    """It takes more to end a frame than to find one. A question may be an interviewer's."""
    return reply is not None and _is(reply, "reply", SURE) and not reply.traits & Trait.ASKS


def _is(reply: Turn | None, label: str, least: float = LIKELY) -> bool:
    return reply is not None and bool(reply.traits & Trait.FROM_ASSISTANT) and reply.scores[label] > least
