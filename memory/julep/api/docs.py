"""The docs of one user or agent, and their search."""

import time
from dataclasses import dataclass
from typing import Any, ClassVar

from memory.api.base import Endpoints, endpoint
from memory.contract.inputs.records import NewDoc
from memory.contract.replies import Deleted, DocInfo, Items, Paged
from memory.julep.inputs.docs import BulkDelete, DocSearch, OwnedDoc, OwnedDocs
from memory.julep.services import snippets
from memory.models import Agent, Doc, User
from memory.services import docs, records
from memory.services.common import lookup, values
from memory.types import Json, Page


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


class OwnedDocViewSet(Endpoints):
    tag = "docs"
    invalid_status = 422
    owner_model: ClassVar[Any]

    def owner(self, id: str) -> Any:
        return lookup.get(self.owner_model, self.developer_id, id)

    @endpoint("POST {view.owners}/<owner_id>/docs", body=OwnedDoc, reply=DocInfo, status=201)
    def create(self, owner_id: str, body: OwnedDoc) -> DocInfo:
        owner = {self.owner_model._meta.model_name: self.owner(owner_id).external_id}
        new = NewDoc.model_construct(**body.given("embed_instruction"), **owner)
        return docs.infos([docs.add(self.developer_id, new, refuse_repeat=True)])[0]

    @endpoint("GET {view.owners}/<owner_id>/docs", query=OwnedDocs, reply=Paged[DocInfo])
    def list(self, owner_id: str, query: OwnedDocs) -> Page[DocInfo]:
        rows = values.with_owner_names(snippets.docs_of(self.owner(owner_id)).matching(query.filter))
        page = records.page(rows, query, lambda doc: doc)
        page[:] = docs.infos(page, query.include_embeddings)
        return page

    @endpoint("DELETE {view.owners}/<owner_id>/docs/<id>", reply=Deleted, status=202)
    def destroy(self, owner_id: str, id: str) -> Deleted:
        if not records.delete_all(self.developer_id, lookup.by_id(snippets.docs_of(self.owner(owner_id)), id)):
            raise lookup.not_found(Doc, id)
        return Deleted.now(id)

    @endpoint("DELETE {view.owners}/<owner_id>/docs", body=BulkDelete, reply=Items[Deleted], status=202)
    def bulk_destroy(self, owner_id: str, body: BulkDelete) -> Any:
        """With neither a filter nor `delete_all`, nothing is deleted."""
        rows = snippets.docs_of(self.owner(owner_id))
        if not body.delete_all:
            rows = rows.containing(body.metadata_filter) if body.metadata_filter else rows.none()
        return [Deleted.now(id) for id in records.delete_all(self.developer_id, rows)]

    @endpoint("POST {view.owners}/<owner_id>/search", body=DocSearch, reply=DocHits, reads=True)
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
    owner_model, owners = User, "users"


class AgentDocViewSet(OwnedDocViewSet):
    owner_model, owners = Agent, "agents"


def _distance(score: float, mode: str) -> float:
    """Julep's three meanings: a cosine distance, one minus a fused score, and for text a rank in [0, 1)."""
    if mode == "vector":
        return 1 - score
    squashed = 0.5 + score / (2 * (3 + abs(score)))
    return squashed if mode == "text" else 1 - squashed
