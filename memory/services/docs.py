"""Adding and replacing docs."""

from uuid import UUID

from django.db.models.functions import Now

from memory.db import sql
from memory.errors import Conflict
from memory.inputs.records import NewDoc
from memory.models import Doc
from memory.services import expiry, owners
from memory.services.common import values
from memory.services.common.transactions import write
from memory.services.expiry import expiry_fields
from memory.services.indexing import passages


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
