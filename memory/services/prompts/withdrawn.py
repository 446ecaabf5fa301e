"""Takes withdrawn words out of the messages of a prompt."""

from functools import reduce
from typing import Any

from memory.contract.inputs import edits, payloads
from memory.models import Entry
from memory.services import history
from memory.services.history import Turn
from memory.services.withdrawals.finding import repeats
from memory.text import markers
from memory.text.credentials import mask_credentials
from memory.types import Json

MARK = "[withdrawn]"


def from_the_stored(turns: list[Turn]) -> list[Turn]:
    return _without(turns, [[turn.entry] if turn.entry and turn.entry.withdrawn else [] for turn in turns])


def from_the_given(turns: list[Turn], session_id: Any) -> list[Turn]:
    """A framework's own messages are known by their words. The same words may have been said again on purpose."""
    stored = Entry.objects.filter(session=session_id)
    if not (marked := list(stored.filter(withdrawn__isnull=False).order_by("position"))):
        return turns
    sources = [[entry for entry in marked if entry.content == turn.reading.text] for turn in turns]
    for text, last in {entry.content: entry for entry in marked if entry.role == "user"}.items():
        count = stored.filter(role="user", content=text, position__gt=last.position).count()
        for n in [n for n, turn in enumerate(turns) if turn.role == "user" and turn.reading.text == text][::-1][:count]:
            sources[n] = []
    return _without(turns, sources)


def _without(turns: list[Turn], sources: list[list[Entry]]) -> list[Turn]:
    """`sources` has each turn's messages that have marks."""
    marks = [[each for entry in entries for each in entry.withdrawn or ()] for entries in sources]
    everything = list({each["text"] for own in marks for each in own if not each["is_request"]})
    last, kept = history.last_of_the_user(turns) or 0, []
    for n, (turn, own) in enumerate(zip(turns, marks, strict=True)):
        # A request to forget stays while it is the last turn, since the model must answer it.
        hidden = [each["text"] for each in own if n != last or not each["is_request"]]
        item = _without_sentences(turn.item, hidden) if hidden else turn.item
        # What tools are given and give in the current turn may come from words that were said again.
        quoted = everything if n < last else hidden
        kept += turn.as_(_without_in_tools(item, quoted) if quoted else item)
    return kept


def _without_sentences(item: Json, hidden: list[str]) -> Json:
    masked = mask_credentials(payloads.read(item).text)  # as the sentences are
    text = reduce(lambda text, each: text.replace(each, MARK), hidden, masked)
    return item if text == masked else payloads.with_text(item, text)


def _without_in_tools(item: Json, hidden: list[str]) -> Json:
    """Empties the arguments that repeat any of it. Our own tools' results are not indexed, so they have no marks."""

    def quotes(text: str) -> bool:
        return repeats(mask_credentials(text), *hidden)

    def of_a_result(text: str) -> str:
        return MARK if markers.spoken(text, "tool") != text and quotes(text) else text

    if any(quotes(payloads.call_text(*call)) for call in payloads.tool_calls(item)):
        item = edits.without_arguments(item)
    return edits.with_results_cut(item, of_a_result) if payloads.read(item).answers else item
