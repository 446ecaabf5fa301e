"""Key-value items, for LangGraph's store."""

import threading
from collections.abc import Sequence
from typing import Any

from memory.client.local.transport import LocalTransport, unit_of_work
from memory.contract.inputs.items import ItemGet, ItemKey, ItemPut, ItemRequest, ItemSearch, NamespaceQuery
from memory.embedding import Embedder
from memory.models import Item
from memory.services import confinement, expiry, item_search, items
from memory.services.background import upkeep
from memory.services.indexing.private import PrivateIndex


class LocalItems(LocalTransport):
    indexing = items.Indexing()
    metric = "cosine"

    def index(self, fields: Sequence[str], metric: str) -> None:
        """From now on, index these fields of what is put."""
        self.indexing, self.metric = items.Indexing(fields), metric

    def embed_with(self, embedder: Embedder, name: str, dimensions: int | None) -> None:
        """Use this embedder in place of the configured model. Its vectors go in an index of their own."""
        self.indexing = items.Indexing(self.indexing.fields, PrivateIndex(embedder, name, dimensions))

    @unit_of_work
    def batch(self, requests: Sequence[ItemRequest]) -> list[Any]:
        """Reads see the state from before the batch's writes, as in LangGraph's own stores."""
        confinement.require_unbound()
        fetched = iter(items.get_many(self.developer_id, [each for each in requests if isinstance(each, ItemGet)]))
        results: list[Any] = []
        writes: list[ItemPut | ItemKey] = []
        for request in requests:
            if isinstance(request, ItemGet):
                results.append(next(fetched))
            elif isinstance(request, ItemSearch):
                results.append(item_search.search(self.developer_id, request, self.indexing, self.metric))
            elif isinstance(request, NamespaceQuery):
                results.append(items.list_namespaces(self.developer_id, request))
            else:
                results.append(None)
                writes.append(request)
        items.write_many(self.developer_id, writes, self.indexing)
        return results

    @unit_of_work
    def index_missing(self) -> None:
        if self.indexing.private:
            self.indexing.private.index_missing(
                self.developer_id, Item.objects.for_developer(self.developer_id).unexpired()
            )

    @unit_of_work
    def sweep(self) -> int:
        return expiry.sweep([Item])["item"]

    def sweep_until(self, stop: threading.Event, seconds: float) -> None:
        upkeep.repeat(self.sweep, seconds, stop, self.using)
