"""Erasing what is known of a user, an agent or a session."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memory.db import connections
from memory.errors import InvalidInput
from memory.inputs.reading import Forget
from memory.models import Doc, Entry, Memory, Session
from memory.models.owners import Owner
from memory.models.scope import Scope
from memory.search import analysis, cache
from memory.services import erasure
from memory.services.transactions import write

Plan = dict[str, QuerySet[Any]]  # what goes, by kind


@write
def forget(developer_id: UUID, request: Forget) -> dict[str, int]:
    if not (request.user or request.agent or request.session):
        raise InvalidInput("name the user, the agent or the session to forget", field="user")
    doomed = plan(Scope(developer_id, request.user, request.agent, request.session), request.filter)
    if request.dry_run:
        return {kind: rows.count() for kind, rows in doomed.items()}
    return erase(doomed)


def plan(scope: Scope, filter: dict[str, Any] | None = None) -> Plan:
    named = [name for name in ("user", "agent", "session") if getattr(scope, name)]
    if not filter:
        owners = {
            ("user",): scope.users,
            ("agent",): scope.agents,
            ("session",): lambda: Session.objects.filter(pk=scope.session_id()),
            ("user", "session"): lambda: Session.objects.filter(pk=scope.session_id(), user__in=scope.users()),
        }
        if (find := owners.get(tuple(named))) and (owner := find().first()):
            return plan_for(owner)
    return {model.kind: model.objects.filter(scope.carrying()).matching(filter) for model in (Memory, Entry, Doc)}


def plan_for(owner: Owner) -> Plan:
    """The owner and all that is theirs, children before their parents."""
    field = str(owner._meta.model_name)
    doomed = {model.kind: model.objects.filter(**{field: owner}) for model in (Memory, Entry, Doc)}
    if field == "user":
        doomed["session"] = Session.objects.filter(user=owner)
    return doomed | {field: type(owner).objects.filter(pk=owner.pk)}


def erase(doomed: Plan) -> dict[str, int]:
    # Writes in flight finish first, and so are counted and deleted too.
    for owners in (doomed[kind] for kind in ("user", "agent", "session") if kind in doomed):
        list(owners.select_for_update(of=["self"]).values_list("pk"))
    transaction.on_commit(drop_caches, connections.alias())
    return {kind: erasure.delete(rows) for kind, rows in doomed.items()}


def drop_caches() -> None:
    """They would never serve the text again, but they should not hold it either."""
    cache.clear()
    analysis.clear()
