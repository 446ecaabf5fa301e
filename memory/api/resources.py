"""Users, agents, sessions and projects, with Julep's verbs and status codes."""

from typing import Any, ClassVar

from memory.api.base import Deleted, Endpoints, Paged, endpoint
from memory.services import directory
from memory.services.resources import Resource


def fields(view: Any) -> Any:
    return view.service.fields


def info(view: Any) -> Any:
    return view.service.info


class ResourceViewSet(Endpoints):
    service: ClassVar[Any]
    invalid_status = 422

    def resource(self, **path: str) -> Resource:
        return self.service(self.developer_id)

    @endpoint(query=lambda view: view.service.query, reply=lambda view: Paged[info(view)])
    def list(self, query: Any, **path: str) -> Any:
        return self.resource(**path).list(query)

    @endpoint(body=fields, reply=info, status=201)
    def create(self, body: Any, **path: str) -> Any:
        return self.resource(**path).create(body)

    @endpoint(reply=info)
    def retrieve(self, id: str, **path: str) -> Any:
        return self.resource(**path).get(id)

    @endpoint(body=fields, reply=info, status=201)
    def upsert(self, id: str, body: Any, **path: str) -> Any:
        """Create it with this id, or replace it."""
        return self.resource(**path).upsert(id, body)

    @endpoint(body=fields, reply=info)
    def update(self, id: str, body: Any, **path: str) -> Any:
        return self.resource(**path).replace(id, body)

    @endpoint(body=lambda view: view.service.changes(), reply=info)
    def partial_update(self, id: str, body: Any, **path: str) -> Any:
        """Fields that are left out or null stay. Metadata is merged one level deep."""
        return self.resource(**path).update(id, body)

    @endpoint(reply=Deleted, status=202)
    def destroy(self, id: str, **path: str) -> Deleted:
        """With all that belongs to it."""
        self.resource(**path).delete(id)
        return Deleted.now(id)


class UserViewSet(ResourceViewSet):
    tag, service = "users", directory.Users


class AgentViewSet(ResourceViewSet):
    tag, service = "agents", directory.Agents


class SessionViewSet(ResourceViewSet):
    tag, service = "sessions", directory.JulepSessions


class ProjectViewSet(ResourceViewSet):
    tag, service = "projects", directory.Projects
