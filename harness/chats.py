"""Recall in chats: of a search, and of a context."""

from collections.abc import Iterator
from statistics import mean

from tqdm import tqdm

from harness.datasets import Conversation, Question


def load(store, conversations: list[Conversation]) -> None:
    """What an earlier run left is kept if it is whole."""
    for conversation in tqdm(conversations, "Storing", leave=False):
        stored = store.forget(user=conversation.name, dry_run=True)
        if stored["message"] != sum(map(len, conversation.sessions.values())) or stored["memory"]:
            store.forget(user=conversation.name)
            for session, turns in conversation.sessions.items():
                store.add_messages(turns, user=conversation.name, session=session)


def questions(conversations: list[Conversation]) -> Iterator[tuple[Question, dict]]:
    """Each with the arguments that it is asked with."""
    for conversation in conversations:
        for question in conversation.questions:
            yield question, {"user": conversation.name, "as_of": question.as_of}


def share(question: Question, hits) -> float:
    return len(question.evidence & {hit.external_id for hit in hits}) / len(question.evidence)


def recall(store, conversations: list[Conversation], **options) -> list[float]:
    """At 5 and at 10."""
    found = [
        (question, store.search(question.text, **asked, **options)) for question, asked in questions(conversations)
    ]
    return [mean(share(question, hits[:k]) for question, hits in found) for k in (5, 10)]


def context(store, conversations: list[Conversation], **options) -> list:
    """The share of the evidence that it holds, and its tokens."""
    built = [
        (question, store.context(question.text, **asked, **options)) for question, asked in questions(conversations)
    ]
    tokens = mean(each.tokens for _, each in built)
    return [mean(share(question, each.items) for question, each in built), f"{tokens:,.0f}"]
