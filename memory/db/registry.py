"""The host's models whose rows are searchable. Each row has a doc as its mirror."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.db import router
from django.db.models import Model, QuerySet
from django.dispatch import Signal

from memory.contract import accounts, validation
from memory.db import internals
from memory.types import Id, UserId

M = TypeVar("M", bound=Model)
registered = Signal()  # internal: the receivers are connected on it


class RowOwners(NamedTuple):
    developer: str
    user: str | None
    agent: str | None


@dataclass(frozen=True)
class Registration:
    model: Any
    queryset: QuerySet[Any]
    options: dict[str, Any]  # each is a value, or a function of the row

    @property
    def label(self) -> str:
        return self.model._meta.label_lower

    def source(self, pk: Any) -> str:
        """What a mirror knows its row by."""
        return f"{self.label}:{pk}"

    def rows(self) -> QuerySet[Any]:
        """The registered rows, read from the primary, since a replica could still show a row's old owner."""
        return self.queryset.using(internals.chosen_alias(self.queryset) or router.db_for_write(self.model))

    def option(self, name: str, row: Any) -> Any:
        option = self.options[name]
        return option(row) if callable(option) else option

    def owners(self, row: Any) -> RowOwners | None:
        """The row's owners, or `None` if an owner's function gives nobody, as the row would reach too many readers."""
        found = {}
        for name in RowOwners._fields:
            if self.options[name] is not None:
                if (owner := self.option(name, row)) in (None, ""):
                    return None
                with validation.for_field(name):
                    found[name] = validation.key(
                        accounts.user_id(owner) if name == "user" else validation.id_text(owner)
                    )
        return RowOwners(found.get("developer", "default"), found.get("user"), found.get("agent"))


registrations: dict[str, Registration] = {}  # by label


def register(
    model: type[M],
    *,
    text: Callable[[M], str | None] | str,
    title: Callable[[M], str | None] | str = str,
    user: Callable[[M], UserId | None] | UserId | None = None,
    agent: Callable[[M], Id | None] | Id | None = None,
    developer: Callable[[M], Id | None] | Id | None = None,
    queryset: QuerySet[M] | None = None,
) -> None:
    """Make a model's rows searchable beside memories. Call it from your app's `ready`."""
    rows = model._default_manager.all() if queryset is None else queryset.all()
    if user is None and agent is None:
        raise ImproperlyConfigured(f"Say who may find {model.__name__} rows, with `user`, `agent` or both.")
    if rows.model is not model or rows.query.is_sliced or rows.query.values_select:
        raise ImproperlyConfigured(f"`queryset` must give {model.__name__} instances, and must not be sliced.")
    if isinstance(text, str) and hasattr(model, text):
        raise ImproperlyConfigured(f"`text` takes a function of the row, such as `lambda row: row.{text}`.")
    if model._meta.label_lower in registrations:
        raise ImproperlyConfigured(f"{model.__name__} is registered already.")
    options = {"text": text, "title": title, "user": user, "agent": agent, "developer": developer}
    registrations[model._meta.label_lower] = Registration(model, rows, options)
    registered.send(model)


def unregister(model: type[Model]) -> None:
    """Its rows are no longer followed. `memory_sync --prune` removes their mirrors."""
    registrations.pop(model._meta.label_lower, None)


def of_model(model: Any) -> list[Registration]:
    """The registrations that a save of this model concerns. It may be a proxy or a child of the registered one."""
    return [each for each in registrations.values() if issubclass(model, each.model._meta.concrete_model)]
