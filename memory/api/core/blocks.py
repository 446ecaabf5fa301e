"""Blocks. Owners and keys are opaque, so they travel in the query string and never in the path."""

from typing import Any

from memory.api.base import Endpoints, Paged, endpoint
from memory.errors import Forbidden
from memory.inputs.blocks import BlockEdit, BlockHistory, BlockKey, BlockOwner, BlockSave
from memory.services import blocks, confinement
from memory.types import BlockRecord, BlockRevision, Page


class BlockViewSet(Endpoints):
    tag = "blocks"
    open_to_users = True

    def check_permissions(self, request: Any) -> None:
        super().check_permissions(request)
        if self.key and self.key.user_id and request.query_params.get("scope") == "agent":
            raise Forbidden(confinement.BOUND, field="owner")

    @endpoint(query=BlockOwner, reply=Paged[BlockRecord])
    def list(self, query: BlockOwner) -> Paged[BlockRecord]:
        return Paged(blocks.listing(self.developer_id, query), None)

    @endpoint(query=BlockKey, reply=BlockRecord | None)
    def retrieve(self, query: BlockKey) -> BlockRecord | None:
        """`null` if there is none."""
        return blocks.load(self.developer_id, query)

    @endpoint(query=BlockKey, body=BlockSave, reply=BlockRecord)
    def update(self, query: BlockKey, body: BlockSave) -> BlockRecord:
        return blocks.save(self.developer_id, query, body)

    @endpoint(query=BlockKey, body=BlockEdit, reply=BlockRecord)
    def partial_update(self, query: BlockKey, body: BlockEdit) -> BlockRecord:
        """An edit that loses nothing to a concurrent one."""
        return blocks.edit(self.developer_id, query, body)

    @endpoint(query=BlockKey, reply=type(None))
    def destroy(self, query: BlockKey) -> None:
        blocks.delete(self.developer_id, query)

    @endpoint(query=BlockHistory, reply=Paged[BlockRevision])
    def history(self, query: BlockHistory) -> Page[BlockRevision]:
        """The versions, oldest first."""
        return blocks.history(self.developer_id, query)
