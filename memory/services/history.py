"""Makes a history that a provider accepts, and cuts it to a budget."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

from memory.contract.inputs import edits, payloads
from memory.models import Entry
from memory.text import tokens
from memory.types import Json

TOKENS_A_MESSAGE = 4  # of its framing
SHORT_RESULT = 40  # tokens
SHORTENED = " [shortened]"

Cuts = dict[str, int]  # by a turn's key: the tokens that its results are cut to, or 0 if it is left out


@dataclass(frozen=True)
class Turn:
    item: Json
    key: str  # names it from one prompt to the next
    python_class: str | None = None
    entry: Entry | None = None
    follows_a_gap: bool = False
    is_changed: bool = False

    @cached_property
    def reading(self) -> payloads.Reading:
        return payloads.read(self.item)

    @cached_property
    def size(self) -> int:
        return TOKENS_A_MESSAGE + sum(map(tokens.count, payloads.texts_in(self.item)))

    @cached_property
    def seen(self) -> int:
        """A checksum of what the model sees, without the times and counts that a framework notes in a sent message."""
        reading, texts = self.reading, payloads.texts_in(payloads.parts_of(payloads.unwrapped(self.item)))
        return checksum({"": [reading.role, reading.text, sorted(reading.calls), texts]})

    @property
    def role(self) -> str:
        return self.reading.role

    def as_(self, item: Json | None) -> list[Self]:
        """The turn with this item, or no turn."""
        return [] if item is None else [self if item == self.item else replace(self, item=item, is_changed=True)]


def checksum(item: Json) -> int:
    return zlib.crc32(payloads.dumps(item).encode())


def size(turns: Iterable[Turn]) -> int:
    return sum(turn.size for turn in turns)


def last_of_the_user(turns: list[Turn]) -> int | None:
    return next((n for n in reversed(range(len(turns))) if turns[n].role == "user"), None)


def enough(newest_first: Iterable[Turn], max_tokens: float, limit: float) -> list[Turn]:
    """Oldest first: all that could fit, and back to a user's turn."""
    found: list[Turn] = []
    for turn in newest_first:
        found.append(turn)
        max_tokens -= min(turn.size, SHORT_RESULT) if turn.role == "tool" else turn.size
        if turn.role == "user" and (max_tokens < 0 or len(found) >= limit):
            break
    return found[::-1]


def repaired(turns: list[Turn], *, may_end_in_calls: bool = False, may_open_anywhere: bool = False) -> list[Turn]:
    """Without the calls that have no result and the results that have no call, from the user's first turn."""
    if not may_open_anywhere:
        turns = turns[next((n for n, turn in enumerate(turns) if turn.role == "user"), 0) :]
    unwanted: list[set[str]] = [set() for _ in turns]
    waiting: dict[str, int] = {}

    def give_up() -> None:
        for id, n in waiting.items():
            unwanted[n] |= {id} & edits.calls_to_answer(turns[n].item)
        waiting.clear()

    for n, turn in enumerate(turns):
        if turn.role != "assistant" and not may_open_anywhere:
            unwanted[n] |= turn.reading.answers - waiting.keys()
        for id in turn.reading.answers:
            waiting.pop(id, None)
        # In the Responses API, one reply is several items.
        goes_on = n and turn.role == turns[n - 1].role == "assistant" and "role" not in turns[n - 1].item
        if turn.role != "tool" and not (goes_on and "content" not in turns[n - 1].item and "parts" not in turn.item):
            give_up()
        waiting |= dict.fromkeys(turn.reading.calls, n)
    if not may_end_in_calls:
        give_up()
    kept: list[Turn] = []
    has_gap = False
    for turn, ids in zip(turns, unwanted, strict=True):
        left = turn.as_(edits.without_calls(turn.item, ids)) if ids else [turn]
        kept += [replace(each, follows_a_gap=True) for each in left] if has_gap else left
        has_gap = not left
    if not may_end_in_calls and any(unwanted[last_of_the_user(turns) or 0 :]):
        while kept and kept[-1].role == "assistant":  # the rest of an interrupted step would be taken as a prefill
            kept.pop()
    replies = groupby(kept, lambda turn: turn.role == "assistant")
    return [each for is_reply, group in replies for each in (_whole_reply(list(group)) if is_reply else group)]


