"""Users, agents and sessions, made and changed on purpose."""

from typing import Any, ClassVar
from uuid import UUID

from django.db import IntegrityError
from django.db.models import Prefetch, Q, QuerySet

from memory.contract.accounts import AccountId
from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import Input, named_owners
from memory.contract.inputs.directory import SessionDirectory, SessionOwner
from memory.contract.replies import Deleted
from memory.infos import AgentInfo, SessionInfo, UserInfo
from memory.models import Agent, Participant, Session, User
from memory.services import forget, owners
from memory.services.common import lookup, values
from memory.services.common.resources import Resource
from memory.services.projects import default_canonical_name, project_name, project_named


class OwnerResource(Resource):
    kept: ClassVar[tuple[str, ...]] = ("external_id", "project")
    unique = {"external_id": "external_id", "canonical_name": "canonical_name"}

    def assign(self, row: Any, fields: dict[str, Any]) -> None:
        if not fields.get("external_id"):
            fields.pop("external_id", None)
        if "project" in fields:
            fields["project"] = project_named(self.developer_id, fields["project"])
        super().assign(row, fields)

    def erase(self, row: Any) -> None:
        forget.forget_owner(row)


class UserResource(OwnerResource):
    model: ClassVar[Any] = User
    info: ClassVar[Any] = UserInfo

    def shown(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.select_related("project")

    def value(self, row: Any) -> Any:
        return values.value(self.info, row, project=project_name(row), **self._names(row))

    def _names(self, row: Any) -> dict[str, str]:
        return {}


class AgentResource(UserResource):
    model, info = Agent, AgentInfo
    kept = (*UserResource.kept, "canonical_name", "instructions")

    def erase(self, row: Agent) -> None:
        forget.require_no_peoples(forget.plan_for(row))
        super().erase(row)

    def _names(self, row: Agent) -> dict[str, str]:
        return {"canonical_name": row.canonical_name or default_canonical_name(row)}


class SessionResource(OwnerResource):
    model, info = Session, SessionInfo
    merged = ("metadata", "recall_options")

    def __init__(self, developer_id: UUID, parent_id: None = None, ids_must_exist: bool = False) -> None:
        super().__init__(developer_id)
        # If true, a participant's unknown UUID is an error, and not the name of a new one.
        self.ids_must_exist = ids_must_exist

    def shown(self, rows: QuerySet[Session]) -> QuerySet[Session]:
        participants = Participant.objects.select_related("user", "agent").order_by("id")
        return rows.select_related("user").prefetch_related(Prefetch("participants", participants))

    def value(self, row: Session) -> SessionInfo:
        joined = row.participants.all()
        users = dict.fromkeys(user.external_id for user in (row.user, *(p.user for p in joined)) if user)
        return values.value(
            SessionInfo, row, users=list(users), agents=[p.agent.external_id for p in joined if p.agent]
        )

    def narrowed(self, query: SessionDirectory) -> QuerySet[Session]:
        rows = super().narrowed(query)
        joined = Participant.objects.for_developer(self.developer_id).values("session_id")
        if query.user:
            rows = rows.filter(Q(user__external_id=query.user) | Q(pk__in=joined.filter(user__external_id=query.user)))
        return rows.filter(pk__in=joined.filter(agent__external_id=query.agent)) if query.agent else rows

    def public_id(self, id: Any, user: str | None = None) -> Any:
        """The public id of the session that has this id, or else this name."""
        if lookup.by_id(self.rows(), id).exists():
            return id
        named = self.narrowed(SessionDirectory(external_id=id, **named_owners(user=user))).order_by("user_id")
        found = list(named.values_list("public_id", flat=True)[: 1 if user else 2])
        if len(found) > 1:
            raise Conflict(f"several users have a session {id!r}; say whose with `user`, or use its id")
        if not found:
            raise lookup.not_found(Session, id)
        return found[0]

    def get(self, id: Any, owner: SessionOwner) -> SessionInfo:  # type: ignore[override]
        return super().get(self.public_id(id, owner.user))

    def update(self, id: Any, owner: SessionOwner, fields: Input) -> SessionInfo:  # type: ignore[override]
        return super().update(self.public_id(id, owner.user), fields)

    def delete(self, id: Any, owner: SessionOwner) -> Deleted:  # type: ignore[override]
        super().delete(self.public_id(id, owner.user))
        return Deleted.now(id)

    def assign(self, row: Session, fields: dict[str, Any]) -> None:
        """Participants are added, never removed."""
        own = fields.get("user") is not None
        users, agents = (self._participants(model, fields) for model in (User, Agent))
        if row._state.adding and own:
            row.user_id = users[0]
        elif own and row.user_id not in (None, users[0]):
            raise Conflict("the session belongs to another user; to share it, name its users", field="user")
        super().assign(row, fields)
        joining = [{"user_id": id} for id in users if id != row.user_id] + [{"agent_id": id} for id in agents]
        try:
            Participant.objects.bulk_create(
                [Participant(developer_id=self.developer_id, session=row, **who) for who in joining],
                ignore_conflicts=True,
            )
        except IntegrityError:
            raise Conflict("a shared session has that value already", field="external_id") from None

    def _participants(self, model: Any, fields: dict[str, Any]) -> list[UUID]:
        """Finds participants by id, or else by external id, and creates those that are unknown."""
        field = model._meta.model_name
        one, many = fields.pop(field, None), fields.pop(f"{field}s", None)
        if one and many:
            raise InvalidInput(f"give {field} or {field}s, not both", field=field)
        wanted = [one] if one else many or []
        known = model.objects.for_developer(self.developer_id).filter(
            Q(public_id__in=wanted) | Q(external_id__in=wanted)
        )
        found = {row.external_id: row.pk for row in known} | {row.public_id: row.pk for row in known}
        for name in wanted:
            if name not in found and self.ids_must_exist and lookup.as_uuid(name):
                raise InvalidInput(f"there is no {field} {name!r}", field=field)
        by_name = (name for name in wanted if name not in found or isinstance(name, AccountId))
        found |= owners.ids_by_name(model, self.developer_id, by_name)
        return [found[name] for name in wanted]
