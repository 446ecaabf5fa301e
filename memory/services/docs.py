"""Adding and replacing docs."""

from typing import Any
from uuid import UUID

from django.db.models.functions import Now

from memory.db import sql
from memory.errors import Conflict
from memory.inputs.records import NewDoc
from memory.models import Doc
from memory.models.docs import SNIPPET_SEPARATOR
from memory.services import indexing, owners, values
from memory.services.expiry import expiry_fields
from memory.services.transactions import write


def content_fields(snippets: list[str]) -> dict[str, Any]:
    lengths = list(map(len, snippets)) if len(snippets) > 1 else None
    return {"content": SNIPPET_SEPARATOR.join(snippets), "snippet_lengths": lengths}


@write
def add(developer_id: UUID, new: NewDoc, *, refuse_repeat: bool = False) -> Doc:
    ids = owners.resolve_one(developer_id, owners.names(new))
    owned = Doc.objects.of(developer_id).filter(**ids._asdict())
    fields = {
        "title": new.title,
        "metadata": new.metadata,
        "language": new.language or "",
        **content_fields(new.content),
    }
    if refuse_repeat:
        sql.lock([sql.lock_key("doc", *ids, new.title)])
        if owned.unexpired().filter(title=new.title, content=fields["content"]).exists():
            raise Conflict("this owner already has a doc with that title and content")
    if new.key:
        sql.lock([sql.lock_key("doc key", *ids, new.key)])
        owned.filter(key=new.key).expired().delete()
    if new.key and (pk := owned.filter(key=new.key).values_list("pk", flat=True).first()):
        times = {"occurred_at": new.occurred_at or Now(), **expiry_fields(new.lifetime("doc"))}
        if Doc.objects.filter(pk=pk).change(**fields, **times):
            indexing.refresh(developer_id, Doc, [pk], new.wait)
            return values.named(Doc.objects.all()).get(pk=pk)
    if new.occurred_at:
        fields["occurred_at"] = new.occurred_at
    doc = Doc(
        developer_id=developer_id,
        **ids._asdict(),
        **fields,
        key=new.key,
        ttl=new.lifetime("doc"),
        indexed=True,
    )
    Doc.objects.insert([doc])
    indexing.index_new(developer_id, [doc], new.wait)
    return values.with_names(doc, owners.names(new))
