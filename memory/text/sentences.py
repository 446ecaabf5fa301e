"""Splits a message into sentences. A block of code counts as one."""

import re
from typing import NamedTuple

SENTENCE = re.compile(
    r"\S.*?(?:(?<!\b\d)(?<!\b[DdMm]r)(?<!\b[Ss]t)(?<!\b[ei]\.[ge])[.!?]+[\"”')]*(?=\s)|(?<=\d)[!?]+(?=\s)|[。！？؟]+|$)",
    re.MULTILINE,
)
CODE = re.compile(
    r"(^[ \t]*```.*?(?:^[ \t]*```|\Z)|(?:^[^\n]*[:{]\n(?:[ \t]{2,}[^\n]*\n?|\t[^\n]*\n?|\n(?=[ \t]))+))",
    re.DOTALL | re.MULTILINE,
)
QUESTION_MARKS = ("?", "？", "؟")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    is_code: bool = False


def split(text: str) -> list[Sentence]:
    found, at = [], 0
    for n, piece in enumerate(CODE.split(text)):
        spans = [(0, len(piece))] if n % 2 else [each.span() for each in SENTENCE.finditer(piece)]
        found += [Sentence(at + start, at + end, piece[start:end], bool(n % 2)) for start, end in spans]
        at += len(piece)
    return found


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" !\"”')").endswith(QUESTION_MARKS)


def has_code(text: str) -> bool:
    return bool(CODE.search(text))
