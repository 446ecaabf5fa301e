"""Adding and replacing docs, and showing them with their vectors."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models.functions import Now

from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.reading import Embed
from memory.contract.inputs.records import NewDoc
from memory.contract.replies import DocInfo
from memory.db import connections, sql
from memory.models import Doc, Passage, SearchIndex
from memory.search.index.indexes import live_index
from memory.services import expiry, owners
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.expiry import expiry_fields
from memory.services.indexing import passages
from memory.text import hooks
from memory.text.chunking import clip


@write
def add(developer_id: UUID, new: NewDoc, *, refuse_repeat: bool = False) -> Doc:
    ids = owners.resolve_one(developer_id, owners.names(new))
    owned = Doc.objects.for_developer(developer_id).filter(**ids._asdict())
    fields = {
        "title": new.title,
        "metadata": new.metadata,
        "language": new.language or "",
        **Doc.content_fields(new.content),
    }
    if refuse_repeat:
        sql.lock([sql.lock_key("doc", *ids, new.title)])
        if owned.unexpired().filter(title=new.title, content=fields["content"]).exists():
            raise Conflict("this owner already has a doc with that title and content")
    if new.key:
        sql.lock([sql.lock_key("doc key", *ids, new.key)])
        expiry.make_way(owned.filter(key=new.key), key=None)
    if new.key and (pk := owned.filter(key=new.key).values_list("pk", flat=True).first()):
        times = {"occurred_at": Now(), **new.event_time(), **expiry_fields(new.lifetime("doc"))}
        if Doc.objects.filter(pk=pk).change(**fields, **times):
            passages.index_missing(developer_id, Doc, [pk], new.wait)
            return values.with_owner_names(Doc.objects.all()).get(pk=pk)
    doc = Doc(
        developer_id=developer_id,
        **ids._asdict(),
        **fields,
        **new.event_time(),
        key=new.key,
        ttl=new.lifetime("doc"),
        indexed=True,
    )
    Doc.objects.insert([doc])
    passages.index_new(developer_id, [doc], new.wait)
    return values.set_owner_names(doc, owners.names(new))


def create(developer_id: UUID, new: NewDoc) -> DocInfo:
    return infos([add(developer_id, new)])[0]


def infos(rows: list[Any], with_vectors: bool = False) -> list[DocInfo]:
    """The rows must come from `values.with_owner_names`."""
    index = live_index(rows[0].developer_id) if rows else None
    found = vectors(index, [doc.pk for doc in rows] if with_vectors else [])
    return [
        values.value(
            DocInfo,
            doc,
            content=(content := doc.snippets()),
            language=doc.language or (index.language if index else ""),
            own_language=doc.language,
            modality="text",
            embeddings=[found[doc.pk][n] for n in range(len(content))] if len(found[doc.pk]) == len(content) else None,
            embedding_model=index and (index.model or index.provider),
            embedding_dimensions=index and index.width,
            **{owner: getattr(doc, f"{owner}_name") for owner in ("user", "agent", "session")},
        )
        for doc in rows
    ]


def vectors(index: SearchIndex | None, doc_ids: Sequence[Any]) -> dict[UUID, dict[int, list[float]]]:
    """The docs' vectors, by doc and snippet. A snippet of several passages gets their mean."""
    parts: dict[Any, list[Any]] = defaultdict(list)
    passages = Passage.objects.filter(search_index=index, doc_id__in=doc_ids, embedding__isnull=False)
    for doc_id, position, vector in passages.values_list("doc_id", "position", "embedding") if index else ():
        parts[doc_id, position].append(vector)
    found: dict[UUID, dict[int, list[float]]] = defaultdict(dict)
    for (doc_id, position), several in parts.items():
        found[doc_id][position] = np.mean(several, axis=0).tolist()
    return found


def embed(developer_id: UUID, request: Embed) -> list[list[float]]:
    """Embeds the texts as queries, with the model of the live index."""
    index = live_index(developer_id, fresh=True) or SearchIndex(**SearchIndex.configured())
    texts = hooks.screened([request.text] if isinstance(request.text, str) else request.text)
    if not index.has_vectors or not all(map(str.strip, texts)):
        raise InvalidInput("must not be blank" if index.has_vectors else "the embedder is 'none'", field="text")
    connections.release()
    return [
        index.encoder().query(clip(request.embed_instruction + text, index.chunk_tokens)).tolist() for text in texts
    ]
