"""The index of an embedder that a caller hands to an adapter. Only that caller can fill it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from memory.contract.errors import EmbeddingError
from memory.db import connections, sql
from memory.embedding.base import Embedder, Vector
from memory.embedding.encoder import validate_vector
from memory.models import Item, Passage, SearchIndex
from memory.services.common.transactions import write
from memory.services.indexing import embedding, passages
from memory.text import hooks
from memory.text.chunking import ChunkSize, chunks

CHUNK_TOKENS = 8000  # the caller's model reads whole texts, as it does in LangGraph's own stores
BATCH = 200


@dataclass
class PrivateIndex:
    embedder: Embedder
    name: str
    dimensions: int | None
    _row: SearchIndex | None = field(default=None, init=False)

    def row(self, developer_id: UUID, *, fresh: bool = False) -> SearchIndex:
        if fresh or self._row is None:
            self._row = _find_or_make(developer_id, self.name, self.dimensions)
        return self._row

    def query(self, text: str) -> Vector:
        connections.release()
        return validate_vector(self.embedder.embed_query(hooks.screened(text)), self.dimensions)

    def embed(self, items: Sequence[Item]) -> dict[str, Vector]:
        """The vectors of these items' chunks, by text. Whatever the embedder raises reaches the caller as it is."""
        size = ChunkSize(CHUNK_TOKENS)
        pieces = (piece for item in items for text in item.texts() for piece in chunks(text.body, size))
        texts = list(dict.fromkeys(pieces))
        connections.release()
        vectors = self.embedder.embed(texts) if texts else []
        if len(vectors) != len(texts):
            raise EmbeddingError(f"the embedder returned {len(vectors)} vectors for {len(texts)} texts")
        return {text: validate_vector(vector, self.dimensions) for text, vector in zip(texts, vectors, strict=True)}

    def save(self, developer_id: UUID, new: list[Item], changed: list[Item], vectors: dict[str, Vector]) -> None:
        """Stores the items' passages and vectors. Call it in the transaction that wrote the items."""
        index = self.row(developer_id)
        if not sql.rows("SELECT FROM memory_searchindex WHERE search_index_id = %s", [index.pk], prepare=True):
            index = self.row(developer_id, fresh=True)  # it was made in a transaction that rolled back
        for width in set(map(len, vectors.values())):
            embedding.pin_width(index, width)
        passages.add_passages(index, new + passages.without_passages(index, changed), vectors=vectors)
        if changed:
            passages.mark_indexed(Item, changed)

    def index_missing(self, developer_id: UUID, items: QuerySet[Item]) -> None:
        """Index those of these items that something else put or changed."""
        done = Passage.objects.filter(item=OuterRef("pk"), search_index=self.row(developer_id, fresh=True))
        ids = list(items.exclude(fields=[]).filter(~Exists(done)).values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH):
            read = Item.objects.in_bulk(ids[start : start + BATCH])
            _save_unchanged(developer_id, self, read, self.embed(list(read.values())))


@write
def _save_unchanged(
    developer_id: UUID, index: PrivateIndex, read: dict[UUID, Item], vectors: dict[str, Vector]
) -> None:
    locked = passages.locked(Item.objects, list(read))
    index.save(developer_id, [], [item for item in locked if item.texts() == read[item.pk].texts()], vectors)


@write
def _find_or_make(developer_id: UUID, name: str, dimensions: int | None) -> SearchIndex:
    identity = {"state": SearchIndex.State.PRIVATE, "provider": "adapter", "model": name, "dimensions": dimensions}
    rows = SearchIndex.objects.for_developer(developer_id).filter(**identity)
    if not rows.exists():
        sql.lock([sql.lock_key("private index", developer_id)])
    analysis = {name: value for name, value in SearchIndex.configured().items() if name in ("language", "analyser")}
    return rows.first() or rows.create(
        developer_id=developer_id, **identity, **analysis, width=dimensions, chunk_tokens=CHUNK_TOKENS
    )
