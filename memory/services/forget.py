"""Erasing what is known of a user, an agent or a session."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from memory import signals
from memory.contract.errors import InvalidInput, NotFound
from memory.contract.inputs.base import Owners
from memory.contract.inputs.reading import Forget, ForgetDeveloper
from memory.db import changes, connections, hnsw, sql
from memory.db.registry import registrations
from memory.models import (
    Agent,
    ApiKey,
    Block,
    Developer,
    File,
    ImportedRow,
    Item,
    Job,
    Memory,
    Participant,
    Project,
    Receipt,
    SearchIndex,
    Secret,
    Session,
    StaffLimit,
    Tally,
    Task,
    Usage,
    User,
)
from memory.models.base import DEFAULT_DEVELOPER
from memory.models.kinds import KINDS, OWNED_KINDS
from memory.models.records import Searchable
from memory.models.visibility import Visibility
from memory.search.index import cache
from memory.search.scope import SearchScope
from memory.services.common import deletion, tombstones
from memory.services.common.transactions import indexes_lock, write
from memory.text import analysis

Plan = dict[str, QuerySet[Any]]  # what goes, by kind
ITEMS = ""  # stands for the readers of items where a user's name is expected; no name is blank


@write
def forget(developer_id: UUID, request: Forget) -> dict[str, int]:
    if not (request.user or request.agent or request.session):
        raise InvalidInput("name the user, the agent or the session to forget", field="user")
    to_delete = plan(Visibility(developer_id, request.user, request.agent, request.session), request.filter)
    if not (request.user or request.session or request.all_users):
        require_no_peoples(to_delete)
    if request.dry_run:
        return count(to_delete)
    counts = erase(to_delete)
    note_forgotten(developer_id, request.user, request.agent, request.session, is_whole=not request.filter)
    return counts


def require_no_peoples(to_delete: Plan) -> None:
    """An agent is not forgotten together with its users' records, unless the caller says so."""
    _lock_owners(to_delete)
    for rows in (to_delete[kind] for kind in (*OWNED_KINDS, "file") if kind in to_delete):
        if rows.exclude(user=None, **{} if rows.model is File else {"session": None}).exists():
            raise InvalidInput(
                "people have records with this agent; name the user to forget, "
                "or call `forget` with the agent and all_users=True to erase them all",
                field="all_users",
            )


def forget_owner(owner: User | Agent | Session) -> None:
    def run(developer_id: UUID) -> None:
        names = names_of(owner)
        erase(plan_for(owner))
        note_forgotten(developer_id, **names)

    write(run)(owner.developer_id)


def names_of(owner: User | Agent | Session) -> dict[str, Any]:
    user = owner.user.external_id if isinstance(owner, Session) and owner.user else None
    return {"user": user, str(owner._meta.model_name): owner.external_id}


def note_forgotten(
    developer_id: UUID,
    user: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    is_whole: bool = True,
) -> None:
    """Sends `forgotten`, and adds tombstones for these owners' rows of registered models that have no mirror yet."""
    if not (registrations or signals.forgotten.receivers):
        return
    developer = Developer.objects.get(pk=developer_id).name
    if registrations and is_whole and not session:
        tombstones.add_for_owners(developer, user, agent)
    sender = Session if session else User if user else Agent if agent else Developer
    names = {"user": user and str(user), "agent": agent, "session": session}
    changes.send_on_commit(signals.forgotten, sender, developer=developer, partial=not is_whole, **names)


def plan(visibility: Visibility, filter: dict[str, Any] | None = None) -> Plan:
    records = {
        name: kind.model.objects.filter(visibility.owned_by_all()).matching(filter)
        for name, kind in OWNED_KINDS.items()
    }
    if filter:
        return records
    named = tuple(name for name in ("user", "agent", "session") if getattr(visibility, name))
    owners = {
        ("user",): visibility.users,
        ("agent",): visibility.agents,
        ("session",): lambda: Session.objects.filter(pk=visibility.session_id()),
        ("user", "session"): lambda: Session.objects.filter(pk=visibility.session_id(), user__in=visibility.users()),
    }
    if named in owners and (owner := owners[named]().first()):
        return plan_for(owner)
    to_delete = records | {"job": Job.objects.filter(visibility.owned_by_all())}
    if named == ("user",):
        to_delete["item"] = Item.objects.for_developer(visibility.developer_id).of_user(str(visibility.user), None)
    if named == ("user", "agent"):
        to_delete["file"] = File.objects.filter(visibility.owned_by_all())
    return to_delete


