"""Routes that act on all that some owners have."""

from dataclasses import dataclass

from memory.api.base import Endpoints, Items, endpoint
from memory.inputs.reading import Forget, Search
from memory.services import forget, search
from memory.types import Hit


@dataclass
class Found(Items[Hit]):
    degraded: bool


@dataclass
class Forgotten:
    deleted: dict[str, int]


class RecallViewSet(Endpoints):
    tag = "search"

    @endpoint(body=Search, reply=Found)
    def search(self, body: Search) -> Found:
        """The best memories, messages and docs that these owners see."""
        hits = search.search(self.developer_id, body)
        return Found(hits, hits.degraded)

    @endpoint(body=Forget, reply=Forgotten)
    def forget(self, body: Forget) -> Forgotten:
        """Erase all that carries every owner named."""
        return Forgotten(forget.forget(self.developer_id, body))
