"""Docs, in Julep's shape: on their own, and under the user or agent that owns them."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from memory.api.base import Deleted, Endpoints, Items, Paged, endpoint
from memory.api.records import RecordViewSet
from memory.inputs.docs import BulkDelete, DocFetch, DocSearch, Embed, OwnedDoc, OwnedDocs
from memory.inputs.records import NewDoc
from memory.models import Agent, Doc, User, retrieval
from memory.services import docs, lookup, paging, records, snippets, values
from memory.types import Json, Page


@dataclass
class DocInfo:
    kind: str
    id: str
    title: str
    content: list[str]
    metadata: Json
    language: str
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
class DocOwner:
    id: str
    role: str


@dataclass
class Snippet:
    index: int
    content: str
    embedding: list[float] | None


@dataclass
class DocHit:
    id: str
    title: str | None
    owner: DocOwner
    snippet: Snippet
    distance: float
    metadata: Json


@dataclass
class DocHits:
    docs: list[DocHit]
    time: float


@dataclass
class Vectors:
    vectors: list[list[float]]


def shown(rows: list[Any], with_vectors: bool = False) -> list[DocInfo]:
    """The rows must come from `values.named`."""
    index = retrieval.live_index(rows[0].developer_id) if rows else None
    vectors = snippets.vectors(index, [doc.pk for doc in rows] if with_vectors else [])
    return [
        values.value(
            DocInfo,
            doc,
            content=(content := doc.snippets()),
            language=doc.language or (index.language if index else ""),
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
        return Vectors(snippets.embed(self.developer_id, body))


class OwnedDocViewSet(Endpoints):
    tag = "docs"
    invalid_status = 422
    owner_model: ClassVar[Any]

    def owner(self, id: str) -> Any:
        return lookup.get(self.owner_model, self.developer_id, id)

    @endpoint(body=OwnedDoc, reply=DocInfo, status=201)
    def create(self, owner_id: str, body: OwnedDoc) -> DocInfo:
        owner = {self.owner_model._meta.model_name: self.owner(owner_id).external_id}
        new = NewDoc.model_construct(**body.given("embed_instruction"), **owner)
        return shown([docs.add(self.developer_id, new, refuse_repeat=True)])[0]

    @endpoint(query=OwnedDocs, reply=Paged[DocInfo])
    def list(self, owner_id: str, query: OwnedDocs) -> Page[DocInfo]:
        rows = values.named(snippets.docs_of(self.owner(owner_id)).matching(query.filter))
        page = paging.page(rows, query, lambda doc: doc)
        page[:] = shown(page, query.include_embeddings)
        return page

    @endpoint(reply=Deleted, status=202)
    def destroy(self, owner_id: str, id: str) -> Deleted:
        if not records.delete_all(self.developer_id, lookup.by_id(snippets.docs_of(self.owner(owner_id)), id)):
            raise lookup.missing(Doc, id)
        return Deleted.now(id)

    @endpoint(body=BulkDelete, reply=Items[Deleted], status=202)
    def bulk_destroy(self, owner_id: str, body: BulkDelete) -> Items[Deleted]:
        """With neither a filter nor `delete_all`, nothing is deleted."""
        rows = snippets.docs_of(self.owner(owner_id))
        if not body.delete_all:
            rows = rows.containing(body.metadata_filter) if body.metadata_filter else rows.none()
        return Items([Deleted.now(id) for id in records.delete_all(self.developer_id, rows)])

    @endpoint(body=DocSearch, reply=DocHits, reads=True)
    def search(self, owner_id: str, body: DocSearch) -> DocHits:
        """By `text`, by `vector`, or by both."""
        started, owner = time.monotonic(), self.owner(owner_id)
        whose = DocOwner(owner.public_id, self.owner_model._meta.model_name)
        hits = [
            DocHit(
                hit.id,
                hit.title,
                whose,
                Snippet(hit.position, text, vector),
                _distance(hit.score, body.mode),
                hit.metadata,
            )
            for hit, text, vector in snippets.find(owner, body)
        ]
        return DocHits(hits, max(time.monotonic() - started, 0.01))


class UserDocViewSet(OwnedDocViewSet):
    owner_model = User


class AgentDocViewSet(OwnedDocViewSet):
    owner_model = Agent


def _distance(score: float, mode: str) -> float:
    """Julep's three meanings: a cosine distance, one minus a fused score, and for text a rank in [0, 1)."""
    if mode == "vector":
        return 1 - score
    squashed = 0.5 + score / (2 * (3 + abs(score)))
    return squashed if mode == "text" else 1 - squashed
