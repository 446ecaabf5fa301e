"""What ranking needs to know of a passage and cannot tell from its terms, which leave out words such as "I"."""

import hashlib
from enum import IntFlag

from memory.text import sentences


class Trait(IntFlag):
    """They are stored, so the numbers never change."""

    FROM_ASSISTANT = 1
    FROM_TOOL = 2
    FROM_SYSTEM = 4
    SMALL_TALK = 8  # or an assistant's boilerplate
    PERSONAL = 32  # it is a statement, or a message that may hold one
    EVENT = 64  # which tells of something that happened
    CHANGE = 128  # it says that something no longer holds
    FIGURE = 256
    ALTERED = 512  # the record's content has more than may be recalled
    ASKS = 1024  # it ends in a question
    LIMIT = 2048
    INSTRUCTION = 4096
    PLAN = 8192
    LEANS = 16384  # it cannot be understood without the turn before it
    DISPUTES = 32768  # it says that the turn before it was wrong
    # A frame is a role-play, a story, a hypothetical or a pasted text, in which "I" is not the user.
    FRAMED = 65536
    OPENS_FRAME = 131072
    CONTINUES_FRAME = 16
    IN_DOUBT = 1048576  # it seems plain, so a plain reply would show that the frame has ended
    # These say how the conversation stands after the turn.
    IN_GAME = 262144
    AWAITS_TEXT = 524288
    IN_TEXT = 2097152


BY_ROLE = {
    "assistant": Trait.FROM_ASSISTANT,
    "tool": Trait.FROM_TOOL,
    "function": Trait.FROM_TOOL,
    "system": Trait.FROM_SYSTEM,
    "developer": Trait.FROM_SYSTEM,
}
NOT_FROM_USER = Trait.FROM_ASSISTANT | Trait.FROM_TOOL | Trait.FROM_SYSTEM
# These are set with the text. The others are set later, by the classifiers.
WRITTEN = NOT_FROM_USER | Trait.FIGURE | Trait.ALTERED | Trait.ASKS
QUESTION_CHARS = 120  # at a passage's end


def of(text: str, role: str = "") -> Trait:
    """Those that need no classifier."""
    asks = any(mark in text[-QUESTION_CHARS:] for mark in sentences.QUESTION_MARKS)
    return Trait(BY_ROLE.get(role, 0) + Trait.FIGURE * any(map(str.isdigit, text)) + Trait.ASKS * asks)


def digest(text: str) -> int:
    """The same for texts that differ only in case and spacing."""
    comparable = " ".join(text.casefold().split()).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(comparable, digest_size=8).digest(), signed=True)
