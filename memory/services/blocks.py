"""Memory blocks. Every change happens under the block's lock, so concurrent edits lose nothing."""

from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.contract.errors import Conflict, InvalidInput, NotFound
from memory.contract.inputs.blocks import BlockEdit, BlockHistory, BlockKey, BlockOwner, BlockSave, VersionCheck
from memory.db import connections, sql
from memory.models import Agent, Block, BlockVersion, User, versions
from memory.services import confinement, owners
from memory.services.common import deletion, paging, values
from memory.services.common.transactions import write
from memory.types import BlockRecord, BlockRevision, Page

IN_A_PROMPT = """
    SELECT {columns} FROM memory_block b
    WHERE agent_id = (SELECT agent_id FROM memory_agent WHERE external_id = %(agent)s AND developer_id = %(developer)s)
       OR user_id = (SELECT user_id FROM memory_user WHERE external_id = %(user)s AND developer_id = %(developer)s)
    ORDER BY scope, key
"""


def _owner_field(at: BlockOwner) -> str:
    return "agent" if at.scope == "agent" else "user"


def _rows(developer_id: UUID, at: BlockOwner) -> QuerySet[Block]:
    owner = _owner_field(at)
    rows = Block.objects.for_developer(developer_id).filter(
        scope=at.scope, **{f"{owner}__external_id": at.owner, f"{owner}__developer_id": developer_id}
    )
    return rows.filter(key=at.key) if isinstance(at, BlockKey) else rows


def _record(block: Block, at: BlockOwner) -> BlockRecord:
    return values.value(BlockRecord, block, owner=str(at.owner))


def load(developer_id: UUID, at: BlockKey) -> BlockRecord | None:
    return next(iter(listing(developer_id, at)), None)


def listing(developer_id: UUID, at: BlockOwner) -> list[BlockRecord]:
    return [_record(block, at) for block in _rows(developer_id, at).order_by("key")]


def for_prompt(
    developer_id: UUID, user: str | None, agent: str | None, as_of: datetime | None = None
) -> list[BlockRecord]:
    """The agent's and the user's blocks. Every context needs them, so this is one prepared statement."""
    names = {"developer": developer_id, "user": user, "agent": agent}
    found = sql.instances(Block, IN_A_PROMPT, "b", names, prepare=True) if user or agent else []
    then = versions.texts_at(BlockVersion, "block", [block.pk for block in found], as_of)
    for block in found:
        block.content = then.get(block.pk, block.content)
    return [values.value(BlockRecord, block, owner=str(agent if block.agent_id else user)) for block in found]


@write
def save(developer_id: UUID, at: BlockKey, change: BlockSave) -> BlockRecord:
    block = _locked(developer_id, at, change)
    confinement.require_editable(block)
    for name, value in change.given("version").items():
        if value is not None:
            setattr(block, name, value)
    confinement.require_editable(block)  # a user cannot make it read-only either
    return _saved(block, at)


@write
def edit(developer_id: UUID, at: BlockKey, change: BlockEdit) -> BlockRecord:
    block = _locked(developer_id, at, change)
    if block.read_only:
        raise Conflict(f"the block {at.key!r} is read-only")
    if change.action == "append":
        block.content = change.separator.join(filter(None, [block.content, change.content]))
    elif block._state.adding:
        raise NotFound(f"there is no block {at.key!r}")
    elif change.action == "remove":
        kept = (entry for entry in block.content.split(change.separator) if change.match not in entry)
        block.content = change.separator.join(kept)
    elif (count := block.content.count(change.match)) != 1:
        raise InvalidInput(f"must occur in the block exactly once, but occurs {count} times", field="match")
    else:
        block.content = block.content.replace(change.match, change.content)
    return _saved(block, at)


@write
def delete(developer_id: UUID, at: BlockKey) -> None:
    _require_own(at)
    for block in _rows(developer_id, at).select_for_update(of=["self"]):
        confinement.require_editable(block)
        deletion.delete(Block.objects.filter(pk=block.pk))


def history(developer_id: UUID, at: BlockHistory) -> Page[BlockRevision]:
    _require_own(at)
    block = _rows(developer_id, at).first()
    return paging.versions(block, at, partial(values.value, BlockRevision)) if block else Page()


def _require_own(at: BlockOwner) -> None:
    """A user may at most read the present text of an agent's block."""
    if at.scope == "agent":
        confinement.require_unbound()


def _locked(developer_id: UUID, at: BlockKey, expected: VersionCheck) -> Block:
    """Locks the block and checks its version. If there is none yet, it returns a new, unsaved one."""
    _require_own(at)
    field = _owner_field(at)
    owner_id = owners.ids_by_name({"user": User, "agent": Agent}[field], developer_id, [at.owner])[at.owner]
    identity: dict[str, Any] = {"scope": at.scope, "key": at.key, f"{field}_id": owner_id}
    sql.lock([sql.lock_key("block", *identity.values())])
    block = Block.objects.filter(**identity).select_for_update(no_key=True).first()
    current = block.version if block else 0
    if expected.version not in (None, current):
        raise Conflict(f"the block is at version {current}, not {expected.version}", field="version")
    return block or Block(developer_id=developer_id, **identity)


def _saved(block: Block, at: BlockKey) -> BlockRecord:
    block.save(using=connections.alias())
    block.refresh_from_db()
    return _record(block, at)