def plan_for(owner: Any) -> Plan:
    """The owner and all that is theirs, children before their parents. The rest goes by foreign keys."""
    field = str(owner._meta.model_name)
    theirs: list[Any] = [
        model for model in (*(kind.model for kind in OWNED_KINDS.values()), Job, Block, File) if hasattr(model, field)
    ]
    to_delete: Plan = {model.kind: model.objects.filter(**{field: owner}) for model in theirs}
    if field == "user":
        to_delete["memory"] = Memory.objects.filter(Q(user=owner) | Q(added_by=owner))
        to_delete["item"] = Item.objects.for_developer(owner.developer_id).of_user(owner.external_id, owner.pk)
        to_delete["session"] = Session.objects.filter(user=owner)
    if field == "agent":
        to_delete["task"] = Task.objects.filter(agent=owner)
    return to_delete | {field: type(owner).objects.filter(pk=owner.pk)}


@write
def forget_memories(developer_id: UUID, owners: Owners) -> None:
    theirs = Visibility(developer_id, owners.user, owners.agent, owners.session).owned_by_all()
    erase({"memory": Memory.objects.filter(theirs)})
    note_forgotten(developer_id, owners.user, owners.agent, owners.session, is_whole=False)


@write
def forget_developer(developer_id: UUID, request: ForgetDeveloper) -> dict[str, int]:
    """Erases a developer and all that it has. The default developer is emptied, but its row stays."""
    to_delete = plan_for_developer(developer_id)
    if request.dry_run:
        return count(to_delete)
    sql.lock([indexes_lock(developer_id)])  # so that no write is in flight
    if not Developer.objects.filter(pk=developer_id).exists():
        raise NotFound("the developer has been forgotten", field="developer")
    for index_id in to_delete["index"].filter(has_hnsw=True).values_list("pk", flat=True):
        transaction.on_commit(partial(hnsw.drop, index_id), connections.alias(), robust=True)
    developer = to_delete.pop("developer")
    counts = erase(to_delete)
    deletion.delete_in_sql(Tally.objects.for_developer(developer_id))
    note_forgotten(developer_id)
    StaffLimit.objects.filter(developer__in=developer).update(developer=None)
    return counts | {"developer": deletion.delete(developer)[0]}


def plan_for_developer(developer_id: UUID) -> Plan:
    models: dict[str, Any] = {
        **{name: kind.model for name, kind in KINDS.items()},
        **{model.__name__.lower(): model for model in (Job, Block, File, Task, Session)},
        "key": ApiKey,
        **{model.__name__.lower(): model for model in (User, Agent, Project, Secret, Usage, Receipt, ImportedRow)},
        "index": SearchIndex,
    }
    developer = Developer.objects.filter(pk=developer_id).exclude(pk=DEFAULT_DEVELOPER)
    return {name: model.objects.for_developer(developer_id) for name, model in models.items()} | {
        "developer": developer
    }


def count(to_delete: Plan) -> dict[str, int]:
    """Counts what would be deleted, including facts that go with their messages. It raises where the deletion would."""
    counts = deletion.preview(*to_delete.values(), only={rows.model for rows in to_delete.values()})
    return {kind: counts.get(rows.model, 0) for kind, rows in to_delete.items()}


def _lock_owners(to_delete: Plan) -> None:
    """Locks the owners, so that writes in flight finish first and are counted and deleted too."""
    for owners in (to_delete[kind] for kind in ("user", "agent", "session") if kind in to_delete):
        list(owners.select_for_update(of=["self"]).values_list("pk"))


def erase(to_delete: Plan) -> dict[str, int]:
    _lock_owners(to_delete)
    counts = count(to_delete)
    affected = {
        readers for rows in to_delete.values() if issubclass(rows.model, Searchable) for readers in _readers(rows)
    }
    transaction.on_commit(partial(_drop_caches, affected), connections.alias())
    deletion.delete(*to_delete.values())
    return counts


def _readers(rows: QuerySet[Any]) -> set[tuple[UUID, str | None]]:
    """Each developer and user who sees some of these records. A user of `None` means all who see an agent's own."""
    if rows.model is Item:
        return {(id, ITEMS) for id in rows.values_list("developer_id", flat=True).distinct()}
    found = set(rows.values_list("developer_id", "user__external_id").distinct())
    joined = Participant.objects.filter(session__in=rows.values("session_id"), user__isnull=False)
    return found | set(joined.values_list("developer_id", "user__external_id"))


def _drop_caches(affected: set[tuple[UUID, str | None]]) -> None:
    """Drops the affected caches. They would never serve the forgotten text, but they should not hold it either."""

    def holds(scope: SearchScope) -> bool:
        users, seen = {user for developer_id, user in affected if developer_id == scope.developer_id}, scope.visibility
        if not isinstance(seen, Visibility):
            return ITEMS in users
        is_of_anyone = seen.all_users or ((seen.session or seen.visitor_session) and not seen.user)
        return (
            bool(users and is_of_anyone)
            or seen.user in users
            or bool(seen.agent and seen.with_knowledge and None in users)
        )

    if affected:
        cache.drop(holds)
        analysis.clear()
