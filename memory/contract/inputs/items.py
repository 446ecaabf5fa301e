"""Key-value operations, in the shape of LangGraph's HTTP API."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from memory.contract import validation
from memory.contract.inputs.base import MAX_OFFSET, ClippedQuery, Input, JsonObject, Label, Metadata, Offset, text

Labels = Annotated[list[Annotated[str, text(validation.namespace_label)]], Field(max_length=100)]
Namespace = Annotated[Labels, Field(min_length=1)]
Key = Annotated[str, text(validation.key)]
Size = Annotated[int, Field(ge=0, le=MAX_OFFSET)]


def _dotted(value: Any) -> Any:
    return value.split(".") if isinstance(value, str) else value


class ItemKey(Input):
    namespace: Namespace
    key: Key


class ItemGet(ItemKey):
    namespace: Annotated[Namespace, BeforeValidator(_dotted, json_schema_input_type=str)]
    refresh_ttl: bool = True


class ItemPut(ItemKey):
    value: JsonObject
    index: Literal[False] | Annotated[list[Label], Field(max_length=100)] | None = None
    ttl: Annotated[float, Field(ge=1e-7, le=5e8)] | None = Field(None, description="Minutes.")


class ItemSearch(Input):
    namespace_prefix: Labels = []
    filter: Metadata = Field(default_factory=dict)
    query: ClippedQuery | None = None
    limit: Size = 10
    offset: Offset = 0
    refresh_ttl: bool = True
    hybrid: bool = False


class NamespaceListing(Input):
    prefix: Labels | None = None
    suffix: Labels | None = None
    max_depth: Size | None = None
    limit: Size = 100
    offset: Offset = 0

    def query(self) -> "NamespaceQuery":
        conditions = [(side, labels) for side in ("prefix", "suffix") if (labels := getattr(self, side))]
        return NamespaceQuery(conditions, self.max_depth, self.limit, self.offset)


class NamespaceQuery(NamedTuple):
    conditions: list[tuple[str, list[str]]]  # "prefix" or "suffix", and labels, where * stands for any one
    max_depth: int | None
    limit: int
    offset: int


ItemRequest = ItemGet | ItemPut | ItemKey | ItemSearch | NamespaceQuery  # a key alone deletes
