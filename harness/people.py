"""People who say things about themselves among their other chats, and later make requests that need those things."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from harness import datasets
from memory.text import sentences

START = datetime(2025, 1, 6, 10, tzinfo=UTC)
PEOPLE = 10
TURN_CHARS = 600

Turns = list[tuple[str, str]]


@dataclass(frozen=True)
class Request:
    query: Any  # a text, or the messages of a dialogue
    needs: list[str]


@dataclass(frozen=True)
class Person:
    name: str
    sessions: dict[str, list[dict[str, Any]]]
    requests: list[Request]
    asked_at: datetime | None = None
    not_theirs: list[str] = field(default_factory=list)  # lines of fiction, role-play or pasted text


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def holds(text: str, statement: str) -> bool:
    return words(statement[:60]) in words(text)


def filler(data: Path) -> list[Turns]:
    chats = json.loads((data / "prefeval/filtered_inter_turns.json").read_text())
    return [[(turn["role"], turn["content"][:TURN_CHARS]) for turn in chat["conversation"]] for chat in chats]


def filler_alone(data: Path) -> Person:
    return Person("filler", _sessions(filler(data)), [])


def ikat(data: Path) -> Iterator[Person]:
    for path in sorted((data / "ikat").glob("*topics.json")):
        for topic in json.loads(path.read_text()):
            dialogue, requests = [], []
            for turn in topic["turns"]:
                dialogue.append({"role": "user", "content": turn["utterance"]})
                if needs := [topic["ptkb"][str(n)] for n in turn["ptkb_provenance"] if str(n) in topic["ptkb"]]:
                    requests.append(Request(list(dialogue), needs))
                dialogue.append({"role": "assistant", "content": turn["response"]})
            name = f"ikat-{topic['number']}"
            yield Person(name, _sessions(_planted(filler(data), list(topic["ptkb"].values()), name)), requests)


def stated(data: Path) -> Iterator[Person]:
    for n in range(PEOPLE):
        records = _records(data / "prefeval/explicit_preference", n, 3)
        chats = _planted(filler(data), [record["preference"] for record in records], f"stated-{n}")
        yield Person(
            f"stated-{n}", _sessions(chats), [Request(each["question"], [each["preference"]]) for each in records]
        )


def passing(data: Path) -> Iterator[Person]:
    for n in range(PEOPLE):
        chats, requests = filler(data), []
        for record in _records(data / "prefeval/implicit_preference/persona-driven", n, 2):
            pairs = record["conversation"].values()
            chats.append([(role, pair[role]) for pair in pairs for role in ("user", "assistant") if pair.get(role)])
            said = [each.text for role, text in chats[-1] if role == "user" for each in sentences.split(text)]
            wanted = _long_words(record["preference"])
            best = max(said, key=lambda each: len(_long_words(each) & wanted))
            requests += [Request(record["question"], [best])] if len(_long_words(best) & wanted) >= 2 else []
        random.Random(n).shuffle(chats)
        yield Person(f"passing-{n}", _sessions(chats), requests)


def half_year(number: int) -> Person:
    """A model-written history."""
    raw = datasets.made_up(name := f"half_year_{number}")
    sessions = {
        str(n): datasets.messages(str(n), session["turns"], datetime.fromisoformat(session["at"]), seconds=60)
        for n, session in enumerate(raw["sessions"])
    }
    requests = [Request(each["text"], each["needs"]) for each in raw["requests"]]
    return Person(name, sessions, requests, datetime.fromisoformat(raw["asked_at"]), raw["not_theirs"])


def sets(data: Path) -> dict[str, list[Person]]:
    return {
        "Half a year, held out": [half_year(n) for n in (4, 5)],
        "Half a year, tuned on": [half_year(n) for n in (1, 2, 3)],
        "iKAT": list(ikat(data)),
        "PrefEval, stated": list(stated(data)),
        "PrefEval, in passing": list(passing(data)),
    }


def _records(folder: Path, person: int, count: int) -> list[Any]:
    topics = (json.loads(path.read_text()) for path in sorted(folder.glob("*.json")))
    return [record for records in topics for record in records[person::PEOPLE][:count]]


def _long_words(text: str) -> set[str]:
    return {word for word in words(text).split() if len(word) >= 4}


def _planted(chats: list[Turns], asides: list[str], seed: str) -> list[Turns]:
    """Each aside goes before or after a short turn of the user's, with only a space between them."""
    chance = random.Random(seed)
    short = [(chat, n) for chat in chats for n, (role, text) in enumerate(chat) if role == "user" and len(text) < 200]
    for (chat, n), aside in zip(chance.sample(short, len(asides)), asides, strict=True):
        chat[n] = ("user", " ".join(chance.sample([chat[n][1].strip(), aside], 2)))
    return chats


def _sessions(chats: list[Turns]) -> dict[str, list[dict[str, Any]]]:
    return {
        str(n): datasets.messages(str(n), chat, START + timedelta(3 * n), seconds=60) for n, chat in enumerate(chats)
    }
