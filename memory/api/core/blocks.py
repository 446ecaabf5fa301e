"""Blocks. Owners and keys are opaque, so they travel in the query string and never in the path."""

from memory.api.base import Endpoints, Paged, endpoint
from memory.inputs.blocks import BlockEdit, BlockHistory, BlockKey, BlockOwner, BlockSave
from memory.services import blocks
from memory.types import BlockRecord, BlockRevision, Page


class BlockViewSet(Endpoints):
    tag = "blocks"
    open_to_users = True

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
