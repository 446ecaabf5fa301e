"""Create, read, change and delete for the tables that need no indexing. Subclasses add what differs."""

from typing import Any, ClassVar
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import Input
from memory.contract.inputs.directory import Directory
from memory.contract.replies import Deleted
from memory.db import connections, sql
from memory.db.filters import MatchesFilter
from memory.services.common import deletion, lookup, paging, values
from memory.services.common.transactions import write
from memory.types import Page


class Resource:
    """One developer's rows of one model, or those of them under one parent."""

    model: ClassVar[Any]
    info: ClassVar[Any]
    parent: ClassVar[Any] = None  # the model that it is nested under
    merged: ClassVar[tuple[str, ...]] = ("metadata",)  # `update` merges these one level deep
    kept: ClassVar[tuple[str, ...]] = ()  # `replace` leaves these alone unless they are given
    unique: ClassVar[dict[str, str]] = {}  # the end of a constraint's name, and the field to blame

    def __init__(self, developer_id: UUID, parent_id: Any = None, **within: Any) -> None:
        self.developer_id = developer_id
        self.within = within
        if parent_id is not None:
            within[self.parent._meta.model_name] = lookup.get(self.parent, developer_id, parent_id)

    def rows(self) -> QuerySet[Any]:
        return self.model.objects.for_developer(self.developer_id).filter(**self.within)

    def shown(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Adds to the queryset all that `value` needs to read."""
        return rows

    def value(self, row: Any) -> Any:
        return values.value(self.info, row)

    def narrowed(self, query: Any) -> QuerySet[Any]:
        rows = self.rows()
        for name, needs in (("filter", "metadata"), ("external_id", "external_id")):
            if getattr(query, name) and not hasattr(self.model, needs):
                raise InvalidInput(f"a {self.model._meta.verbose_name} has no {needs}", field=name)
        rows = rows.filter(MatchesFilter("metadata", query.filter)) if query.filter else rows
        return rows.filter(external_id=query.external_id) if query.external_id else rows

    def values_of(self, fields: Input) -> dict[str, Any]:
        return vars(fields)

    def assign(self, row: Any, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(row, name, value)
        self.save(row)

    def find(self, id: Any) -> Any:
        return lookup.one(lookup.by_id(self.rows(), id), id)

    def get(self, id: Any) -> Any:
        return self.value(lookup.one(self.shown(lookup.by_id(self.rows(), id)), id))

    def list(self, query: Directory) -> Page[Any]:
        return paging.page(self.shown(self.narrowed(query)), query, self.value)

    def create(self, fields: Input) -> Any:
        return self.writing(lambda: self._saved(self.new(), self.values_of(fields)))

    def upsert(self, id: Any, fields: Input) -> Any:
        def run() -> Any:
            self._lock(id)
            if not hasattr(self.model, "public_id"):
                raise InvalidInput(f"the id of a {self.model._meta.verbose_name} cannot be chosen", field="id")
            if row := self._locked(id).first():
                return self._saved(row, self._replacing(fields))
            return self._saved(self.new(public_id=lookup.validate_id(id)), self.values_of(fields))

        return self.writing(run)

    def replace(self, id: Any, fields: Input) -> Any:
        return self.writing(lambda: self._saved(lookup.one(self._locked(id), id), self._replacing(fields)))

    def update(self, id: Any, fields: Input) -> Any:
        def run() -> Any:
            row = lookup.one(self._locked(id), id)
            given = {name: value for name, value in fields.given().items() if value is not None}
            merged = {name: getattr(row, name) | given[name] for name in self.merged if name in given}
            return self._saved(row, given | merged)

        return self.writing(run)

    def delete(self, id: Any) -> Deleted:
        self.writing(lambda: self.erase(lookup.one(self._locked(id), id)))
        return Deleted.now(id)

    def erase(self, row: Any) -> None:
        deletion.delete(self.model.objects.filter(pk=row.pk))

    def save(self, row: Any) -> None:
        try:
            with transaction.atomic(connections.alias()):
                row.save(using=connections.alias())
        except IntegrityError as error:
            constraint = getattr(getattr(error.__cause__, "diag", None), "constraint_name", "") or ""
            for ending, field in self.unique.items():
                if constraint.endswith(ending):
                    raise Conflict(f"another {self.model._meta.verbose_name} has that value", field=field) from None
            raise

    def new(self, **fields: Any) -> Any:
        return self.model(developer_id=self.developer_id, **self.within, **fields)

    def _lock(self, id: Any) -> None:
        sql.lock([sql.lock_key(self.model.__name__, self.developer_id, id)])

    def _locked(self, id: Any) -> QuerySet[Any]:
        return lookup.by_id(self.rows(), id).select_for_update(no_key=True, of=["self"])

    def _replacing(self, fields: Input) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.values_of(fields).items()
            if name not in self.kept or fields.given().get(name) is not None
        }

    def _saved(self, row: Any, fields: dict[str, Any]) -> Any:
        self.assign(row, dict(fields))
        return self.value(self.shown(self.model.objects.filter(pk=row.pk)).get())

    def writing(self, work: Any) -> Any:
        return write(lambda _: work())(self.developer_id)
