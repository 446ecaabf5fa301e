"""Routes that act on all that some owners have."""

from dataclasses import dataclass

from rest_framework.decorators import action

from memory.api.base import Endpoints, endpoint
from memory.context import builder
from memory.inputs.directory import Merge
from memory.inputs.reading import ContextRequest, Forget, Search
from memory.services import forget, merge, search
from memory.types import Context, Hit


@dataclass
class Found:  # not an `Items[Hit]`: pydantic drops the argument of a dataclass's generic base
    items: list[Hit]
    degraded: bool


@dataclass
class Forgotten:
    deleted: dict[str, int]


@dataclass
class Merged:
    moved: dict[str, int]


class RecallViewSet(Endpoints):
    tag = "search"
    open_to_users = True

    @action(["post"], detail=False)
    @endpoint(body=Search, reply=Found, reads=True)
    def search(self, body: Search) -> Found:
        """The best memories, messages and docs that these owners see."""
        hits = search.search(self.developer_id, body)
        return Found(hits, hits.degraded)

    @action(["post"], detail=False)
    @endpoint(body=ContextRequest, reply=Context, reads=True)
    def context(self, body: ContextRequest) -> Context:
        """Text to paste into a prompt, within `max_tokens`."""
        return builder.build(self.developer_id, body)

    @action(["post"], detail=False)
    @endpoint(body=Forget, reply=Forgotten)
    def forget(self, body: Forget) -> Forgotten:
        """Erase all that carries every owner named."""
        return Forgotten(forget.forget(self.developer_id, body))

    @endpoint(body=Merge, reply=Merged)
    def merge(self, body: Merge) -> Merged:
        """Move all that one user has to another, whole or not at all."""
        return Merged(merge.merge(self.developer_id, body))
