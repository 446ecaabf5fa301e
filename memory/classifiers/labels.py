"""The labels, and the labelled examples: the package's own, and those in the host's `EXAMPLES_DIR`."""

import hashlib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from django.core.exceptions import ImproperlyConfigured

from memory.contract.conf import settings, suggest
from memory.text import analysis
from memory.types import Topic

TOPICS = get_args(Topic)
LASTING = ("fact", "limit", "instruction", "event", "plan", "change")
USERS_TURNS = ("plain", "small_talk", "opens", "announces", "quotes", "fiction", "closes", "disputes")
INTENTS = (
    *("general", "greeting", "follow_up", "recall", "assistant_said"),
    *("total", "when", "present", "recap", "profile", "agenda"),
)
# For each classifier, its groups of labels. The probabilities of a group add up to 1, unless it has a single label.
LABELS: dict[str, list[tuple[str, ...]]] = {
    "sentences": [(*LASTING, "framing", "none"), TOPICS, ("leans",)],
    "forgetting": [("forget", "other"), ("unnamed",)],
    "turns": [USERS_TURNS, ("reply", "narration", "feedback", "boilerplate")],
    "requests": [(label,) for label in (*TOPICS, *INTENTS)],
}
COMMON = 10  # sentences


class Example(NamedTuple):
    labels: list[str]
    text: str


def read(name: str) -> list[Example]:
    """A classifier's own examples, and those that it can borrow."""
    found = own(name)
    if name == "turns":  # with no frame before it, a sentence about oneself is a plain turn
        found += [Example(["plain"], each.text) for each in own("sentences")[::3] if each.labels[0] in LASTING]
    if name == "forgetting":
        found += [Example(["other"], each.text) for each in own("sentences") + own("requests")]
    return found


def own(name: str) -> list[Example]:
    known, found = {label for group in LABELS[name] for label in group}, []
    for path in _files(name, settings().EXAMPLES_DIR):
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            labels, _, text = line.partition("\t")
            if line.strip() and not (labels.strip() and text.strip()):
                raise ImproperlyConfigured(f"{path}, line {number}: write the labels, a tab and the text")
            for label in set(labels.split()) - known:
                raise ImproperlyConfigured(f"{path}, line {number}: {label!r} is no label{suggest(label, known)}")
            found += [Example(labels.split(), text.replace("\\n", "\n"))] if text.strip() else []
    return found


@cache
def words_that_ask_to_forget() -> frozenset[str]:
    """Those of the requests that name no subject, and those that very many requests have outside their subject."""
    counts = Counter[str]()
    for example in (each for each in own("forgetting") if "forget" in each.labels):
        words = analysis.words(analysis.plain(example.text).replace("'", ""))
        asking = (word for n, word in enumerate(words) if "my" not in words[max(n - 2, 0) : n + 1])
        counts.update(dict.fromkeys(asking, COMMON // 2 if "unnamed" in example.labels else 1))
    return frozenset(word for word, count in counts.items() if count >= COMMON)


def digest() -> str:
    return _digest(settings().EXAMPLES_DIR)


@cache
def _digest(hosts: Path | None) -> str:
    lines = (line for name in LABELS for path in _files(name, hosts) for line in path.read_bytes().splitlines())
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def _files(name: str, hosts: Path | None) -> list[Path]:
    folders = filter(None, [Path(__file__).with_name("examples"), hosts])
    return [path for folder in folders for path in sorted(folder.glob(f"{name}/*.tsv"))]
