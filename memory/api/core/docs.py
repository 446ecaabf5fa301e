"""Docs. A reply has Julep's fields too, since its SDK reads these routes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.api.base import endpoint
from memory.api.core.records import RecordViewSet
from memory.inputs.docs import DocFetch, Embed
from memory.inputs.records import NewDoc
from memory.search.store.indexes import live_index
from memory.services import confinement, docs, records
from memory.services.common import values
from memory.services.platform import snippets
from memory.types import Json


@dataclass
class DocInfo:
    kind: str
    id: str
    title: str
    content: list[str]
    metadata: Json
    language: str
    own_language: str  # empty if it takes the store's
    modality: str
    embeddings: list[list[float]] | None
    embedding_model: str | None
    embedding_dimensions: int | None
    key: str | None
    user: str | None
    agent: str | None
    session: str | None
    occurred_at: datetime
    expires_at: datetime | None
    created_at: datetime
    updated_at: datetime


@dataclass
class Vectors:
    vectors: list[list[float]]


def shown(rows: list[Any], with_vectors: bool = False) -> list[DocInfo]:
    """The rows must come from `values.with_owner_names`."""
    index = live_index(rows[0].developer_id) if rows else None
    vectors = snippets.vectors(index, [doc.pk for doc in rows] if with_vectors else [])
    return [
        values.value(
            DocInfo,
            doc,
            content=(content := doc.snippets()),
            language=doc.language or (index.language if index else ""),
            own_language=doc.language,
            modality="text",
            embeddings=[vectors[doc.pk][i] for i in range(len(content))]
            if len(vectors[doc.pk]) == len(content)
            else None,
            embedding_model=index and (index.model or index.provider),
            embedding_dimensions=index and index.width,
            **{owner: getattr(doc, f"{owner}_name") for owner in ("user", "agent", "session")},
        )
        for doc in rows
    ]


class DocViewSet(RecordViewSet):
    tag, kind, reply = "docs", "doc", DocInfo

    def shown(self, row: Any) -> DocInfo:
        return shown([row])[0]

    @endpoint(body=NewDoc, reply=DocInfo, status=201)
    def create(self, body: NewDoc) -> DocInfo:
        """Replaces these owners' doc with the same `key`."""
        return self.shown(docs.add(self.developer_id, body))

    @endpoint(query=DocFetch, reply=DocInfo)
    def retrieve(self, id: str, query: DocFetch) -> DocInfo:
        return shown([records.get(self.developer_id, "doc", id, query.refresh_ttl)], query.include_embeddings)[0]

    @endpoint(body=Embed, reply=Vectors, reads=True)
    def embed(self, body: Embed) -> Vectors:
        """Vectors for the doc search of a user or an agent."""
        confinement.require_unbound()
        return Vectors(snippets.embed(self.developer_id, body))
