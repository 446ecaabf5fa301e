"""What a context leaves out, and whether it has the latest word. The queries and the changes are model-written."""

import random
from datetime import timedelta
from statistics import mean

from harness import chats, datasets
from harness.datasets import Conversation, Question

CHANGES_A_USER = 20


def halves(cases: list) -> dict[str, list]:
    return {"tuned on": cases[: len(cases) // 2], "held out": cases[len(cases) // 2 :]}


def share_left_empty(store, queries: list[str], conversations: list[Conversation]) -> float:
    """The share of contexts that have no more than the profile's core."""
    cores = {each.name: {hit.id for hit in store.context("Hello", user=each.name).items} for each in conversations}
    built = ((core, store.context(query, user=name)) for name, core in cores.items() for query in queries)
    return mean("<conversations>" not in each.text and {hit.id for hit in each.items} <= core for core, each in built)


def with_changes(cases: list[dict], background: Conversation) -> list[Conversation]:
    """Each old statement falls in the first half of the background's history, and its change in the second."""
    times = sorted(turns[0]["occurred_at"] for turns in background.sessions.values())
    chance, conversations = random.Random(0), []
    for start in range(0, len(cases), CHANGES_A_USER):
        sessions, questions = dict(background.sessions), []
        for n, case in enumerate(cases[start : start + CHANGES_A_USER]):
            for age, among in zip(("old", "new"), halves(times).values(), strict=True):
                said = [("user", case[age]), ("assistant", case[f"{age}_reply"])]
                when = chance.choice(among) + timedelta(hours=1)
                sessions[f"{age}{n}"] = datasets.messages(f"{age}{n}", said, when, seconds=30)
            questions.append(Question(case["question"], frozenset([f"new{n}:0"]), case["explicit"]))
        conversations.append(Conversation(f"changes-{start}-{background.name}", sessions, questions))
    return conversations


def latest_word(store, conversations: list[Conversation]) -> list:
    """The share of all changes, of the explicit and of the implied that a context has, and its tokens."""
    built = [(question, store.context(question.text, **asked)) for question, asked in chats.questions(conversations)]
    shares = (
        mean(chats.share(question, each.items) for question, each in built if question.category in explicit)
        for explicit in ([True, False], [True], [False])
    )
    return [*map(float, shares), f"{mean(each.tokens for _, each in built):,.0f}"]
