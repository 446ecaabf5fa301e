"""Key-value items, as LangGraph's store has them."""

from typing import Any, ClassVar, Self
from uuid import UUID

from django.db import models
from django.db.models import Q

from memory import namespaces
from memory.contract.conf import settings
from memory.db.changes import signal_trigger
from memory.db.fields import ArrayField, GinIndex, ValueField
from memory.models.base import primary_key, tenant_constraints, tenant_fk
from memory.models.records import Searchable, SearchableQuerySet, Text, passage_constraints
from memory.models.visibility import under
from memory.text.json_paths import texts_at

TEXT = ("value", "fields", "private")


class ItemQuerySet(SearchableQuerySet["Item"]):
    def in_shared_index(self) -> Self:
        return self.filter(private=False)

    def of_user(self, external_id: str, user_id: UUID | None) -> Self:
        """A user's items. They are matched by `NAMESPACE_USERS` too, which covers those put before it was set."""
        theirs = Q(user_id=user_id) if user_id else Q(pk__in=[])
        for pattern in settings().NAMESPACE_USERS:
            labels = [namespaces.label_for(external_id) if part == namespaces.USER else part for part in pattern]
            fixed = labels[: labels.index("*")] if "*" in labels else labels
            rest = {f"namespace__{i}": label for i, label in enumerate(labels) if label != "*"}
            theirs |= under(fixed) & Q(**rest, namespace__len__gte=len(labels))
        return self.filter(theirs)


class Item(Searchable):
    kind = "item"
    screened_fields = ("value",)
    filtered_field = "value"
    indexed_fields = frozenset(TEXT)

    id = primary_key("item_id")
    namespace = ArrayField(models.TextField(db_collation="C"), validators=[namespaces.validate])
    key = models.CharField(db_collation="C", blank=True)
    value = ValueField(blank=True)
    user = tenant_fk("memory.User", null=True, help_text="Set from the namespace, by NAMESPACE_USERS.")
    fields = ValueField(default=list, blank=True, help_text='The paths of the texts to index; "$" is the whole value.')
    private = models.BooleanField(default=False, editable=False, help_text="Indexed by an adapter's own embedder.")

    objects: ClassVar[Any] = ItemQuerySet.as_manager()

    class Meta(Searchable.Meta):
        indexes = [
            *Searchable.Meta.indexes,
            GinIndex(name="memory_item_value", fields=["value"], opclasses=["jsonb_path_ops"]),
        ]
        constraints = [
            *tenant_constraints("item", "user", referenced=True),
            models.UniqueConstraint(name="memory_item_key", fields=["developer", "namespace", "key"]),
            signal_trigger("item", ("namespace", "key", "value")),
            *passage_constraints("item", text=TEXT, copied=("developer_id", "user_id", "namespace", "expires_at")),
        ]

    def __str__(self) -> str:
        return " / ".join([*self.namespace, self.key])

    def texts(self) -> list[Text]:
        found = (text for path in self.fields for text in texts_at(self.value, str(path)))
        return [Text(position, "", text) for position, text in enumerate(found)]
