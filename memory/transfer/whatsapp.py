"""The text that WhatsApp's "Export chat" writes, on iOS and on Android."""

import hashlib
import re
from collections import Counter
from typing import Any

from memory.contract.errors import InvalidInput
from memory.transfer import chats, moments
from memory.transfer.base import ImportFile, Options, ParsedRows, Skipped
from memory.transfer.decoding import open_text

MOMENT = r"\d{1,4}[/.-]\d\d?[/.-]\d{1,4}\.?,?\s\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
START = re.compile(rf"^[\ufeff\u200e\u200f]*(?:\[({MOMENT})\]\s|({MOMENT})\s[-–]\s)", re.MULTILINE)
SPEAKER = re.compile(r"([^\n:]{1,100}):\s(.*)", re.DOTALL)
# iOS puts a direction mark before its own words, and Android puts them in angle brackets.
OWN_WORDS = re.compile(r"\u200e.*|^<[^<>\n]+>$|^\S+\.\w{3,4} \([^()\n]+\)$", re.MULTILINE)
NOT_SAID = Skipped("WhatsApp's notices, and its stand-ins for media")


def is_a_chat(start: bytes) -> bool:
    """A log's lines open with a time too, but it has the year first."""
    found = START.match(start.decode(errors="ignore"))
    return bool(found and moments.NUMERIC.match(found[1] or found[2]))


def read(file: ImportFile, options: Options) -> ParsedRows:
    if not options.user:
        raise InvalidInput("a chat belongs to someone; say whom with --user")
    with open_text(file, options.encoding) as opened:
        _, *pieces = START.split(opened.read())
    times = [ios or android for ios, android in zip(pieces[::3], pieces[1::3], strict=True)]
    order, seen, messages = options.date_order or moments.order_of(times), Counter[Any](), list[Any]()
    for written, rest in zip(times, pieces[2::3], strict=True):
        if not ((said := SPEAKER.match(rest)) and (text := OWN_WORDS.sub("", said[2]).strip())):
            yield "", NOT_SAID
            continue
        day, _, time = " ".join(written.split()).partition(" ")
        when = moments.read(f"{day.rstrip(',.')} {re.sub(r'(?<=[0-9])[.]', ':', time).replace('. ', '.')}", order)
        seen[when, text] += 1
        id = hashlib.sha256(ascii([str(when), text, seen[when, text]]).encode()).hexdigest()[:32]
        name = said[1].strip("~ \u200e\u202a\u202c\u202f")
        messages.append({"role": "user", "name": name, "content": text, "occurred_at": when, "external_id": id})
    # Every export of iOS has the same file name, so a chat is known by its opening.
    title = (file.path.parent if file.path.name == "_chat.txt" else file.path).stem
    yield "", chats.chat(messages and f"whatsapp-{messages[0]['external_id'][:16]}", title, messages, options)
