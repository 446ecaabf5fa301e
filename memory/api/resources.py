"""The routes of a collection, with Julep's verbs and status codes."""

from typing import Any, ClassVar

from memory.api.base import Deleted, Endpoints, endpoint, page_of


def fields(view: Any) -> Any:
    return view.service.fields


def info(view: Any) -> Any:
    return view.reply or view.service.info


class ResourceViewSet(Endpoints):
    service: ClassVar[Any]
    parent: ClassVar[Any] = None
    reply: ClassVar[Any] = None  # where `on_the_wire` changes the shape
    invalid_status = 422

    def resource(self, parent_id: str | None = None) -> Any:
        return self.service.under(self.developer_id, self.parent, parent_id)

    def on_the_wire(self, value: Any) -> Any:
        return value

    @endpoint(query=lambda view: view.service.query, reply=lambda view: page_of(info(view)))
    def list(self, query: Any, **path: str) -> Any:
        page = self.resource(**path).list(query)
        page[:] = map(self.on_the_wire, page)
        return page

    @endpoint(body=fields, reply=info, status=201)
    def create(self, body: Any, **path: str) -> Any:
        return self.on_the_wire(self.resource(**path).create(body))

    @endpoint(reply=info)
    def retrieve(self, id: str, **path: str) -> Any:
        return self.on_the_wire(self.resource(**path).get(id))

    @endpoint(body=fields, reply=info, status=201)
    def upsert(self, id: str, body: Any, **path: str) -> Any:
        """Create it with this id, or replace it."""
        return self.on_the_wire(self.resource(**path).upsert(id, body))

    @endpoint(body=fields, reply=info)
    def update(self, id: str, body: Any, **path: str) -> Any:
        return self.on_the_wire(self.resource(**path).replace(id, body))

    @endpoint(body=lambda view: view.service.changes(), reply=info)
    def partial_update(self, id: str, body: Any, **path: str) -> Any:
        """Fields that are left out or null stay. Metadata is merged one level deep."""
        return self.on_the_wire(self.resource(**path).update(id, body))

    @endpoint(reply=Deleted, status=202)
    def destroy(self, id: str, **path: str) -> Deleted:
        """With all that belongs to it."""
        self.resource(**path).delete(id)
        return Deleted.now(id)
