from typing import Any, Generic, TypeVar

from memory.client.base import Bound, call, twin
from memory.inputs.base import parse
from memory.services.resources import Resource
from memory.types import Id, Page

T = TypeVar("T")


class Collection(Bound, Generic[T]):
    """Such as `store.users`. The fields are those of the REST resource."""

    def __init__(self, store: Bound, resource: Resource) -> None:
        super().__init__(store._developer_id, store._using, store._via)
        self._resource = resource

    @call
    def create(self, **fields: Any) -> T:
        return self._resource.create(parse(self._resource.fields, fields))

    @call
    def get(self, id: Id) -> T:
        return self._resource.get(id)

    @call
    def list(self, **options: Any) -> Page[T]:
        return self._resource.list(parse(self._resource.query, options))

    @call
    def update(self, id: Id, **fields: Any) -> T:
        """Change the fields given. Metadata is merged one level deep."""
        return self._resource.update(id, parse(self._resource.changes(), fields))

    @call
    def delete(self, id: Id) -> None:
        self._resource.delete(id)

    acreate = twin(create)
    aget = twin(get)
    alist = twin(list)
    aupdate = twin(update)
    adelete = twin(delete)
