"""Users, agents and sessions."""

from typing import Any

from memory.api.base import Deleted, endpoint
from memory.api.resources import ResourceViewSet
from memory.infos import SessionInfo
from memory.inputs.directory import SessionOwner
from memory.services import directory


class UserViewSet(ResourceViewSet):
    tag, service = "users", directory.UserResource


class AgentViewSet(ResourceViewSet):
    tag, service = "agents", directory.AgentResource


class SessionViewSet(ResourceViewSet):
    tag, service = "sessions", directory.JulepSessionResource

    @endpoint(query=SessionOwner, reply=SessionInfo)
    def retrieve(self, id: str, query: SessionOwner) -> SessionInfo:
        """By its id, or by the name that you gave it."""
        return self.resource().get(self.resource().public_id(id, query.user))

    @endpoint(query=SessionOwner, body=lambda view: view.service.changes(), reply=SessionInfo)
    def partial_update(self, id: str, query: SessionOwner, body: Any) -> SessionInfo:
        """Fields that are left out or null stay. Metadata is merged one level deep."""
        return self.resource().update(self.resource().public_id(id, query.user), body)

    @endpoint(query=SessionOwner, reply=Deleted, status=202)
    def destroy(self, id: str, query: SessionOwner) -> Deleted:
        """With all that belongs to it."""
        self.resource().delete(self.resource().public_id(id, query.user))
        return Deleted.now(id)
