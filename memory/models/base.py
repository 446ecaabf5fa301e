"""What every table shares: a tenant, a UUIDv7 key, and times that the database keeps."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID

from django.db import models, transaction
from django.db.models.functions import Now
from django.dispatch import Signal

from memory.contract import validation
from memory.db import changes, connections, internals
from memory.db.constraints import TenantForeignKey, TenantKey, Trigger
from memory.db.fields import IdField, uuid7
from memory.text import hooks

# Each is sent with `rows`: before the ORM deletes them, and before it changes the text of these messages.
about_to_delete = Signal()
about_to_edit = Signal()

DEFAULT_DEVELOPER = UUID(int=0)
M = TypeVar("M", bound=models.Model)


def primary_key(column: str) -> Any:
    return models.UUIDField(primary_key=True, default=uuid7, editable=False, db_column=column)


def tenant_fk(to: str, *, null: bool = False, **options: Any) -> Any:
    """A foreign key that `tenant_constraints` enforces, together with the tenant."""
    options = {"on_delete": models.CASCADE, "db_index": True, **options}
    return models.ForeignKey(to, null=null, blank=null, db_constraint=False, **options)


def tenant_constraints(
    table: str, *parents: str, referenced: bool = False, on_delete: str = "CASCADE"
) -> list[models.BaseConstraint]:
    rules: list[models.BaseConstraint] = [
        TenantForeignKey(name=f"memory_{table}_{field}_fk", field=field, on_delete=on_delete) for field in parents
    ]
    if referenced:
        rules.append(TenantKey(name=f"memory_{table}_tenant"))
    return rules


def timestamps_trigger(table: str, *, ignoring: tuple[str, ...] = ()) -> Trigger:
    """Keeps `created_at` fixed and `updated_at` true, whatever wrote the row."""
    bookkeeping = ",".join(("updated_at", *ignoring))
    return Trigger(
        name=f"memory_{table}_times",
        event="BEFORE UPDATE",
        body=f"""
            NEW.created_at = OLD.created_at;
            IF to_jsonb(NEW) - '{{{bookkeeping}}}'::text[] <> to_jsonb(OLD) - '{{{bookkeeping}}}'::text[] THEN
                NEW.updated_at = clock_timestamp();
            ELSE
                NEW.updated_at = greatest(NEW.updated_at, OLD.updated_at);
            END IF;
            RETURN NEW;
        """,
    )


def default_ids_trigger(table: str, *columns: str) -> Trigger:
    """Each of the columns, if blank, takes the value of the one before it; the first, the primary key."""
    chain = pairwise([f"{table}_id::text", *columns])
    fills = [f"NEW.{to} = coalesce(nullif(NEW.{to}, ''), NEW.{source});" for source, to in chain]
    return Trigger(name=f"memory_{table}_ids", event="BEFORE INSERT OR UPDATE", body="\n".join([*fills, "RETURN NEW;"]))


def append_only_trigger(table: str, parent_table: str, parent_column: str) -> Trigger:
    return Trigger(
        name=f"memory_{table}_stays",
        event="BEFORE UPDATE OR DELETE",
        body=f"""
            IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM {parent_table} WHERE {parent_column} = OLD.{parent_column})
            THEN RETURN OLD; END IF;
            RAISE restrict_violation USING MESSAGE = 'memory_{table} is append-only; a row goes only with its parent';
        """,
    )


def unchecked_developer_fk() -> Any:
    """For rows that take their tenant from one whose foreign key has been checked."""
    return tenant_fk(
        "memory.Developer", on_delete=models.DO_NOTHING, default=DEFAULT_DEVELOPER, db_index=False, related_name="+"
    )


def public_id() -> Any:
    return IdField("id", db_default="", blank=True, editable=False, db_collation="C")


def _deleted(rows: Any, delete: Callable[[], tuple[int, dict[str, int]]]) -> tuple[int, dict[str, int]]:
    """Signals, then deletes, since Django does not know of the rows that the database deletes with these."""
    if rows.query.is_sliced or rows.query.has_select_fields:
        return delete()  # Django refuses to delete such a queryset, with its own error
    with transaction.atomic(rows.db), changes.watched(rows.db):
        counts = Counter[str]()
        for _, of_the_host in about_to_delete.send(rows.model, rows=rows):
            counts.update(of_the_host)
        counts.update(delete()[1])
    return counts.total(), dict(counts)


class QuerySet(models.QuerySet[M]):
    @property
    def db(self) -> str:
        return internals.chosen_alias(self) or connections.alias()

    def for_developer(self, developer_id: UUID) -> Self:
        return self.filter(developer_id=developer_id)

    def update(self, **values: Any) -> int:
        model: Any = self.model
        values = model.screened(values)
        with model.watched(self.db):
            return super().update(**values)

    def bulk_create(self, objs: Iterable[M], *args: Any, **kwargs: Any) -> list[M]:
        rows: list[Any] = list(objs)
        for row in rows:
            row.screen()
        with self.model.watched(self.db):  # type: ignore[attr-defined]
            return super().bulk_create(rows, *args, **kwargs)

    def bulk_update(self, objs: Iterable[M], fields: Iterable[str], *args: Any, **kwargs: Any) -> int:
        rows: list[Any] = list(objs)
        for row in rows:
            row.screen(fields := list(fields))
        return super().bulk_update(rows, fields, *args, **kwargs)

    def delete(self) -> tuple[int, dict[str, int]]:
        return _deleted(self, super().delete)

    delete.queryset_only = True  # type: ignore[attr-defined]


class HookedModel(models.Model):
    """Leads the ORM's writes through `BEFORE_WRITE`, and has them send our signals."""

    screened_fields: ClassVar[tuple[str, ...]] = ()  # those that hold people's text
    sends_signals: ClassVar[bool] = False

    class Meta:
        abstract = True

    def save(self, **kwargs: Any) -> None:
        self.screen(kwargs.get("update_fields"))
        with self.watched(kwargs.get("using") or self._state.db):
            super().save(**kwargs)

    def delete(self, using: Any = None, keep_parents: bool = False) -> tuple[int, dict[str, int]]:
        rows = type(self).objects.using(using or self._state.db).filter(pk=self.pk)  # type: ignore[attr-defined]
        return _deleted(rows, partial(super().delete, using, keep_parents))

    @classmethod
    def watched(cls, using: str | None) -> AbstractContextManager[None]:
        return changes.watched(using) if cls.sends_signals else nullcontext()

    @classmethod
    def screened(cls, values: dict[str, Any]) -> dict[str, Any]:
        """These values of fields, as `BEFORE_WRITE` leaves them."""
        for name in cls.screened_fields if hooks.is_set() else ():
            if name in values:
                with validation.for_field(name):
                    values = values | cls.screened_field(name, values)
        return values

    @classmethod
    def screened_field(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        return {name: hooks.screened(values[name])}

    def screen(self, only: Iterable[str] | None = None) -> None:
        if hooks.is_set():
            loaded = vars(self)
            loaded.update(self.screened({name: loaded[name] for name in only or loaded if name in loaded}))


class Timestamped(models.Model):
    created_at = models.DateTimeField(db_default=Now(), editable=False)
    updated_at = models.DateTimeField(db_default=Now(), editable=False)

    class Meta:
        abstract = True


class TenantModel(HookedModel):
    developer = models.ForeignKey(
        "memory.Developer", models.PROTECT, default=DEFAULT_DEVELOPER, db_index=False, related_name="+"
    )

    objects = QuerySet.as_manager()

    class Meta:
        abstract = True
