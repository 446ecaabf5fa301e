"""A session's messages as a model takes them: exactly as they were given, oldest first."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.contract import principal
from memory.contract.errors import InvalidInput
from memory.contract.inputs import payloads
from memory.contract.inputs.messages import ChatListing, ChatName, ChatWindow, NewChatItems
from memory.models import Entry, Session
from memory.models.visibility import Visibility
from memory.services import confinement, messages, records
from memory.services.background import jobs
from memory.services.common import paging, values
from memory.services.common.transactions import write
from memory.text import tokens
from memory.types import ChatInfo, ChatItem, Json, MessageRecord, Page

BATCH = 200
TOKENS_A_MESSAGE = 4  # of its framing


def add(developer_id: UUID, request: NewChatItems) -> list[MessageRecord]:
    if request.classes and len(request.classes) != len(request.items):
        raise InvalidInput("must be as long as items", field="classes")
    if request.confirms:
        _confirm(developer_id, request)
    return messages.add_messages(developer_id, request.as_messages(), pending=request.pending)


@write
def _confirm(developer_id: UUID, request: NewChatItems) -> None:
    confirmed = list(_own(developer_id, request).filter(pk__in=request.confirms, pending=True).order_by("position"))
    Entry.objects.filter(pk__in=[entry.pk for entry in confirmed]).update(pending=False)
    jobs.enqueue(confirmed)


def latest(developer_id: UUID, window: ChatWindow) -> list[ChatItem]:
    found, room = list[ChatItem](), window.max_tokens
    for each in _newest_first(developer_id, window):
        if room is not None and (room := room - _size(each.item)) < 0:
            return _whole_exchanges(found[::-1], each)
        if len(found) == window.limit:
            return found[::-1] if room is None else _whole_exchanges(found[::-1], each)
        found.append(each)
    return found[::-1]


@write
def pop(developer_id: UUID, name: ChatName) -> ChatItem | None:
    """Removes and returns the last message. In a shared session, that is the user's own last message."""
    session = _locked_session(developer_id, name)
    if session is None or (entry := _own(developer_id, name).unexpired().order_by("-position").first()) is None:
        return None
    records.delete_all(developer_id, Entry.objects.filter(pk=entry.pk))
    values.note_shown(session)  # so that a retry's stored reply is not given once the session is forgotten
    return _item(entry)


@write
def clear(developer_id: UUID, name: ChatName) -> int:
    """Deletes the messages and the facts extracted from them. Facts that were saved on purpose stay."""
    _locked_session(developer_id, name)
    return len(records.delete_all(developer_id, _own(developer_id, name)))


def listing(developer_id: UUID, request: ChatListing) -> Page[ChatInfo]:
    return paging.page(sessions_of(Visibility(developer_id, request.user)), request, _info)


def sessions_of(person: Visibility) -> Any:
    """A person's own sessions, and those that they take part in."""
    users = person.users()
    theirs = Q(user__in=users) | Q(pk__in=users.values("participations__session_id"))
    return Session.objects.for_developer(person.developer_id).filter(theirs)


def _info(session: Session) -> ChatInfo:
    title = session.metadata.get("title")
    return values.value(ChatInfo, session, session=session.external_id, title=title and str(title))


def _visibility(developer_id: UUID, name: ChatName) -> Visibility:
    return Visibility(developer_id, name.user, session=name.session)


def _own(developer_id: UUID, name: ChatName) -> Any:
    return Entry.objects.filter(_visibility(developer_id, name).owned_by_all(), _shown())


def _shown() -> Q:
    """Hides instructions only from a user who calls us directly.

    A chat is a prompt, so the host's own code gets them, even through `for_user`.
    """
    return confinement.readable("message") if principal.current().credential else Q()


def _locked_session(developer_id: UUID, name: ChatName) -> Session | None:
    """Locks the chat's session in the same way as `add_messages` does."""
    return (
        Session.objects.filter(pk=_visibility(developer_id, name).session_id()).select_for_update(no_key=True).first()
    )


def _item(entry: Entry) -> ChatItem:
    item = payloads.without_instructions(entry.item()) if principal.current().credential else entry.item()
    return ChatItem(item, entry.payload_class if entry.payload else None)


def _newest_first(developer_id: UUID, window: ChatWindow) -> Iterator[ChatItem]:
    rows = Entry.objects.visible(_visibility(developer_id, window)).unexpired().filter(_shown()).order_by("-position")
    size = BATCH if window.limit is None else min(window.limit + 1, BATCH)
    batch = list(rows[:size])
    while batch:
        yield from map(_item, batch)
        batch = list(rows.filter(position__lt=batch[-1].position)[:size]) if len(batch) == size else []


def _size(item: Json) -> int:
    texts: list[str] = []
    payloads.mapped(item, lambda text: texts.append(str(text)) or text)  # type: ignore[func-returns-value]
    return TOKENS_A_MESSAGE + sum(map(tokens.count, texts))


def _whole_exchanges(window: list[ChatItem], before: ChatItem) -> list[ChatItem]:
    """The longest tail of the window in which each tool result has its call, and each call its reasoning."""
    readings = [payloads.read(each.item) for each in (before, *window)]
    start, unanswered = len(window), set[str]()
    for at in reversed(range(len(window))):
        earlier, reading = readings[at], readings[at + 1]
        unanswered = (unanswered | reading.answers) - reading.calls
        if not (unanswered or earlier.is_reasoning):
            start = at
    return window[start:]
