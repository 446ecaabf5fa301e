"""Finding a row by the id that callers know it by."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, Model, Q, QuerySet

from memory.contract import accounts, validation
from memory.contract.errors import NotFound
from memory.models import Agent, User

M = TypeVar("M", bound=Model)


def validate_id(id: Any, field: str = "id") -> str:
    with validation.for_field(field):
        return validation.identifier(id)


def as_uuid(id: Any) -> UUID | None:
    try:
        return UUID(str(id))
    except ValueError:
        return None


def by_id(rows: QuerySet[M], id: Any) -> QuerySet[M]:
    with validation.for_field("id"):
        id = validation.key(accounts.user_id(id)) if rows.model is User else validation.identifier(id)
    if issubclass(rows.model, User | Agent):  # these are found by id, or else by the name that writes use
        return rows.filter(Q(public_id=id) | Q(~Exists(rows.filter(public_id=id)), external_id=id))
    if hasattr(rows.model, "public_id"):
        return rows.filter(public_id=id)
    pk = as_uuid(id)
    return rows.filter(pk=pk) if pk else rows.none()


def not_found(model: Any, id: Any) -> NotFound:
    return NotFound(f"there is no {model._meta.verbose_name} {str(id)[:100]!r}")


def one(rows: QuerySet[M], id: Any) -> M:
    for row in rows[:1]:
        return row
    raise not_found(rows.model, id)


def get(model: type[M], developer_id: UUID, id: Any) -> M:
    return one(by_id(model._default_manager.filter(developer_id=developer_id), id), id)
