"""Claude Code's transcripts, which are JSON Lines with one conversation to a file."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from memory.contract.errors import InvalidInput
from memory.text import markers
from memory.text.reminders import without_reminders
from memory.transfer import chats, moments
from memory.transfer.base import Options, ParsedRows, Skipped, attempt

NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
CUT_SHORT = Skipped("lines of a transcript that were cut short")


def is_a_line(record: Any) -> bool:
    return isinstance(record, dict) and {"sessionId", "type", "uuid", "message"} <= set(record)


def read(records: Iterable[tuple[str, Any]], options: Options) -> ParsedRows:
    if not options.user:
        raise InvalidInput("a chat belongs to someone; say whom with --user")
    sessions = defaultdict(list)
    for where, record in records:
        if isinstance(record, InvalidInput):
            yield where, CUT_SHORT
        elif is_a_line(record) and record["type"] in ("user", "assistant"):
            if isinstance(message := attempt(_message, record), dict):
                sessions[str(record["sessionId"])].append(message)
            else:
                yield where, message
    for session, messages in sessions.items():
        yield "the transcript", attempt(chats.chat, session, "", messages, options)


def _message(record: dict[str, Any]) -> dict[str, Any] | Skipped:
    content = record["message"].get("content") if isinstance(record["message"], dict) else None
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = (each.get("text") for each in blocks if isinstance(each, dict) and each.get("type") == "text")
    text = markers.spoken(without_reminders("\n\n".join(each for each in texts if isinstance(each, str))))
    if not text or any(map(record.get, NOT_SAID)) or text.startswith("[Request interrupted by user"):
        return chats.NOT_DIALOGUE
    when = moments.read(record["timestamp"]) if record.get("timestamp") else None
    return {"role": record["type"], "content": text, "occurred_at": when, "external_id": record["uuid"]}
