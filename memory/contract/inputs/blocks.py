from typing import Annotated, Self

from pydantic import Field, model_validator

from memory.contract import validation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Count, HistoryPaging, Identifier, Input, Offset, Prose, UserIdentifier, text
from memory.types import BlockAction, BlockScope

Exact = Annotated[str, text(validation.exact_content)]


class BlockOwner(Input):
    scope: BlockScope
    owner: UserIdentifier


class BlockKey(BlockOwner):
    key: Identifier


class BlockHistory(BlockKey, HistoryPaging):
    pass


class VersionCheck(Input):
    version: Offset | None = Field(None, description="Refuse unless the block is at this version; 0 if it is new.")


class BlockSave(VersionCheck):
    content: Exact
    char_limit: Count | None = None
    read_only: bool | None = None
    description: Prose | None = None


class BlockEdit(VersionCheck):
    action: BlockAction
    content: Exact = Field("", description="What to append, or to put in place of `match`.")
    match: Exact = Field("", description="What to replace, which must occur once, or what marks the entries to remove.")
    separator: Annotated[Exact, Field(min_length=1)] = Field("\n", description="Between entries.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needed, unused = {"append": ("content", "match"), "replace": ("match", ""), "remove": ("match", "content")}[
            self.action
        ]
        if not getattr(self, needed):
            raise InvalidInput(f"is required to {self.action}", field=needed)
        if unused and getattr(self, unused):
            raise InvalidInput(f"has no meaning for {self.action}", field=unused)
        return self
