"""What a question, or the latest messages of a conversation, needs from memory."""

from dataclasses import replace
from threading import Lock
from uuid import UUID

import numpy as np
from cachetools import LRUCache, cached

from memory.classifiers.labels import TOPICS
from memory.contract.inputs.reading import ContextRequest, RecordQuery
from memory.models import SearchIndex
from memory.search import parameters, pipeline
from memory.search.context.choices import Need
from memory.search.index.indexes import live_index
from memory.services import records
from memory.text import markers, sentences, traits

EARLIER_CHARS = 400  # of each turn
LATEST_CHARS = 4000

Turns = list[tuple[str, str]]  # each with its role


def need_of(developer_id: UUID, request: ContextRequest) -> Need:
    index, query = live_index(developer_id), request.query
    if not isinstance(query, str):
        return _of_turns(index, request, [(message.role, message.content) for message in query])
    need = _of_turns(index, request, [("user", query)])
    if need.asks("follow_up") and (earlier := _stored_turns(developer_id, request, query)):
        return _of_turns(index, request, [*earlier, ("user", query)])
    # A question that was stored before it was asked would be its own best match. Any other text may be looked for.
    return need if sentences.is_question(query.strip()) else replace(need, at_hand=frozenset())


def digests(request: ContextRequest) -> frozenset[int]:
    """Of the messages that a prompt has."""
    assert not isinstance(request.query, str)
    return frozenset(_digest(each.role, each.content) for each in request.query)


# A prompt has the same turns again and again, and masking them is slow. The keys are hashes, so no text is held.
@cached(LRUCache(10_000), key=lambda role, text: (role, len(text), hash(text)), lock=Lock())
def _digest(role: str, text: str) -> int:
    """As its passages have it."""
    return traits.digest(markers.recallable(text, role))


def _latest(turns: Turns) -> Turns:
    """As far back as the user's turns count, the latest first. Of the assistant's, only those before the last."""
    found: Turns = []
    for role, text in reversed(turns):
        counts = role == "user" or (role == "assistant" and sum(role == "user" for role, _ in found) < 2)
        if counts and (text := markers.recallable(text, role).strip()):
            found.append((role, text))
            if sum(role == "user" for role, _ in found) > parameters.EARLIER_TURNS:
                break
    return found[next((n for n, (role, _) in enumerate(found) if role == "user"), len(found) - 1) :]


def _of_turns(index: SearchIndex | None, request: ContextRequest, turns: Turns) -> Need:
    at_hand = frozenset(_digest(role, text) for role, text in turns if text.strip())
    if not ((turns := _latest(turns)) and index):
        return Need(turns[0][1] if turns else "", at_hand=at_hand)
    latest, earlier = turns[0][1][:LATEST_CHARS], [(role, text[:EARLIER_CHARS]) for role, text in turns[1:]]
    asked = [latest, *(text for role, text in earlier if role == "user")]
    vectors, degraded = pipeline.embedded(index, asked, request.user)
    labels, *earlier_labels = pipeline.judged(index, asked, vectors)

    answers = bool(earlier) and sentences.is_question(earlier[0][1]) and not sentences.is_question(latest)
    follows = bool(earlier) and (
        labels["follow_up"] > parameters.LIKELY or (answers and labels["greeting"] > parameters.LIKELY)
    )
    weights = parameters.DECAY ** np.maximum(np.arange(len(asked)) - follows, 0)
    for weight, each in zip(weights[1:], earlier_labels, strict=True):
        labels |= {topic: max(labels[topic], weight * each[topic]) for topic in TOPICS}
        labels["general"] = min(labels["general"], 1 - weight * (1 - each["general"] - each["greeting"]))
    labels |= {"follow_up": 1, "greeting": 0, "general": 0} if follows else {}

    dialogue = None
    if vectors[0] is not None:
        dialogue = np.float32(
            sum(weight * each / np.linalg.norm(each) for weight, each in zip(weights, vectors, strict=True))
        )
    text = "\n".join([latest, *(text for _, text in earlier[:2])]) if follows else latest
    return Need(text, dialogue if follows else vectors[0], dialogue, labels, at_hand, degraded)


def _stored_turns(developer_id: UUID, request: ContextRequest, query: str) -> Turns:
    """A bare "and the other one?" takes its subject from the stored chat that it ends, or from the excluded one."""
    if not ((session := request.exclude_session or request.session) or request.user):
        return []
    reading = RecordQuery.model_construct(user=request.user, agent=request.agent, session=session, as_of=request.as_of)
    stored = records.readable(developer_id, "message", reading).filter(pending=False).order_by("-created_at", "-pk")
    turns = list(stored.values_list("session_id", "role", "content")[: parameters.EARLIER_TURNS + 1])
    has_the_query = bool(turns) and turns[0][2].strip() == query.strip()
    if not (has_the_query or request.exclude_session):
        return []
    return [(role, content) for id, role, content in turns[has_the_query:] if id == turns[0][0]][::-1]
