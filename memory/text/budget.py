from collections.abc import Callable
from typing import TypeVar

from memory.text import tokens

T = TypeVar("T")


def within(found: list[T], max_tokens: int | None, text_of: Callable[[T], str]) -> list[T]:
    """The first that fit in so many tokens. One that is too long makes way for those after it."""
    if max_tokens is None:
        return found
    fitting = []
    for each in found:
        text = text_of(each)
        if len(text) <= max_tokens * tokens.LONGEST_TOKEN and (size := tokens.count(text)) <= max_tokens:
            max_tokens -= size
            fitting.append(each)
    return fitting
