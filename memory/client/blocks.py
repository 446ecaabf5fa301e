from typing import Any

from memory.client.base import Bound, arguments, call, twin
from memory.inputs.base import parse
from memory.inputs.blocks import BlockEdit, BlockKey, BlockOwner, BlockSave
from memory.services import blocks
from memory.types import BlockRecord, BlockRevision, BlockScope, Id


def _split(given: dict[str, Any], model: Any) -> tuple[BlockKey, Any]:
    given = arguments(given)
    at = parse(BlockKey, {name: given.pop(name) for name in ("scope", "owner", "key")})
    return at, parse(model, given)


class Blocks(Bound):
    """`version` makes a write optimistic: it raises `Conflict` unless the block is still at that version."""

    @call
    def load_block(self, scope: BlockScope, owner: Id, key: str) -> BlockRecord | None:
        return blocks.load(self._developer_id, parse(BlockKey, arguments(locals())))

    @call
    def save_block(
        self,
        scope: BlockScope,
        owner: Id,
        key: str,
        content: str,
        *,
        char_limit: int | None = None,
        read_only: bool | None = None,
        description: str | None = None,
        version: int | None = None,
    ) -> BlockRecord:
        """Replace the whole content. The other fields stay unless they are given."""
        return blocks.save(self._developer_id, *_split(locals(), BlockSave))

    @call
    def edit_block(
        self,
        scope: BlockScope,
        owner: Id,
        key: str,
        action: str,
        *,
        content: str = "",
        match: str = "",
        separator: str = "\n",
        version: int | None = None,
    ) -> BlockRecord:
        """`append` the content, `replace` the one match with it, or `remove` the entries that hold the match."""
        return blocks.edit(self._developer_id, *_split(locals(), BlockEdit))

    @call
    def delete_block(self, scope: BlockScope, owner: Id, key: str) -> None:
        blocks.delete(self._developer_id, parse(BlockKey, arguments(locals())))

    @call
    def list_blocks(self, scope: BlockScope, owner: Id) -> list[str]:
        """The keys, sorted."""
        return [block.key for block in blocks.listing(self._developer_id, parse(BlockOwner, arguments(locals())))]

    @call
    def block_history(self, scope: BlockScope, owner: Id, key: str) -> list[BlockRevision]:
        """Every version, oldest first."""
        return blocks.history(self._developer_id, parse(BlockKey, arguments(locals())))

    aload_block = twin(load_block)
    asave_block = twin(save_block)
    aedit_block = twin(edit_block)
    adelete_block = twin(delete_block)
    alist_blocks = twin(list_blocks)
    ablock_history = twin(block_history)
