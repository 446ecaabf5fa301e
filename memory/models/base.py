"""What every table shares: a tenant, a UUIDv7 key, and times that the database keeps."""

from itertools import pairwise
from typing import Any, Self, TypeVar
from uuid import UUID

from django.db import models
from django.db.models.functions import Now

from memory.db import connections
from memory.db.constraints import TenantForeignKey, TenantKey, Trigger
from memory.db.fields import IdField, uuid7

DEFAULT_DEVELOPER = UUID(int=0)
M = TypeVar("M", bound=models.Model)


def primary_key(column: str) -> Any:
    return models.UUIDField(primary_key=True, default=uuid7, editable=False, db_column=column)


def parent(to: str, *, null: bool = False, **options: Any) -> Any:
    """A foreign key that `tenant_rules` enforces, together with the tenant."""
    options = {"on_delete": models.CASCADE, "db_index": True, **options}
    return models.ForeignKey(to, null=null, blank=null, db_constraint=False, **options)


def tenant_rules(
    table: str, *parents: str, referenced: bool = False, on_delete: str = "CASCADE"
) -> list[models.BaseConstraint]:
    rules: list[models.BaseConstraint] = [
        TenantForeignKey(name=f"memory_{table}_{field}_fk", field=field, on_delete=on_delete) for field in parents
    ]
    if referenced:
        rules.append(TenantKey(name=f"memory_{table}_tenant"))
    return rules


def timestamps(table: str, *, ignoring: tuple[str, ...] = ()) -> Trigger:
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


def default_ids(table: str, *columns: str) -> Trigger:
    """Each of the columns, if blank, takes the value of the one before it; the first, the primary key."""
    chain = pairwise([f"{table}_id::text", *columns])
    fills = [f"NEW.{to} = coalesce(nullif(NEW.{to}, ''), NEW.{source});" for source, to in chain]
    return Trigger(name=f"memory_{table}_ids", event="BEFORE INSERT OR UPDATE", body="\n".join([*fills, "RETURN NEW;"]))


def append_only(table: str, parent_table: str, parent_column: str) -> Trigger:
    return Trigger(
        name=f"memory_{table}_stays",
        event="BEFORE UPDATE OR DELETE",
        body=f"""
            IF TG_OP = 'DELETE' AND NOT EXISTS (SELECT FROM {parent_table} WHERE {parent_column} = OLD.{parent_column})
            THEN RETURN OLD; END IF;
            RAISE restrict_violation USING MESSAGE = 'memory_{table} is append-only; a row goes only with its parent';
        """,
    )


def unchecked_tenant() -> Any:
    """For rows that take their tenant from one whose foreign key has been checked."""
    return parent(
        "memory.Developer", on_delete=models.DO_NOTHING, default=DEFAULT_DEVELOPER, db_index=False, related_name="+"
    )


def public_id() -> Any:
    return IdField("id", db_default="", blank=True, editable=False, db_collation="C")


class QuerySet(models.QuerySet[M]):
    @property
    def db(self) -> str:
        instance = self._hints.get("instance")  # type: ignore[attr-defined]
        return self._db or (instance and instance._state.db) or connections.alias()  # type: ignore[attr-defined]

    def of(self, developer_id: UUID) -> Self:
        return self.filter(developer_id=developer_id)


class Timestamped(models.Model):
    created_at = models.DateTimeField(db_default=Now(), editable=False)
    updated_at = models.DateTimeField(db_default=Now(), editable=False)

    class Meta:
        abstract = True


class TenantModel(models.Model):
    developer = models.ForeignKey(
        "memory.Developer", models.PROTECT, default=DEFAULT_DEVELOPER, db_index=False, related_name="+"
    )

    objects = QuerySet.as_manager()

    class Meta:
        abstract = True
