"""What ranking needs to know of a passage and cannot tell from its terms, which leave out words such as "I"."""

import hashlib
import re
from enum import IntFlag

from memory.text import cues


class Trait(IntFlag):
    """They are stored, so the numbers never change."""

    FROM_ASSISTANT = 1
    FROM_TOOL = 2
    FROM_SYSTEM = 4
    SMALL_TALK = 8
    STATEMENT = 16  # some sentence is no question
    PERSONAL = 32  # and is in the first person
    EVENT = 64  # and tells of something that happened
    CHANGE = 128
    FIGURE = 256
    ALTERED = 512  # the record's content has more than may be recalled


BY_ROLE = {
    "assistant": Trait.FROM_ASSISTANT,
    "tool": Trait.FROM_TOOL,
    "function": Trait.FROM_TOOL,
    "system": Trait.FROM_SYSTEM,
    "developer": Trait.FROM_SYSTEM,
}
NOT_FROM_USER = Trait.FROM_ASSISTANT | Trait.FROM_TOOL | Trait.FROM_SYSTEM


def of(text: str, role: str = "") -> Trait:
    folded = cues.plain(text)
    stated = " ".join(sentence for sentence in cues.sentences(folded) if not cues.is_question(sentence))
    found = {
        Trait.SMALL_TALK: cues.is_small_talk(folded),
        Trait.STATEMENT: stated,
        Trait.FIGURE: re.search(r"\d", folded),
    }
    if role not in BY_ROLE:
        is_personal = cues.FIRST_PERSON.search(stated)
        found[Trait.PERSONAL] = is_personal
        found[Trait.EVENT] = cues.HAS_HAPPENED.search(folded) or (is_personal and cues.TIME.search(folded))
        found[Trait.CHANGE] = cues.CHANGE.search(folded)
    return Trait(BY_ROLE.get(role, 0) + sum(trait for trait, holds in found.items() if holds))


def digest(text: str) -> int:
    """The same for texts that differ only in case and spacing."""
    comparable = " ".join(text.casefold().split()).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(comparable, digest_size=8).digest(), signed=True)
