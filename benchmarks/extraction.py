"""How well a chat model distils facts from model-written exchanges. Read what it prints: key words miss things."""

import argparse
import json
import time
from collections import Counter
from typing import Any

from django.conf import settings
from django.test import override_settings

from benchmarks.common import CACHED_MODEL, own_store, table
from harness.datasets import MADE_UP

EXCHANGES = MADE_UP / "extraction.json"


def states(text: str, key_words: list[str]) -> bool:
    return all(any(form in text.lower() for form in word.split("|")) for word in key_words)


def score(store: Any, user: str, exchange: dict[str, Any]) -> Counter[str]:
    from memory.services.background import upkeep  # needs Django to be set up

    known = exchange.get("known") and store.remember(exchange["known"], user=user, occurred_at="2025-01-01")
    turns = {"assistant": exchange.get("asked"), "user": exchange["said"]}
    store.add_messages(
        [{"role": role, "content": text, "occurred_at": "2025-06-11T12:00Z"} for role, text in turns.items() if text],
        user=user,
    )
    done = upkeep.extract()
    current = {memory.id: memory.content for memory in store.list(user=user)}
    ended = bool(known) and current.pop(known.id, None) is None
    store.forget(user=user)

    stored, true = list(current.values()), exchange["facts"] + exchange.get("optional", [])
    invented = [text for text in stored if not any(states(text, fact) for fact in true)]
    missed = [fact for fact in exchange["facts"] if not any(states(text, fact) for text in stored)]
    print(f"{exchange['kind']}: {exchange['said']}{'' if done else ' (the job failed)'}")
    notes = [f"{'INVENTED' if text in invented else 'stored'}: {text}" for text in stored]
    notes += [f"MISSED: {' '.join(fact)}" for fact in missed]
    notes += [f"{'ended' if ended else 'kept'}: {known.content}"] if known else []
    print("".join(f"    {note}\n" for note in notes), end="", flush=True)
    counts = Counter(
        facts=len(exchange["facts"]),
        found=len(exchange["facts"]) - len(missed),
        stored=len(stored),
        invented=len(invented),
    )
    if known:
        counts.update({"corrections": 1, "caught": ended} if exchange["corrects"] else {"near": 1, "wrong": ended})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1")
    parser.add_argument("model")
    parser.add_argument("--set", choices=["tuning", "held_out"], default="tuning")
    arguments = parser.parse_args()
    sets = json.loads(EXCHANGES.read_text(encoding="utf-8"))
    exchanges = sets[arguments.set]
    with (
        own_store("extraction", CACHED_MODEL) as (store, _),
        override_settings(MEMORY={**settings.MEMORY, "LLM_MODEL": arguments.model, "LLM_BASE_URL": arguments.url}),
    ):
        # An interrupted run, of either set, leaves a job that would hold up the others.
        for n in range(max(len(sets["tuning"]), len(sets["held_out"]))):
            store.forget(user=f"user{n}")
        started = time.perf_counter()
        total = sum((score(store, f"user{n}", each) for n, each in enumerate(exchanges)), Counter[str]())
    print(f"\n{len(exchanges)} exchanges in {time.perf_counter() - started:.0f} s\n")
    measures = {
        "Facts found": ("found", "facts"),
        "Invented, of the facts stored": ("invented", "stored"),
        "Wrongly superseded, of the near facts": ("wrong", "near"),
        "Corrections caught": ("caught", "corrections"),
    }
    table(
        ["Measure", "Count", "Share"],
        ([name, f"{total[n]} of {total[of]}", total[n] / max(total[of], 1)] for name, (n, of) in measures.items()),
    )


if __name__ == "__main__":
    main()
