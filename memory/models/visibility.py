"""Who sees what. The one condition here serves records, passages and tallies alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from uuid import UUID

from django.db.models import F, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory import namespaces
from memory.contract.errors import InvalidInput
from memory.db.sql import IsAnyOf
from memory.db.templates import slot
from memory.models.owners import Agent, Participant, Session, User

OWNERS = ("user", "agent", "session", "visitor_session")


@dataclass(frozen=True)
class Visibility:
    """Owners by their external ids. They are looked up inside the query, so nothing here goes stale."""

    developer_id: UUID
    user: str | None = None
    agent: str | None = None
    session: str | None = None
    all_users: bool = False
    with_knowledge: bool = True  # whether a user also sees the agent's own records
    with_any_agent: bool = False  # whether a user also sees what they have with other agents
    visitor_session: str | None = None  # with an agent and no user: one userless session that is visible too

    def __post_init__(self) -> None:
        if not (self.user or self.agent or self.session or self.all_users):
            raise InvalidInput("name a user, an agent or a session (to read across all, pass all_users)", field="user")
        if self.all_users and self.user:
            raise InvalidInput("cannot be combined with user", field="all_users")

    def visible(self, is_message: Q | bool) -> Q:
        """`is_message` picks the rows of a user that a session's other participants see too."""
        seen = self._of_user(is_message) if self.user else Q()
        if self.agent:
            with_agent, of_nobody = self._with("agent", self.agents()), Q(user__isnull=True)
            with_it_or_none = with_agent | Q(agent__isnull=True)
            # What is in a session belongs to the people in it, so it is never the agent's knowledge.
            knowledge = with_agent & of_nobody & Q(session__isnull=True)
            besides = knowledge if self.with_knowledge and is_message is not True else Q()
            if self.user:
                seen = seen & (Q() if self.with_any_agent else with_it_or_none) | besides
            elif self.all_users:
                seen = with_agent
            elif self.session:
                seen = with_agent & of_nobody
            elif self.visitor_session:
                seen = Q(session_id=self._userless(self.visitor_session)) & of_nobody & with_it_or_none | besides
            else:
                seen = knowledge
        if self.session:
            seen &= Q(session_id=self.session_id())
        return Q(developer_id=self.developer_id) & seen

    def owned_by_all(self) -> Q:
        """Narrower than `visible`: the rows that carry every owner named."""
        carried = Q(developer_id=self.developer_id)
        if self.user:
            carried &= self._with("user", self.users())
        if self.agent:
            carried &= self._with("agent", self.agents())
        if self.session:
            carried &= Q(session_id=self.session_id())
        return carried

    def theirs(self, model: Any) -> Q:
        """As `owned_by_all`, and also the facts that this user has shared."""
        if not (self.user and hasattr(model, "added_by")):
            return self.owned_by_all()
        return self.owned_by_all() | Q(developer_id=self.developer_id) & self._with("added_by", self.users())

    def in_slots(self) -> tuple[Self, dict[Any, Any]]:
        """For a template that all owners share: the same with slots for their names, and the names by slot."""
        named = [owner for owner in OWNERS if getattr(self, owner)]
        slots: dict[str, Any] = {owner: slot(owner) for owner in named}
        return replace(self, **slots), {slot(owner): getattr(self, owner) for owner in named}

    def users(self) -> QuerySet[User]:
        return User.objects.for_developer(self.developer_id).filter(external_id=self.user)

    def agents(self) -> QuerySet[Agent]:
        return Agent.objects.for_developer(self.developer_id).filter(external_id=self.agent)

    def session_id(self) -> Any:
        if not self.user:
            return self._userless(self.session)
        own = Session.objects.for_developer(self.developer_id).filter(
            self._with("user", self.users()), external_id=self.session
        )
        joined = self._participations().filter(session__external_id=self.session).order_by("id")
        return Coalesce(Subquery(own.values("id")[:1]), Subquery(joined.values("session_id")[:1]))

    def _userless(self, session: str | None) -> Subquery:
        named = Session.objects.for_developer(self.developer_id).filter(external_id=session, user__isnull=True)
        return Subquery(named.values("id")[:1])

    def _of_user(self, is_message: Q | bool) -> Q:
        joined = Q(IsAnyOf(F("session_id"), Subquery(self._participations().values("session_id"))))
        if is_message is not True:
            joined &= Q(user__isnull=True) | (is_message or Q())
        return self._with("user", self.users()) | joined

    def _participations(self) -> QuerySet[Participant]:
        return Participant.objects.filter(self._with("user", self.users()))

    @staticmethod
    def _with(field: str, owners: QuerySet[Any]) -> Q:
        return Q(**{f"{field}_id": Subquery(owners.values("id")[:1])})


def under(prefix: Sequence[str]) -> Q:
    """The condition for a namespace prefix. It is a range, so that whole labels are compared and the index is used."""
    if not prefix:
        return Q(namespace__isnull=False)
    return Q(namespace__gte=list(prefix), namespace__lt=namespaces.after(prefix))


@dataclass(frozen=True)
class NamespacePrefix:
    """The items that a search may see."""

    developer_id: UUID
    labels: tuple[str, ...]

    def visible(self, is_message: Any = False) -> Q:
        return Q(developer_id=self.developer_id) & under(self.labels)
