from memory.client.base import Client
from memory.contract import operations
from memory.db.executor import async_twin
from memory.types import BlockAction, BlockRecord, BlockRevision, BlockScope, Page, UserId


class BlockCalls(Client):
    """`version` makes a write optimistic: it raises `Conflict` unless the block is still at that version."""

    def load_block(self, scope: BlockScope, owner: UserId, key: str) -> BlockRecord | None:
        return self._call(operations.LOAD_BLOCK, locals())

    def save_block(
        self,
        scope: BlockScope,
        owner: UserId,
        key: str,
        content: str,
        *,
        char_limit: int | None = None,
        read_only: bool | None = None,
        description: str | None = None,
        version: int | None = None,
    ) -> BlockRecord:
        """Replace the whole content. The other fields stay unless they are given."""
        return self._call(operations.SAVE_BLOCK, locals())

    def edit_block(
        self,
        scope: BlockScope,
        owner: UserId,
        key: str,
        action: BlockAction,
        *,
        content: str = "",
        match: str = "",
        separator: str = "\n",
        version: int | None = None,
    ) -> BlockRecord:
        """`append` the content, `replace` the one match with it, or `remove` the entries that hold the match."""
        return self._call(operations.EDIT_BLOCK, locals())

    def delete_block(self, scope: BlockScope, owner: UserId, key: str) -> None:
        self._call(operations.DELETE_BLOCK, locals())

    def list_blocks(self, scope: BlockScope, owner: UserId) -> list[str]:
        """The keys, sorted."""
        return [block.key for block in self._call(operations.LIST_BLOCKS, locals())]

    def block_history(
        self, scope: BlockScope, owner: UserId, key: str, *, limit: int | None = None, cursor: str | None = None
    ) -> Page[BlockRevision]:
        """The versions, oldest first: all of them, or a page."""
        return self._versions(operations.BLOCK_HISTORY, locals())

    aload_block = async_twin(load_block)
    asave_block = async_twin(save_block)
    aedit_block = async_twin(edit_block)
    adelete_block = async_twin(delete_block)
    alist_blocks = async_twin(list_blocks)
    ablock_history = async_twin(block_history)
