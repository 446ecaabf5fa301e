"""Routes that act on all that some owners have."""

from dataclasses import dataclass
from typing import Any

from memory.api import access
from memory.api.base import Endpoints, Items, endpoint
from memory.inputs.reading import ContextRequest, Forget, Search
from memory.services import context, forget, search
from memory.types import Context, Hit


@dataclass
class Found(Items[Hit]):
    degraded: bool


@dataclass
class Forgotten:
    deleted: dict[str, int]


class RecallViewSet(Endpoints):
    tag = "search"

    def confine(self, inputs: dict[str, Any], path: dict[str, str]) -> None:
        access.own_records(self.key, inputs)

    @endpoint(body=Search, reply=Found, reads=True)
    def search(self, body: Search) -> Found:
        """The best memories, messages and docs that these owners see."""
        hits = search.search(self.developer_id, body)
        return Found(hits, hits.degraded)

    @endpoint(body=ContextRequest, reply=Context, reads=True)
    def context(self, body: ContextRequest) -> Context:
        """Text to paste into a prompt, within `max_tokens`."""
        return context.build(self.developer_id, body)

    @endpoint(body=Forget, reply=Forgotten)
    def forget(self, body: Forget) -> Forgotten:
        """Erase all that carries every owner named."""
        return Forgotten(forget.forget(self.developer_id, body))
