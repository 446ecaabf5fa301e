"""Readers for the public evaluation sets. docs/benchmarks.md says where to get them."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

LOCOMO_TUNING = {"26", "30", "41", "42", "43"}
XQUAD_LANGUAGES = {"en": "english", "de": "german", "ru": "russian", "ar": "arabic", "zh": None, "th": None}


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: int = 0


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
