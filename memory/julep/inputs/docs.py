"""Julep's requests about the docs of one user or agent."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import Content, Input, Language, Metadata, Paging, Prose, Query, Share
from memory.contract.inputs.records import RecordFields, Snippets


class OwnedDoc(RecordFields):
    title: Content
    content: Snippets
    embed_instruction: Prose | None = Field(None, description="Has no effect.")


class OwnedDocs(Paging):
    filter: Metadata = Field(default_factory=dict)
    include_embeddings: bool = True


class BulkDelete(Input):
    metadata_filter: Metadata = Field(default_factory=dict)
    delete_all: bool = False


class DocSearch(Input):
    text: Query | None = None
    vector: Annotated[list[float], Field(min_length=1, max_length=16_000)] | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 10
    metadata_filter: Metadata = Field(default_factory=dict)
    include_embeddings: bool = True
    lang: Language | None = None
    trigram_similarity_threshold: Share | None = None
    confidence: Annotated[float, Field(ge=-1, le=1)] = 0.5
    mmr_strength: Annotated[float, Field(ge=0, lt=1)] = 0.5
    alpha: Share = 0.5
    k_multiplier: Annotated[int, Field(ge=1, le=10)] = Field(5, description="Has no effect.")

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.text is None and self.vector is None:
            raise InvalidInput("give text, a vector or both", field="text")
        return self

    @property
    def mode(self) -> Literal["hybrid", "vector", "text"]:
        return "text" if self.vector is None else "hybrid" if self.text else "vector"
