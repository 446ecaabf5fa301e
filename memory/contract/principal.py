"""Whom a call acts for."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Final, Literal

from memory.contract import accounts, validation
from memory.contract.errors import Forbidden, InvalidInput
from memory.types import UNSET, Id, Unset, UserId

ALL: Final = "__all__"
Agents = Collection[Id] | Literal["__all__"]


@dataclass(frozen=True, kw_only=True)
class Principal:
    """With a `user`, it reaches that user's records and the knowledge of `agents`. With none, everything."""

    developer: Id | None = None
    user: UserId | Unset | None = UNSET  # it reads as None if left out, but None is refused
    agents: Agents = ()
    read_only: bool = False
    share: bool = False  # whether the user may add facts to the knowledge of `agents`
    # What the user signed in with, if they call us directly and not through the host's code. Only we set it.
    credential: Literal["key", "login"] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.developer is not None:
            with validation.for_field("developer"):
                validation.id_text(self.developer)
        with validation.for_field("user"):
            object.__setattr__(self, "user", None if self.user is UNSET else accounts.user_id(self.user))
        if self.agents == ALL:
            return
        if isinstance(self.agents, str):
            raise InvalidInput(f"must be a list of agents, or {ALL!r}", field="agents")
        if self.agents and not self.user_id:
            raise InvalidInput("needs a user, since a principal without one reads everything", field="agents")
        with validation.for_field("agents"):
            object.__setattr__(self, "agents", frozenset(map(validation.id_text, self.agents)))

    @property
    def user_id(self) -> str | None:
        return self.user if isinstance(self.user, str) else None

    def may_read(self, agent: str | None) -> bool:
        """Whether it sees that agent's own knowledge."""
        return not self.user_id or self.agents == ALL or agent in self.agents

    def may_share(self, agent: str | None) -> bool:
        return not self.user_id or (self.share and self.may_read(agent))

    def narrowed_to(self, other: "Principal") -> "Principal":
        """What both allow."""
        if self.user not in (None, other.user):
            raise Forbidden("this caller is bound to one user", field="user")
        agents = other.agents
        if self.user_id:
            agents = self.agents if agents == ALL else [agent for agent in agents if self.may_read(str(agent))]
        share, read_only = other.share and (self.share or not self.user_id), self.read_only or other.read_only
        return replace(self, user=other.user or UNSET, agents=agents, read_only=read_only, share=share)

    def as_header(self) -> str:
        agents = self.agents if self.agents == ALL else sorted(map(str, self.agents))
        return json.dumps({"user": self.user_id, "agents": agents, "read_only": self.read_only, "share": self.share})


HEADER = "Memory-For-User"  # by which `for_user` narrows a request
UNCONFINED = Principal(agents=ALL)
_current = ContextVar("principal", default=UNCONFINED)
current = _current.get


@contextmanager
def acting_as(principal: Principal) -> Iterator[None]:
    token = _current.set(principal)
    try:
        yield
    finally:
        _current.reset(token)
