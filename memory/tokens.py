"""Token counts, in the encoding of OpenAI's GPT-4 models. It is compiled into the text splitter."""

import hashlib
from bisect import bisect_left

from semantic_text_splitter import TextSplitter

ENCODING = "cl100k_base"
LONGEST_TOKEN = 10  # characters, in all but freak text
PIECE = 2000  # characters counted at once, which keeps the cost linear
MAX_REMEMBERED = 100_000

# The same lines come up in context after context. By digest, so that no text is held.
_counts: dict[bytes, int] = {}


def estimate(text: str) -> int:
    """With no tokenizer: 4 ASCII characters to a token, or 1 CJK character."""
    extra_bytes = len(text.encode("utf-8", "surrogatepass")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def _split(text: str, capacity: int) -> list[str]:
    return TextSplitter.from_tiktoken_model("gpt-4", capacity, trim=False).chunks(text)


def count(text: str) -> int:
    """Line by line, which can only overstate the whole's count, by a token where two lines could share one."""
    lines = text.splitlines(keepends=True)
    return sum(_count(line[start : start + PIECE]) for line in lines for start in range(0, len(line), PIECE))


def cut(text: str, budget: int) -> str:
    """The text, or as much of its start as fits, with an ellipsis."""
    start = text[: max(budget, 0) * LONGEST_TOKEN]
    if start == text and count(text) <= budget:
        return text
    return f"{_split(start, budget - 3)[0].rstrip()}…" if budget > 8 else ""


def _count(text: str) -> int:
    key = hashlib.blake2b(data := text.encode(), digest_size=12).digest()
    if (known := _counts.get(key)) is None:
        if len(_counts) > MAX_REMEMBERED:
            _counts.clear()
        # The splitter shows no count, so this finds the least capacity that leaves the text whole.
        fits = bisect_left(range(1, len(data)), True, key=lambda capacity: len(_split(text, capacity)) == 1) + 1
        known = _counts[key] = fits if len(text) > 1 else len(data)
    return known
