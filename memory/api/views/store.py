"""`/store/*`, as LangGraph's SDK calls it."""

from dataclasses import dataclass

from memory.api.base import Endpoints, endpoint
from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.inputs.items import ItemGet, ItemKey, ItemPut, ItemSearch, NamespaceListing
from memory.contract.replies import Envelope, Items
from memory.services import item_search, items
from memory.types import StoredItem


@dataclass
class Namespaces(Envelope):
    namespaces: list[tuple[str, ...]]


def indexing() -> items.Indexing:
    return items.Indexing(settings().ITEM_FIELDS)


class StoreViewSet(Endpoints):
    tag = "store"
    open_to_users = True

    @endpoint("GET store/items", query=ItemGet, reply=StoredItem | None)
    def retrieve(self, query: ItemGet) -> StoredItem | None:
        """`null` if there is none."""
        return items.get_many(self.developer_id, [query])[0]

    @endpoint("PUT store/items", body=ItemPut, status=204)
    def update(self, body: ItemPut) -> None:
        if (default := settings().default_ttl("item")) and "ttl" not in body.model_fields_set:
            body = body.model_copy(update={"ttl": default.total_seconds() / 60})
        items.write_many(self.developer_id, [body], indexing())

    @endpoint("DELETE store/items", body=ItemKey, status=204)
    def destroy(self, body: ItemKey) -> None:
        items.write_many(self.developer_id, [body], indexing())

    @endpoint("POST store/items/search", body=ItemSearch, reply=Items[StoredItem], reads=True)
    def search(self, body: ItemSearch) -> list[StoredItem]:
        validation.check_limit(body.limit, "MAX_LIMIT", "results", "limit")
        return item_search.search(self.developer_id, body, indexing())

    @endpoint("POST store/namespaces", body=NamespaceListing, reply=Namespaces, reads=True)
    def namespaces(self, body: NamespaceListing) -> list[tuple[str, ...]]:
        validation.check_limit(body.limit, "MAX_LIMIT", "results", "limit")
        return items.list_namespaces(self.developer_id, body.query())
