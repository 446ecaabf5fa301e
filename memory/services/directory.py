"""Users, agents, sessions and projects, made and changed on purpose."""

from typing import Any, ClassVar
from uuid import UUID

from django.db import IntegrityError
from django.db.models import Prefetch, Q, QuerySet

from memory.errors import Conflict, InvalidInput, NotFound
from memory.infos import AgentInfo, ProjectInfo, SessionInfo, UserInfo
from memory.inputs.directory import AgentFields, ProjectFields, SessionDirectory, SessionFields, UserFields
from memory.models import Agent, Participant, Project, Session, User
from memory.services import forget, lookup, owners, values
from memory.services.resources import Resource

DEFAULT_PROJECT = "default"


def made_up_name(row: Any) -> str:
    return f"{row._meta.model_name}_{row.pk.hex}"


def project_named(developer_id: UUID, name: str | None) -> Project | None:
    if name is None or name.lower() == DEFAULT_PROJECT:
        return None
    project = Project.objects.of(developer_id).filter(canonical_name__iexact=name).first()
    if project is None:
        raise NotFound(f"there is no project {name!r}", field="project")
    return project


def project_name(row: Any) -> str:
    return row.project.canonical_name if row.project_id else DEFAULT_PROJECT


class Projects(Resource):
    model, fields, info = Project, ProjectFields, ProjectInfo
    unique = {"canonical_name": "canonical_name"}

    def rows(self) -> QuerySet[Project]:
        default = Project(developer_id=self.developer_id, name="Default", canonical_name=DEFAULT_PROJECT)
        Project.objects.bulk_create([default], ignore_conflicts=True)
        return super().rows()

    def assign(self, row: Project, fields: dict[str, Any]) -> None:
        self.rows()  # so that the default's name is taken
        super().assign(row, fields | {"canonical_name": fields.get("canonical_name") or made_up_name(row)})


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
        forget.erase(forget.plan_for(row))


class Users(OwnerResource):
    model: ClassVar[Any] = User
    fields: ClassVar[Any] = UserFields
    info: ClassVar[Any] = UserInfo

    def shown(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.select_related("project")

    def value(self, row: Any) -> Any:
        return values.value(self.info, row, project=project_name(row), **self._names(row))

    def _names(self, row: Any) -> dict[str, str]:
        return {}


class Agents(Users):
    model, fields, info = Agent, AgentFields, AgentInfo
    kept = (*Users.kept, "canonical_name", "instructions")

    def _names(self, row: Agent) -> dict[str, str]:
        return {"canonical_name": row.canonical_name or made_up_name(row)}


class Sessions(OwnerResource):
    model, fields, info, query = Session, SessionFields, SessionInfo, SessionDirectory
    merged = ("metadata", "recall_options")
    ids_must_exist = False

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
        joined = Participant.objects.of(self.developer_id).values("session_id")
        if query.user:
            rows = rows.filter(Q(user__external_id=query.user) | Q(pk__in=joined.filter(user__external_id=query.user)))
        return rows.filter(pk__in=joined.filter(agent__external_id=query.agent)) if query.agent else rows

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
        """By id, else by external id, creating what is unknown."""
        field = model._meta.model_name
        one, many = fields.pop(field, None), fields.pop(f"{field}s", None)
        if one and many:
            raise InvalidInput(f"give {field} or {field}s, not both", field=field)
        wanted = [one] if one else many or []
        known = model.objects.of(self.developer_id).filter(Q(public_id__in=wanted) | Q(external_id__in=wanted))
        found = {row.external_id: row.pk for row in known} | {row.public_id: row.pk for row in known}
        for name in wanted:
            if name not in found and self.ids_must_exist and lookup.as_uuid(name):
                raise InvalidInput(f"there is no {field} {name!r}", field=field)
        found |= owners.ids_by_name(model, self.developer_id, (name for name in wanted if name not in found))
        return [found[name] for name in wanted]


class JulepSessions(Sessions):
    """Julep's clients name participants by id, so an unknown UUID is a mistake rather than a new name."""

    ids_must_exist = True
