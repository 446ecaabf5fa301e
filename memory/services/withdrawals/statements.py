"""Pins a statement, or corrects it. Either way a fact then stands in for it."""

from typing import Any
from uuid import UUID

from memory.contract import statement_ids
from memory.contract.inputs.base import named_owners, parse
from memory.contract.inputs.reading import Withdraw
from memory.contract.inputs.records import NewMemory
from memory.models import Entry, Memory, Source
from memory.services import memories
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.withdrawals import hiding


@write
def correct(developer_id: UUID, user: str, id: str, text: str) -> None:
    hiding.withdraw(developer_id, Withdraw.model_construct(user=user, ids=[id]))
    memories.remember(developer_id, [parse(NewMemory, {"content": text, **_owners(_message(id))})])


@write
def pin(developer_id: UUID, user: str, id: str) -> None:
    """The fact goes with the statement's message, as one that was extracted does."""
    hidden = hiding.withdraw(developer_id, Withdraw.model_construct(user=user, ids=[id], dry_run=True))
    entry = _message(id)
    text = " ".join(each.text for each in hidden if each.id == str(entry.pk))
    new = NewMemory(content=text, **_owners(entry), pinned=True, occurred_at=values.aware(entry.occurred_at), ttl=None)
    fact = Memory.objects.filter(developer_id=developer_id, public_id=memories.remember(developer_id, [new])[0].id)
    Source.objects.bulk_create(
        [Source(developer_id=developer_id, memory=fact.get(), entry=entry)], ignore_conflicts=True
    )
    fact.update(extracted=True, expires_at=entry.expires_at)


def _message(id: str) -> Any:
    return values.with_owner_names(Entry.objects.filter(pk=str(statement_ids.message_of(id)))).get()


def _owners(entry: Any) -> dict[str, Any]:
    return named_owners(user=entry.user_name, agent=entry.agent_name)
