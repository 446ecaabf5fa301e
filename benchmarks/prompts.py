"""Whether a long chat's prompts are valid, can be cached and stay cheap: `python -m benchmarks.prompts DATA`."""

import argparse
import json
from pathlib import Path
from statistics import mean, median

from rapidfuzz.distance import Prefix

from benchmarks.common import CACHED_MODEL, own_store, table, timed
from harness import rules

BUDGET = 8000
CALLS = 30


def replay(store, messages: list[dict]) -> list:
    """With a prompt before each of the assistant's messages."""
    store.forget(user="traveller")
    chat, before, accepted, shares = store.chat(user="traveller"), "", [], []
    for message in messages:
        if message["role"] == "assistant":
            accepted.append(rules.chat_completions({"messages": (prompt := chat.prompt(max_tokens=BUDGET))}) is None)
            sent = json.dumps(prompt)
            shares.append(Prefix.similarity(before, sent) / len(sent))
            before = sent
        chat.add(message)
    return [len(accepted), float(mean(accepted)), mean(shares)]


def costs(store, messages: list[dict]) -> list[list]:
    """In turns, so that both chats meet the same noise."""
    said = [each for each in messages if each["role"] != "tool" and not each.get("tool_calls")]
    chats = {size: store.chat(user=f"with-{size}") for size in (200, 20_000)}
    for size, chat in chats.items():
        store.forget(user=f"with-{size}")
        for start in range(0, size, 200):
            chat.add(said[n % len(said)] for n in range(start, start + 200))
        chat.prompt(max_tokens=BUDGET)
    times = {(size, call): [] for call in ("A new turn", "A later step") for size in chats}
    for message in [each for each in said if each["role"] == "user"][-CALLS:]:
        for size, chat in chats.items():
            chat.add([{"role": "assistant", "content": "Done."}, message])
            for call in ("A new turn", "A later step"):
                times[size, call].append(timed(chat.prompt, max_tokens=BUDGET)[0] * 1000)
    return [
        [call, small := median(times[200, call]), large := median(times[20_000, call]), large / small]
        for call in ("A new turn", "A later step")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tau_bench/")
    runs = json.loads((parser.parse_args().data / "tau_bench/gpt-4o-airline.json").read_text())
    messages = [message for run in runs for message in run["traj"] if message["role"] != "system"]
    with own_store("prompts", CACHED_MODEL) as (store, _):
        table(["Requests", "Accepted", "Share that repeats the one before"], [replay(store, messages)])
        table(["p50 ms", "200 messages", "20,000", "Ratio"], costs(store, messages))


if __name__ == "__main__":
    main()
