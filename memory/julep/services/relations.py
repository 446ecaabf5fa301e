"""Relations between the messages of a session."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memory.infos import RelationInfo
from memory.models import Entry, Relation, Session
from memory.services.common import lookup, values
from memory.services.common.resources import Resource


class RelationResource(Resource):
    model, info, parent = Relation, RelationInfo, Session
    unique = {"relation_once": "relation"}

    def shown(self, rows: QuerySet[Relation]) -> QuerySet[Relation]:
        return rows.annotate(is_leaf=~Exists(Relation.objects.filter(head=OuterRef("tail"))))

    def value(self, row: Relation) -> RelationInfo:
        return values.value(RelationInfo, row, head=str(row.head_id), tail=str(row.tail_id))

    def assign(self, row: Relation, fields: dict[str, Any]) -> None:
        messages = Entry.objects.filter(session_id=row.session_id).unexpired()
        ends = {
            end: lookup.one(lookup.by_id(messages, fields[end]), fields[end])
            for end in ("head", "tail")
            if end in fields
        }
        super().assign(row, fields | ends)
