"""What to search for, given a question or the latest messages of a conversation."""

from dataclasses import dataclass
from uuid import UUID

from memory.contract.inputs.reading import ContextRequest, QueryMessage, RecordQuery
from memory.services import records
from memory.text import analysis, cues, dates, markers, traits

EARLIER_TURNS = 4
EARLIER_CHARS = 400  # of each
LATEST_CHARS = 4000


@dataclass(frozen=True)
class Queries:
    texts: list[str]  # the first decides which facts lead
    at_hand: frozenset[int]  # the digests of the messages that the prompt has already
    is_follow_up: bool = False


def of(developer_id: UUID, request: ContextRequest) -> Queries:
    messages = request.query
    if isinstance(messages, str):
        messages = _with_stored_turns(developer_id, request, messages)
    turns = [(message.role, markers.recallable(message.content, message.role).strip()) for message in messages]
    at_hand = frozenset(traits.digest(text) for _, text in turns if text)
    turns = [(role, text) for role, text in turns if text and role in ("user", "assistant")]
    while len(turns) > 1 and turns[-1][0] != "user":
        turns.pop()
    if not turns:
        return Queries([""], at_hand)
    latest, earlier = turns[-1][1][:LATEST_CHARS], [text for _, text in turns[-1 - EARLIER_TURNS : -1]]
    if isinstance(request.query, str) and not earlier:
        # A question that was stored before it was asked would be its own best match.
        return Queries([markers.recallable(request.query)], at_hand if cues.is_question(latest) else frozenset())
    if not earlier or not _is_follow_up(latest, earlier[-1]):
        return Queries([latest], at_hand)
    # The latest first, since the model reads only the start.
    together = "\n".join([latest, *(text[:EARLIER_CHARS] for text in reversed(earlier))])
    return Queries([latest, together] if _subject(latest) else [together], at_hand, is_follow_up=True)


def is_recap(text: str) -> bool:
    """Whether it asks what was said before, and about nothing in particular."""
    rest, asks = cues.ASKS_FOR_A_RECAP.subn(" ", cues.plain(text))
    return bool(asks) and not _subject(rest) and not dates.RELATIVE.search(rest)


def _subject(text: str) -> list[str]:
    folded = cues.plain(text)
    words = [word for word in analysis.words(folded) if word not in cues.SMALL_TALK and word not in cues.FRAMING]
    stems = analysis.stems(words, "english")
    return [word for word in words if stems[word]] + analysis.UNSPACED.findall(folded)


def _is_follow_up(text: str, before: str) -> bool:
    folded = cues.plain(text)
    if cues.is_small_talk(folded):
        return cues.is_question(before) or bool(cues.is_question(text) and cues.REFERS_BACK.search(folded))
    return bool(cues.REFERS_BACK.search(folded)) or (len(_subject(text)) <= 2 and not cues.FIRST_PERSON.search(folded))


def _with_stored_turns(developer_id: UUID, request: ContextRequest, query: str) -> list[QueryMessage]:
    """A bare "and the other one?" takes its subject from the stored chat that it ends, or from the excluded one."""
    asked = [QueryMessage.model_construct(role="user", content=query)]
    folded = cues.plain(query)
    if (
        not cues.REFERS_BACK.search(folded)
        or cues.is_small_talk(folded)
        or (_subject(query) and not request.exclude_session)
    ):
        return asked
    if not ((session := request.exclude_session or request.session) or request.user):
        return asked
    reading = RecordQuery.model_construct(user=request.user, agent=request.agent, session=session, as_of=request.as_of)
    stored = records.readable(developer_id, "message", reading).filter(pending=False).order_by("-created_at", "-pk")
    turns = list(stored.values_list("session_id", "role", "content")[: EARLIER_TURNS + 1])
    has_the_query = bool(turns) and turns[0][2].strip() == query.strip()
    if not (has_the_query or request.exclude_session):
        return asked
    earlier = [(role, content) for id, role, content in turns[has_the_query:] if id == turns[0][0]]
    return [QueryMessage.model_construct(role=role, content=content) for role, content in reversed(earlier)] + asked
