"""Appending messages to a session."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.timezone import get_current_timezone

from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import default_session
from memory.contract.inputs.messages import NewMessage, NewMessages
from memory.models import Entry
from memory.services import confinement, expiry, owners
from memory.services.background import jobs
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.indexing import passages, replies
from memory.types import MessageRecord


@write
def add_messages(
    developer_id: UUID, batch: NewMessages, *, extract: bool = True, pending: bool = False, is_live: bool = False
) -> list[MessageRecord]:
    """`is_live` says that someone is chatting, and waits for the call."""
    if not (batch.user or batch.session):
        raise InvalidInput("messages need a user or a session", field="user")
    if not batch.messages:
        return []
    names = (batch.user, batch.agent, batch.session or default_session(batch.agent))
    # The session's lock keeps a batch together, and has external ids checked one writer at a time.
    ids, follows_a_withdrawal = owners.resolve_for_appending(developer_id, names)
    known = _known(ids, [message.external_id for message in batch.messages if message.external_id])
    entries, new = [], []
    for message in batch.messages:
        entry = known.get(message.external_id)
        if entry is None:
            entry = Entry(
                developer_id=developer_id, **ids._asdict(), **_fields(message, batch), indexed=True, pending=pending
            )
            new.append(values.set_owner_names(entry, names))
            if message.external_id:
                known[message.external_id] = entry
        entries.append(entry)
    confinement.require_own_roles(entries)
    Entry.objects.insert(new)
    # The reply to a request to forget may repeat the very thing, which must be hidden at once.
    if is_live and batch.wait and not (pending or follows_a_withdrawal) and replies.may_wait(new):
        passages.index_new(developer_id, new, finish=replies.hand_over)
    else:
        passages.index_new(developer_id, new, batch.wait)
    if extract and not pending:
        jobs.enqueue(new)
    return [values.record(entry) for entry in entries]


def _known(ids: owners.OwnerIds, external_ids: list[str]) -> dict[str | None, Entry]:
    if not external_ids:
        return {}
    existing = Entry.objects.filter(session=ids.session_id, external_id__in=external_ids)
    expiry.make_way(existing, external_id=None)
    known = {entry.external_id: entry for entry in values.with_owner_names(existing)}
    if any(entry.user_id != ids.user_id for entry in known.values()):
        raise Conflict("another participant's message has that id", field="external_id")
    return known


def _fields(message: NewMessage, batch: NewMessages) -> dict[str, Any]:
    given = {name: value for name, value in vars(message).items() if value is not None}
    inherits = "ttl" in batch.model_fields_set and "ttl" not in message.model_fields_set
    given["utc_offset"] = (message.occurred_at or datetime.now(get_current_timezone())).utcoffset() or None
    return given | message.event_time() | {"ttl": batch.ttl if inherits else message.lifetime("message")}
