"""Readers for the evaluation sets. docs/benchmarks.md says where to get the public ones."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any

MADE_UP = Path(__file__).with_name("made_up")
POOLED = 25  # records of LongMemEval to a user
LOCOMO_TUNING = {"26", "30", "41", "42", "43"}
XQUAD_LANGUAGES = {"en": "english", "de": "german", "ru": "russian", "ar": "arabic", "zh": None, "th": None}


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: int | str = 0
    as_of: datetime | None = None
    answer: str = ""


@dataclass(frozen=True)
class Conversation:
    name: str
    sessions: dict[str, list[dict[str, Any]]]
    questions: list[Question]


def locomo(folder: Path) -> Iterator[Conversation]:
    if (combined := folder / "locomo10.json").exists():
        for sample in json.loads(combined.read_text()):
            yield _conversation(sample["sample_id"].removeprefix("conv-"), sample["conversation"], sample["qa"])
        return
    for path in sorted(folder.glob("*.json")):
        sample = json.loads(path.read_text())
        yield _conversation(path.stem, sample, sample["qa"])


def _conversation(name: str, raw: dict[str, Any], qa: list[dict[str, Any]]) -> Conversation:
    sessions = {}
    for key in filter(re.compile(r"session_\d+").fullmatch, raw):
        when = datetime.strptime(raw[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        sessions[key] = [
            {
                "role": "user",
                "name": turn["speaker"],
                "content": turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
                "occurred_at": when,
                "external_id": turn["dia_id"],
            }
            for turn in raw[key]
        ]
    known = {turn["external_id"] for turns in sessions.values() for turn in turns}
    questions = [
        Question(
            item["question"],
            frozenset(known & set(re.findall(r"D\d+:\d+", str(item["evidence"])))),
            item["category"],
        )
        for item in qa
        if item["category"] <= 4
    ]
    return Conversation(name, sessions, [question for question in questions if question.evidence])


def longmemeval(folder: Path) -> Iterator[Conversation]:
    """Alone, a record holds little but its evidence, so several are pooled into one history."""
    records = json.loads((folder / "longmemeval_oracle.json").read_text())
    for start in range(0, len(records), POOLED):
        sessions, questions = {}, []
        for record in records[start : start + POOLED]:
            evidence = set()
            for name, date, turns in zip(
                record["haystack_session_ids"], record["haystack_dates"], record["haystack_sessions"], strict=True
            ):
                said = [(turn["role"], turn["content"]) for turn in turns]
                sessions.setdefault(name, messages(name, said, _longmemeval_time(date), seconds=1))
                evidence |= {f"{name}:{n}" for n, turn in enumerate(turns) if turn.get("has_answer")}
            if evidence and not record["question_id"].endswith("_abs"):
                asked = _end_of(_longmemeval_time(record["question_date"]))
                answer = str(record["answer"])
                questions.append(
                    Question(record["question"], frozenset(evidence), record["question_type"], asked, answer)
                )
        yield Conversation(f"longmemeval-{start // POOLED}", sessions, questions)


def memora(folder: Path) -> Iterator[Conversation]:
    for person in sorted(path for path in (folder / "weekly").iterdir() if path.is_dir()):
        sessions, shared, on_day = {}, {}, Counter()
        for path in sorted((person / "conversations").glob("session_*.json")):
            raw = json.loads(path.read_text())
            name, turns, day = str(raw["session_id"]), raw["conversation"], datetime.fromisoformat(raw["date"])
            start = day.replace(hour=6, tzinfo=UTC) + timedelta(minutes=20 * on_day[day])
            on_day[day] += 1
            said = [("user" if turn["speaker"].startswith("user") else "assistant", turn["message"]) for turn in turns]
            sessions[name] = messages(name, said, start, seconds=20)
            shared[name] = {f"{name}:{n}" for n, turn in enumerate(turns) if turn.get("share_memory")}
        tasks = json.loads((person / f"evaluation_questions_{person.name}.json").read_text())["questions"]
        questions = [
            Question(
                item["question"],
                frozenset(turn for name in _sessions_in(item["memory_evidence"]) for turn in shared.get(name, ())),
                task,
                _end_of(datetime.fromisoformat(item["question_date"])),
            )
            for task, items in tasks.items()
            for item in items
        ]
        yield Conversation(person.name, sessions, [question for question in questions if question.evidence])


def made_up(name: str) -> Any:
    return json.loads((MADE_UP / f"{name}.json").read_text())


def history(name: str) -> Iterator[Conversation]:
    """A model-written history of one person, with questions that are asked the day after it ends."""
    raw = made_up(name)
    sessions = {
        str(n): messages(str(n), session["turns"], datetime.fromisoformat(session["at"]), seconds=30)
        for n, session in enumerate(raw["sessions"])
    }
    asked = _end_of(datetime(2025, 6, 1))
    questions = [Question(item["text"], frozenset(item["evidence"]), as_of=asked) for item in raw["questions"]]
    yield Conversation(name, sessions, questions)


def chats(data: Path) -> dict[str, list[Conversation]]:
    return {
        "LongMemEval": list(longmemeval(data / "longmemeval")),
        "Memora": list(memora(data / "memora")),
        "LoCoMo": list(locomo(data / "locomo")),
        "support": list(history("support")),
        "personal": list(history("personal")),
    }


def messages(session: str, said: list[tuple[str, str]], start: datetime, seconds: int) -> list[dict[str, Any]]:
    return [
        {
            "role": role,
            "content": content,
            "occurred_at": start + timedelta(seconds=seconds * n),
            "external_id": f"{session}:{n}",
        }
        for n, (role, content) in enumerate(said)
    ]


def _longmemeval_time(written: str) -> datetime:
    return datetime.strptime(written, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def _end_of(day: datetime) -> datetime:
    return datetime.combine(day, time(23, 59, 59), UTC)


def _sessions_in(evidence: Any, is_named: bool = False) -> Iterator[str]:
    if isinstance(evidence, dict):
        for key, value in evidence.items():
            yield from _sessions_in(value, key in ("session_id", "session_history"))
    elif isinstance(evidence, list):
        for value in evidence:
            yield from _sessions_in(value, is_named)
    elif is_named:
        yield str(evidence)


def scifact_corpus(folder: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in (folder / "corpus.jsonl").read_text().splitlines()]


def scifact_questions(folder: Path, split: str) -> list[Question]:
    queries = map(json.loads, (folder / "queries.jsonl").read_text().splitlines())
    texts = {query["_id"]: query["text"] for query in queries}
    relevant: dict[str, set[str]] = {}
    for row in csv.DictReader((folder / "qrels" / f"{split}.tsv").read_text().splitlines(), delimiter="\t"):
        relevant.setdefault(row["query-id"], set()).add(row["corpus-id"])
    return [Question(texts[query], frozenset(docs)) for query, docs in relevant.items()]


def xquad(folder: Path, code: str) -> tuple[list[str], list[Question]]:
    articles = json.loads((folder / f"xquad.{code}.json").read_text())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    questions = [
        Question(item["question"], frozenset([str(number)]))
        for number, paragraph in enumerate(paragraphs)
        for item in paragraph["qas"]
    ]
    return [paragraph["context"] for paragraph in paragraphs], questions
