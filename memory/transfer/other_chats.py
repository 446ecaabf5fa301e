"""Chat exports that we do not read, told apart so that the message can say what they are."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from memory.contract.errors import InvalidInput
from memory.transfer import columns

# Keys that one object of the product's export has together.
SIGNS = {
    "Telegram": ["date_unixtime", "text_entities", "from_id date text", "personal_information chats"],
    "Slack": ["ts type text", "ts client_msg_id"],
    "WhatsApp": ["remoteJid", "key_remote_jid", "fromMe", "from_me", "messaging_product"],
    "Messenger or Instagram": ["sender_name timestamp_ms"],
    "Discord": ["guild channel messages", "ID Timestamp Contents"],
    "Gemini": ["chunkedPrompt", "safeHtmlItem", "role parts"],
    "Google Chat": ["creator created_date topic_id"],
    "Teams or Skype": ["messagetype originalarrivaltime"],
    "Grok": ["conversation responses"],
    "DeepSeek": ["fragments inserted_at"],
}
SPEAKERS = {"role", "sender", "sendername", "author", "from", "speaker", "isuser"}
SAID = {"content", "text", "message", "body", "value", "parts", "msg"}
DEEPEST = 5
SAMPLE = 20  # of each list or object


def product(record: dict[str, Any]) -> str | None:
    if record.get("header") in ("Gemini Apps", "Bard"):
        return "Gemini"
    # If a row has a text of its own, its nested objects are only metadata, so they are not searched.
    for found in [record] if has_content(record) else _objects(record):
        for name, signs in SIGNS.items():
            if any(all(key in found for key in sign.split()) for sign in signs):
                return name
    return None


def has_content(record: dict[str, Any]) -> bool:
    return any(
        columns.plain(name) in columns.NAMES["content"].split() and not isinstance(value, dict | list)
        for name, value in record.items()
    )


def has_turns(record: dict[str, Any]) -> bool:
    names = ({columns.plain(name) for name in found} for found in _objects(record))
    return not has_content(record) and any(keys & SPEAKERS and keys & SAID for keys in names)


def refusal(name: str | None) -> InvalidInput:
    return InvalidInput(
        f"it looks like a chat export{f' of {name}' if name else ''} in a format that cannot be imported; "
        'ChatGPT and Claude exports can, and so can JSON Lines of {"messages": [{"role": ..., "content": ...}]}'
    )


def _objects(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list) and depth < DEEPEST:
        for inner in islice(value.values() if isinstance(value, dict) else value, SAMPLE):
            yield from _objects(inner, depth + 1)
