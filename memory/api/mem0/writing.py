"""mem0's writes, as calls of the store."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from memory.api.mem0 import inputs, reading
from memory.client.store import MemoryStore
from memory.contract.errors import InvalidInput, NotFound
from memory.contract.inputs.base import Owners, default_session, named_owners, parse
from memory.contract.inputs.reading import QueryMessage
from memory.db.fields import uuid7
from memory.models import Entry, Memory, Session
from memory.models.visibility import Visibility
from memory.services import confinement, forget
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.withdrawals import hiding
from memory.services.withdrawals.finding import Said
from memory.text import sentences
from memory.types import Json


def add(developer_id: UUID, store: MemoryStore, request: inputs.Add) -> list[Json]:
    """The memories that these messages hold."""
    owners = confinement.parse(Owners, request.owners)
    if not (owners.user or owners.session or (owners.agent and not request.infer)):
        raise InvalidInput(
            "messages need a user_id or a run_id; with infer=False, an agent_id will do", field="user_id"
        )
    if owners.session and not owners.user:
        Session.objects.get_or_create(developer_id=developer_id, external_id=owners.session, user=None)
    fields = request.times | {"metadata": request.metadata | ({inputs.APP: request.app_id} if request.app_id else {})}
    turns = [(given, parse(QueryMessage, given)) for given in request.messages]
    turns = [(given, said) for given, said in turns if said.role in ("user", "assistant") and said.content.strip()]
    facts = []
    if not request.infer:  # what the assistant said is no fact about the user
        texts = (said.content for _, said in turns if said.role == "user" or not owners.user)
        facts = store.remember_many({"content": text, **request.owners, **fields} for text in texts)
        turns = [(given, said) for given, said in turns if said.role != "user" and owners.user]
    new = turns[_stored_already(developer_id, owners, [said for _, said in turns]) :]
    messages = store.add_messages([given | fields for given, _ in new], **request.owners) if new else []
    rows = reading.with_ids(developer_id, [fact.id for fact in facts])
    rows += (
        reading.current(developer_id).filter(entry__in=[each.id for each in messages]).order_by("position", "-chunk")
    )
    return [
        {"id": reading.id_of(row), "memory": row.words, "data": {"memory": row.words}, "event": "ADD"} for row in rows
    ]


def _stored_already(developer_id: UUID, owners: Owners, turns: list[QueryMessage]) -> int:
    """Many programs send the whole conversation each time. This is how many of its first turns end the stored one."""
    if not turns:
        return 0
    chat = Visibility(developer_id, owners.user, session=owners.session or default_session(owners.agent))
    stored = Entry.objects.filter(chat.owned_by_all()).unexpired().order_by("-position")[: len(turns)]
    last = [(entry.role, entry.content) for entry in stored][::-1]
    given = [(each.role, each.content) for each in turns]
    # One turn alone may be said again on purpose.
    return next((count for count in range(len(last), 0, -1) if len(given) > 1 and last[-count:] == given[:count]), 0)


@write
def update(developer_id: UUID, store: MemoryStore, changes: Iterable[tuple[str, inputs.Update]]) -> None:
    for id, change in changes:
        row = reading.one(developer_id, id)
        if row.kind == "statement":  # a fact takes its place and its id
            _withdraw(store, row)
            fact = {"content": row.words, "metadata": row.given, "category": row.category, "id": id}
            owners = named_owners(user=row.user_name, agent=row.agent_name, session=row.session_name)
            ttl = row.expires_at and values.aware(row.expires_at) - datetime.now(UTC)
            store.remember(**fact, **owners, occurred_at=values.aware(row.occurred_at), ttl=ttl)
        fields: Any = change.times | ({"content": change.text} if change.text else {})
        if change.metadata is not None:
            fields["metadata"] = change.metadata | ({inputs.APP: row.app} if row.app else {})
        if "expiration_date" in change.model_fields_set:
            fields.setdefault("ttl", None)
        store.update(id, **fields)


@write
def delete(developer_id: UUID, store: MemoryStore, ids: Iterable[str]) -> None:
    for row in [reading.one(developer_id, id) for id in dict.fromkeys(ids)]:
        with suppress(NotFound):  # it went with an earlier one
            if row.kind == "statement":
                _withdraw(store, row)
            else:
                store.delete(row.public_id)


def _withdraw(store: MemoryStore, row: Any) -> None:
    if row.user_name:
        store.withdraw(reading.id_of(row), user=row.user_name)
    else:
        hiding.hide(row.developer_id, uuid7(), [Said(row.entry, each.text) for each in sentences.split(row.text)])


@write
def delete_all(developer_id: UUID, request: inputs.DeleteAll) -> None:
    """The facts and the messages. The owners stay, with their keys, docs and blocks."""
    if not request.owners:
        raise InvalidInput("name the user_id, the agent_id or the run_id whose memories are to go", field="user_id")
    owners = confinement.parse(Owners, request.owners)
    require_whole_run(developer_id, owners)
    whose = Visibility(developer_id, owners.user, owners.agent, owners.session).owned_by_all()
    having = (request.metadata or {}) | ({inputs.APP: request.app_id} if request.app_id else {})
    plan: forget.Plan = {
        model.kind: model.objects.filter(whose, metadata__contains=having) for model in (Memory, Entry)
    }
    if not (owners.user or owners.session):
        forget.require_no_peoples(plan)
    forget.erase(plan)
    forget.note_forgotten(developer_id, owners.user, owners.agent, owners.session, is_whole=False)


def require_whole_run(developer_id: UUID, owners: Owners) -> None:
    """A run's name is unique only within its user, so by itself it reaches no user's."""
    theirs = Session.objects.for_developer(developer_id).filter(external_id=owners.session, user__isnull=False)
    if owners.session and not owners.user and theirs.exists():
        raise InvalidInput("users have runs of that name; pass user_id too, to delete_all", field="run_id")