def _whole_reply(turns: list[Turn]) -> list[Turn]:
    """The assistant's items that follow each other, as a provider takes them even if one of them has gone."""
    if len(turns) > 1 and all(turn.item.get("role") == "model" for turn in turns):  # Gemini takes only one
        return turns[-1].as_(
            turns[-1].item | {"parts": [part for turn in turns for part in turn.item.get("parts", ())]}
        )
    if not (turns[-1].reading.is_reasoning or any(turn.follows_a_gap for turn in turns)):
        return turns
    # In the Responses API, reasoning needs the item that it led to, and an item with an id needs its reasoning.
    kept = (turn for turn in turns if not turn.reading.is_reasoning)
    return [each for turn in kept for each in turn.as_(_without_id(turn.item))]


def _without_id(item: Json) -> Json:
    is_of_responses = item.get("type") in ("message", "function_call") and "model" not in item
    return {name: value for name, value in item.items() if name != "id"} if is_of_responses else item


def shortened(turns: Iterable[Turn], cuts: Cuts) -> list[Turn]:
    return [each for turn in turns for each in (_cut(turn, cuts[turn.key]) if turn.key in cuts else [turn])]


def _cut(turn: Turn, most: int) -> list[Turn]:
    def cut(text: str) -> str:
        kept = tokens.cut(text, most)
        return text if kept == text else kept + SHORTENED

    return turn.as_(edits.with_results_cut(turn.item, cut)) if most else []


def fitted(turns: list[Turn], budget: int, target: float, cuts: Cuts, results_first: bool) -> list[Turn]:
    """If they outgrow the budget, cuts them down to the target. It adds to `cuts`, which the caller applies.

    The user's last turn and the last step always stay.
    """
    if size(shortened(turns, cuts)) <= budget:
        return turns
    steps = [n for n, (before, turn) in enumerate(pairwise(turns), 1) if turn.role == "assistant" != before.role]
    last = last_of_the_user(turns) or 0
    steps = [n for n in steps if n > last] or [len(turns)]
    if results_first:
        cuts |= _short(turns[: steps[-1]], cuts)
    sizes, start = [size(shortened([turn], cuts)) for turn in turns], 0
    if sum(sizes) <= (budget + target) / 2:
        return turns
    for start in (n for n, turn in enumerate(turns) if turn.role == "user"):
        if sum(sizes[start:]) <= target:
            break

    def over(room: float) -> float:
        return size(shortened(turns[start:], cuts)) - room

    if over(budget) > 0:
        cuts |= _short(turns[start : steps[-1]], cuts)
    for first, end in pairwise(steps) if over(budget) > 0 else ():
        if size(shortened(turns[start : steps[-1]], cuts)) > target / 2:
            cuts |= {turn.key: 0 for turn in turns[first:end]}
    latest = turns[steps[-1] :]
    results = sum(max(len(turn.reading.answers), 1) for turn in latest if turn.role == "tool")
    if results and over(budget) > 0:
        cuts |= {turn.key: SHORT_RESULT for turn in latest if turn.role == "tool"}
        most = SHORT_RESULT + int(max(-over(budget) * 0.9, 0) / results)
        cuts |= {turn.key: most for turn in latest if turn.role == "tool"}
    return turns[start:]


def _short(turns: list[Turn], cuts: Cuts) -> Cuts:
    has_results = (turn for turn in turns if turn.role == "tool" or turn.reading.answers)
    return {turn.key: min(SHORT_RESULT, cuts.get(turn.key, SHORT_RESULT)) for turn in has_results}


def limited(turns: list[Turn], limit: int) -> list[Turn]:
    """The latest from a user's turn on. If that is too many, that turn and the latest whole steps, at least one."""
    starts = [n for n, turn in enumerate(turns) if turn.role == "user"] or [0]
    start = next((n for n in starts if len(turns) - n <= limit), starts[-1])
    if len(turns) - start <= limit:
        return turns[start:]
    steps = [n for n in range(start + 1, len(turns)) if turns[n].role == "assistant" != turns[n - 1].role]
    step = next((n for n in steps if len(turns) - n < limit), steps[-1] if steps else len(turns))
    return [turns[start], *turns[step:]]
