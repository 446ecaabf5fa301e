"""Turns the names that a write uses into rows, creating them on first use."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth import get_user_model
from django.db import router

from memory.contract.accounts import AccountId
from memory.contract.errors import InvalidInput, NotFound
from memory.contract.inputs.base import Owners
from memory.db import connections, sql
from memory.models import AccountLink, Agent, Participant, Session, User
from memory.models.visibility import Visibility

Names = tuple[str | None, str | None, str | None]

# FOR KEY SHARE: a `forget` waits for this write and then takes it too, or goes first and we start afresh.
BY_NAME = """
    SELECT external_id, {table}_id FROM memory_{table}
    WHERE external_id = ANY(%s) AND developer_id = %s FOR KEY SHARE
"""
SESSION = """
    SELECT session_id FROM memory_session WHERE session_id = coalesce(
        (SELECT session_id FROM memory_session WHERE external_id = %(name)s AND developer_id = %(developer)s AND {own}),
        (SELECT session_id FROM memory_participant p JOIN memory_session s USING (session_id)
         WHERE p.user_id = %(user)s AND s.external_id = %(name)s ORDER BY participant_id LIMIT 1)
    ) FOR KEY SHARE
"""

LINKED = "SELECT user_id, account_id FROM memory_accountlink WHERE user_id = ANY(%s) AND deleting_since IS NULL"
ENDS_IN_A_WITHDRAWAL = """
    (SELECT withdrawn IS NOT NULL FROM memory_entry WHERE session_id = s.session_id ORDER BY position DESC LIMIT 1)
"""
TOUCH = f"""
    UPDATE memory_session s SET updated_at = statement_timestamp() WHERE session_id = %s
    RETURNING {ENDS_IN_A_WITHDRAWAL}
"""
# The same for a user's own session, by name. It finds nothing unless `resolve` would have nothing to create.
TOUCH_BY_NAME = f"""
    UPDATE memory_session s SET updated_at = statement_timestamp()
    FROM (SELECT user_id, (SELECT agent_id FROM memory_agent
                           WHERE external_id = %(agent)s AND developer_id = %(developer)s FOR KEY SHARE)
          FROM (SELECT user_id FROM memory_user
                WHERE external_id = %(user)s AND developer_id = %(developer)s FOR KEY SHARE) locked OFFSET 0) o
    WHERE s.user_id = o.user_id AND s.external_id = %(session)s AND s.developer_id = %(developer)s
      AND (%(agent)s::text IS NULL
           OR EXISTS (SELECT FROM memory_participant WHERE session_id = s.session_id AND agent_id = o.agent_id))
      AND (%(account)s::text IS NULL OR EXISTS (SELECT FROM memory_accountlink
           WHERE user_id = o.user_id AND account_id = %(account)s AND deleting_since IS NULL))
    RETURNING o.user_id, o.agent_id, s.session_id, {ENDS_IN_A_WITHDRAWAL}
"""


class OwnerIds(NamedTuple):
    user_id: UUID | None
    agent_id: UUID | None
    session_id: UUID | None


def names(owners: Owners) -> Names:
    return owners.user, owners.agent, owners.session


def resolve(developer_id: UUID, named: Iterable[Names]) -> dict[Names, OwnerIds]:
    named = list(named)
    distinct = sorted(set(named), key=lambda names: [name or "" for name in names])
    users = ids_by_name(User, developer_id, (user for user, _, _ in named))
    agents = ids_by_name(Agent, developer_id, (agent for _, agent, _ in distinct))
    resolved = {}
    for user, agent, session in distinct:
        session_id = _session(developer_id, users.get(user), session) if session else None
        resolved[user, agent, session] = OwnerIds(users.get(user), agents.get(agent), session_id)
    joining = [
        Participant(developer_id=developer_id, session_id=ids.session_id, agent_id=ids.agent_id)
        for ids in resolved.values()
        if ids.session_id and ids.agent_id
    ]
    Participant.objects.bulk_create(joining, ignore_conflicts=True)
    return resolved


def resolve_one(developer_id: UUID, named: Names) -> OwnerIds:
    return resolve(developer_id, [named])[named]


def resolve_for_appending(developer_id: UUID, named: Names) -> tuple[OwnerIds, bool]:
    """Also locks the session, and tells whether words of its last message are withdrawn."""
    user, agent, session = named
    account = user if isinstance(user, AccountId) else None
    values = {"developer": developer_id, "user": user, "agent": agent, "session": session, "account": account}
    for *ids, is_withdrawn in sql.rows(TOUCH_BY_NAME, values, prepare=True) if user else ():
        return OwnerIds(*ids), bool(is_withdrawn)
    found = resolve_one(developer_id, named)
    [(is_withdrawn,)] = sql.rows(TOUCH, [found.session_id], prepare=True)
    return found, bool(is_withdrawn)


def ids_by_name(model: Any, developer_id: UUID, wanted: Iterable[str | None]) -> dict[str | None, UUID]:
    found: dict[str | None, UUID] = {}
    wanted = list(wanted)
    missing = sorted({name for name in wanted if name})
    while missing:
        found |= dict(sql.rows(BY_NAME.format(table=model._meta.model_name), [missing, developer_id], prepare=True))
        missing = [name for name in missing if name not in found]
        new = [model(developer_id=developer_id, external_id=name) for name in missing]
        model.objects.bulk_create(new, ignore_conflicts=True)
    if model is User and (accounts := {found[name]: name for name in wanted if isinstance(name, AccountId)}):
        _link(developer_id, accounts)
    return found


def _link(developer_id: UUID, accounts: dict[UUID, AccountId]) -> None:
    """Links users to their accounts. It refuses a deleted account, so a late request cannot bring the person back."""
    linked = set(sql.rows(LINKED, [list(accounts)], prepare=True))
    for user_id, account_id in accounts.items() - linked:
        using = router.db_for_write(get_user_model())
        account = get_user_model()._base_manager.using(using).filter(pk=account_id)
        if not (account.select_for_update(no_key=True) if using == connections.alias() else account).exists():
            raise InvalidInput("is an account that has been deleted", field="user")
        link = AccountLink(developer_id=developer_id, user_id=user_id, account_id=account_id)
        AccountLink.objects.bulk_create([link], ignore_conflicts=True)


def find_session(developer_id: UUID, user: str | None, name: str) -> UUID | None:
    named = Visibility(developer_id, user, session=name).session_id()
    return Session.objects.filter(pk=named).values_list("pk", flat=True).first()


def _session(developer_id: UUID, user_id: UUID | None, name: str) -> UUID:
    statement = SESSION.format(own="user_id = %(user)s" if user_id else "user_id IS NULL")
    while not (found := sql.rows(statement, {"name": name, "developer": developer_id, "user": user_id}, prepare=True)):
        if user_id is None:
            # It is not created, or a caller who left out `user=` would put everybody's "default" into one session.
            raise NotFound(
                f"there is no shared session {name!r}; name the user, or first call sessions.create(external_id=...)",
                field="session",
            )
        Session.objects.bulk_create(
            [Session(developer_id=developer_id, user_id=user_id, external_id=name)], ignore_conflicts=True
        )
    return found[0][0]
