"""Token counts, in the encoding of OpenAI's GPT-4 models. It is compiled into toktok, so nothing is downloaded."""

import toktok

ENCODING = "cl100k_base"
LONGEST_TOKEN = 10  # characters, in all but freak text


def estimate(text: str) -> int:
    """Guesses a token count with no tokenizer: 4 ASCII characters to a token, or 1 CJK character."""
    extra_bytes = len(text.encode("utf-8", "surrogatepass")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def count(text: str) -> int:
    """Counts line by line, so that the counts of lines add up.

    It is a token too high where two lines could share one.
    """
    return sum(toktok.batch_count(text.splitlines(keepends=True), ENCODING, threads=1))


def cut(text: str, budget: int) -> str:
    """The text, or as much of its start as fits, with an ellipsis."""
    start = text[: max(budget, 0) * LONGEST_TOKEN]
    if start == text and count(text) <= budget:
        return text
    if budget <= 8:
        return ""
    room = budget - 3  # for the ellipsis, and for tokens that the cut splits
    kept = []
    for line in start.splitlines(keepends=True):
        fitting, size = toktok.truncate(line, room, ENCODING)
        kept.append(fitting)
        if (room := room - size) <= 0:
            break
    return f"{''.join(kept).rstrip()}…"
