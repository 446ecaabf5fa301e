"""Erasing what is known of a user, an agent or a session."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memory.db import connections
from memory.errors import InvalidInput
from memory.inputs.base import Owners
from memory.inputs.reading import Forget
from memory.models import Block, Doc, Entry, File, Item, Job, Memory, Session, Task
from memory.models.scope import Scope
from memory.search import analysis, cache
from memory.services import erasure
from memory.services.transactions import write

RECORDS: tuple[Any, ...] = (Memory, Entry, Doc)
Plan = dict[str, QuerySet[Any]]  # what goes, by kind


@write
def forget(developer_id: UUID, request: Forget) -> dict[str, int]:
    if not (request.user or request.agent or request.session):
        raise InvalidInput("name the user, the agent or the session to forget", field="user")
    doomed = plan(Scope(developer_id, request.user, request.agent, request.session), request.filter)
    if request.dry_run:
        return count(doomed)
    return erase(doomed)


def plan(scope: Scope, filter: dict[str, Any] | None = None) -> Plan:
    records = {model.kind: model.objects.filter(scope.carrying()).matching(filter) for model in RECORDS}
    if filter:
        return records
    named = tuple(name for name in ("user", "agent", "session") if getattr(scope, name))
    owners = {
        ("user",): scope.users,
        ("agent",): scope.agents,
        ("session",): lambda: Session.objects.filter(pk=scope.session_id()),
        ("user", "session"): lambda: Session.objects.filter(pk=scope.session_id(), user__in=scope.users()),
    }
    if named in owners and (owner := owners[named]().first()):
        return plan_for(owner)
    doomed = records | {"job": Job.objects.filter(scope.carrying())}
    if named == ("user",):
        doomed["item"] = Item.objects.of(scope.developer_id).of_user(str(scope.user), None)
    if named == ("user", "agent"):
        doomed["file"] = File.objects.filter(scope.carrying())
    return doomed


def plan_for(owner: Any) -> Plan:
    """The owner and all that is theirs, children before their parents. The rest goes by foreign keys."""
    field = str(owner._meta.model_name)
    theirs: list[Any] = [model for model in (*RECORDS, Job, Block, File) if hasattr(model, field)]
    doomed: Plan = {model.kind: model.objects.filter(**{field: owner}) for model in theirs}
    if field == "user":
        doomed["item"] = Item.objects.of(owner.developer_id).of_user(owner.external_id, owner.pk)
        doomed["session"] = Session.objects.filter(user=owner)
    if field == "agent":
        doomed["task"] = Task.objects.filter(agent=owner)
    return doomed | {field: type(owner).objects.filter(pk=owner.pk)}


@write
def forget_memories(developer_id: UUID, owners: Owners) -> None:
    erase({"memory": Memory.objects.filter(Scope(developer_id, owners.user, owners.agent, owners.session).carrying())})


def count(doomed: Plan) -> dict[str, int]:
    return {kind: rows.count() for kind, rows in doomed.items()}


def erase(doomed: Plan) -> dict[str, int]:
    # Writes in flight finish first, and so are counted and deleted too.
    for owners in (doomed[kind] for kind in ("user", "agent", "session") if kind in doomed):
        list(owners.select_for_update(of=["self"]).values_list("pk"))
    transaction.on_commit(drop_caches, connections.alias())
    return dict(zip(doomed, erasure.delete_with_traces(*doomed.values()), strict=True))


def drop_caches() -> None:
    """They would never serve the text again, but they should not hold it either."""
    cache.clear()
    analysis.clear()
