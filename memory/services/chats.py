"""A session's messages as a model takes them: exactly as they were given, oldest first."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from math import inf
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.db.models.expressions import RawSQL

from memory.contract import principal
from memory.contract.errors import InvalidInput
from memory.contract.inputs import edits, payloads
from memory.contract.inputs.messages import ChatListing, ChatName, ChatWindow, NewChatItems, NewMessage, NewMessages
from memory.db import templates
from memory.db.templates import slot
from memory.models import Entry, Session, Source
from memory.models.base import about_to_edit
from memory.models.visibility import Visibility
from memory.services import confinement, history, messages, records
from memory.services.background import jobs
from memory.services.common import paging, values
from memory.services.common.transactions import write
from memory.services.history import Turn
from memory.text import hooks
from memory.types import ChatInfo, ChatItem, MessageRecord, Page

BATCH = 100
LAST_POSITION = 2**31 - 1
OPENING = 5  # messages, among which a chat's system prompt is looked for


def add(developer_id: UUID, request: NewChatItems) -> list[MessageRecord]:
    if request.classes and len(request.classes) != len(request.items):
        raise InvalidInput("must be as long as items", field="classes")
    if request.confirms:
        _confirm(developer_id, request)
    if request.branch is not None or request.replaces_history:
        return _add_in_place_of_others(developer_id, request)
    return messages.add_messages(developer_id, request.as_messages(), pending=request.pending, is_live=True)


@write
def _add_in_place_of_others(developer_id: UUID, request: NewChatItems) -> list[MessageRecord]:
    batch = request.as_messages()
    if request.branch is not None and _locked_session(developer_id, request):
        _follow_branch(_own(developer_id, request), request.branch, batch)
    added = messages.add_messages(developer_id, batch, pending=request.pending or request.replaces_history)
    if request.replaces_history and added:
        Entry.objects.filter(pk=added[0].id).update(starts_history=True)
    return added


def _follow_branch(own: Any, branch: list[str], batch: NewMessages) -> None:
    """Another branch stays in the history, as pending. It is recalled again if the conversation returns to it."""
    new = {message.external_id: message for message in batch.messages if message.external_id}
    known = list(own.filter(external_id__in=[*branch, *new]))
    edited = [each.pk for each in known if each.external_id in new and _differs(each, new[each.external_id])]
    kept = [each for each in known if each.pk not in edited]
    if branch and not (kept or edited):  # such as after a summary
        return
    last = max((each.position for each in kept), default=-1)
    abandoned = own.filter(Q(position__gt=last) | Q(pk__in=edited), external_id__isnull=False, pending=False)
    if ids := list(abandoned.values_list("pk", flat=True)):
        about_to_edit.send(Entry, rows=Entry.objects.filter(pk__in=ids))
        Source.objects.filter(entry__in=ids).delete()  # which takes the facts drawn from them alone
        Entry.objects.filter(pk__in=ids).update(pending=True)
    Entry.objects.filter(pk__in=edited).update(external_id=None)
    Entry.objects.filter(pk__in=[each.pk for each in kept if each.pending]).update(pending=False)


def _differs(entry: Entry, message: NewMessage) -> bool:
    return entry.content != hooks.screened(message.content)


@write
def _confirm(developer_id: UUID, request: NewChatItems) -> None:
    confirmed = list(_own(developer_id, request).filter(pk__in=request.confirms, pending=True).order_by("position"))
    Entry.objects.filter(pk__in=[entry.pk for entry in confirmed]).update(pending=False)
    jobs.enqueue(confirmed)


def latest(developer_id: UUID, window: ChatWindow) -> list[ChatItem]:
    """With no budget, and no tools among them, they are exactly as they were given."""
    if window.max_tokens is None:
        found = list(islice(newest_first(developer_id, window, window.limit), window.limit))[::-1]
        if window.exact or window.limit is None or not any(t.reading.calls or t.reading.answers for t in found):
            return as_items(found)
    budget, limit = window.max_tokens or inf, window.limit or inf
    turns = history.enough(newest_first(developer_id, window, window.limit), budget, limit)
    turns = history.repaired(turns, may_end_in_calls=True)
    turns = turns if window.limit is None else history.limited(turns, window.limit) * bool(window.limit)
    if window.max_tokens and turns:
        room = window.max_tokens - history.size(instructions(developer_id, window, turns))
        cuts: history.Cuts = {}
        turns = history.shortened(history.fitted(turns, room, room, cuts, results_first=False), cuts)
    return as_items(instructions(developer_id, window, turns) + turns)


def instructions(developer_id: UUID, name: ChatName, turns: list[Turn]) -> list[Turn]:
    """The system prompt that the chat opens with, if it comes before these turns."""
    if not (turns and turns[0].entry and turns[0].entry.position):
        return []
    found = []
    for entry in _before(developer_id, name, turns[0].entry.position, "position", OPENING):
        turn = _turn(entry)
        found += turn.as_(edits.only_instructions(turn.item))
        if entry.role not in payloads.INSTRUCTING:
            break
    return found


def as_items(turns: list[Turn]) -> list[ChatItem]:
    return [ChatItem(turn.item, turn.python_class) for turn in turns]


@write
def pop(developer_id: UUID, name: ChatName) -> ChatItem | None:
    """Removes and returns the last message. In a shared session, that is the user's own last message."""
    session = _locked_session(developer_id, name)
    if session is None or (entry := _own(developer_id, name).unexpired().order_by("-position").first()) is None:
        return None
    records.delete_all(developer_id, Entry.objects.filter(pk=entry.pk))
    values.note_shown(session)  # so that a retry's stored reply is not given once the session is forgotten
    return as_items([_turn(entry)])[0]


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


def _turn(entry: Entry, follows_a_gap: bool = False) -> Turn:
    item = payloads.without_instructions(entry.item()) if principal.current().credential else entry.item()
    return Turn(item, entry.pk.hex, entry.payload_class if entry.payload else None, entry, follows_a_gap)


def _before(developer_id: UUID, name: ChatName, position: int, order: str, most: int) -> list[Entry]:
    visibility, names = _visibility(developer_id, name).in_slots()
    return templates.instances(_history, (visibility, _shown(), order, most), names | {slot("before"): position})


def _history(visibility: Visibility, shown: Q, order: str, most: int) -> Any:
    earlier = Q(position__lt=RawSQL("%s", [slot("before")]))
    return Entry.objects.visible(visibility).unexpired().filter(shown, earlier).order_by(order)[:most]


def newest_first(developer_id: UUID, name: ChatName, expected: int | None = None) -> Iterator[Turn]:
    def entries() -> Iterator[Entry]:
        size = min((expected or BATCH) // 10 * 10 + 10, BATCH)  # in steps, since each size is a template
        batch = _before(developer_id, name, LAST_POSITION, "-position", size)
        while batch:
            yield from batch
            batch = _before(developer_id, name, batch[-1].position, "-position", size) if len(batch) == size else []

    for entry, before in pairwise(chain(entries(), [None])):
        assert entry
        yield _turn(entry, before is not None and before.position < entry.position - 1)
        if entry.starts_history:
            return
