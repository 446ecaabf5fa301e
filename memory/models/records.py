"""What memories, messages and docs share: owners, times, expiry, and passages that follow them."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, Unpack, cast

from django.db import models, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.dispatch import Signal
from django.utils.module_loading import import_string

from memory.contract.arguments import RankingOptions
from memory.contract.conf import settings
from memory.contract.inputs.base import parse
from memory.contract.inputs.reading import Ranking, RecordFilters
from memory.contract.validation import has_time
from memory.db.changes import signal_trigger
from memory.db.constraints import Trigger
from memory.db.executor import async_twin
from memory.db.fields import GinIndex, LanguageField, MetadataField, SetByTrigger
from memory.db.filters import MatchesFilter
from memory.db.registry import registrations
from memory.models.base import QuerySet, TenantModel, Timestamped, tenant_constraints, tenant_fk, timestamps_trigger
from memory.models.validity import UNEXPIRED
from memory.models.visibility import Visibility
from memory.types import Hits

# Sent with `ids` and `using` by the bulk paths, which Django gives no signal of its own.
records_changed = Signal()

S = TypeVar("S", bound="Searchable")
R = TypeVar("R", bound="OwnedRecord")


class Text(NamedTuple):
    """A piece of a record to index. `heading` goes before each of its chunks."""

    position: int
    heading: str
    body: str
    role: str = ""  # of who said it, in a message


class SearchableQuerySet(QuerySet[S]):
    def unexpired(self) -> Self:
        return self.filter(UNEXPIRED)

    def expired(self) -> Self:
        return self.filter(expires_at__lte=Now())

    def servable(self) -> Self:
        """Leaves out expired rows, and mirrors of a model that this process has not registered and so cannot check."""
        if self.model.kind != "doc":
            return self.unexpired()
        registered = (Q(source__startswith=each.source("")) for each in list(registrations.values()))
        return self.unexpired().filter(reduce(or_, registered, Q(source=None)))

    def in_shared_index(self) -> Self:
        """Those that the developer's live index covers."""
        return self

    def matching(self, filter: dict[str, Any] | None) -> Self:
        """Narrow by the `filter` language of search."""
        return self.filter(MatchesFilter(self.model.filtered_field, filter)) if filter else self

    def update(self, **values: Any) -> int:
        if isinstance(values.get("occurred_at"), date):
            values.setdefault("has_time", has_time(values["occurred_at"]))
        if self.model.indexed_fields.isdisjoint(values):
            return self.change(**values)
        with transaction.atomic(self.db):
            ids = list(self.values_list("pk", flat=True))
            count = self.change(**values)
            records_changed.send(self.model, ids=ids, using=self.db)
        return count

    def bulk_create(self, objs: Iterable[S], *args: Any, **kwargs: Any) -> list[S]:
        for record in (objs := list(objs)):
            record.complete()
        with transaction.atomic(self.db):
            created = super().bulk_create(objs, *args, **kwargs)
            records_changed.send(self.model, ids=[record.pk for record in created], using=self.db)
        return created

    def insert(self, records: list[S], **kwargs: Any) -> list[S]:
        """`bulk_create` for services, which index what they write themselves."""
        return super().bulk_create(records, **kwargs)

    def change(self, **values: Any) -> int:
        """`update` for services, which index what they change themselves."""
        return super().update(**values)


class Searchable(TenantModel, Timestamped):
    kind: ClassVar[str]
    filtered_field: ClassVar[str] = "metadata"
    sends_signals = True
    indexed_fields: ClassVar[frozenset[str]]

    ttl = models.DurationField(
        "time to live",
        null=True,
        blank=True,
        help_text="Sets the expiry, counted from now or the last refresh.",
    )
    expires_at = SetByTrigger(null=True, blank=True)
    # False once raw SQL has changed the text or added the row; upkeep then indexes it.
    indexed = models.BooleanField(default=False, db_default=False, editable=False)
    index_error = models.TextField(default="", db_default="", editable=False, help_text="Why upkeep set it aside.")

    class Meta:
        abstract = True
        indexes = [
            models.Index(name="memory_%(class)s_expiry", fields=["expires_at"], condition=Q(expires_at__isnull=False)),
            models.Index(name="memory_%(class)s_unindexed", fields=["id"], condition=Q(indexed=False)),
        ]

    def save(self, **kwargs: Any) -> None:
        self.complete()
        using = kwargs["using"] = kwargs.get("using") or self._state.db or type(self)._default_manager.all().db
        if not self._state.adding and self.pk and using == self._state.db and not kwargs.get("force_insert"):
            kwargs["force_update"] = True  # or saving a stale instance would bring a forgotten row back
        # `post_save` runs outside Django's own transaction, but text and passages must commit together.
        with transaction.atomic(using):
            super().save(**kwargs)
            if kwargs.get("force_update"):  # a trigger may have changed the expiry, and the next save would undo that
                self.refresh_from_db(using, fields=["expires_at"])

    def complete(self) -> None:
        """What `save` and `bulk_create` fill in."""
        if self._state.adding and self.ttl is None and self.expires_at is None:
            self.ttl = settings().default_ttl(self.kind)

    def texts(self) -> list[Text]:
        raise NotImplementedError


class RecordQuerySet(SearchableQuerySet[R]):
    def visible(self, visibility: Visibility) -> Self:
        return self.filter(visibility.visible(self.model.kind == "message"))

    def current(self, as_of: datetime | None = None) -> Self:
        """What holds now, or held at that event time."""
        return self if as_of is None else self.filter(occurred_at__lte=as_of)

    def narrowed(self, by: RecordFilters) -> Self:
        """What may be served, within the filter and the bounds on event time."""
        bounds = {"occurred_at__gte": by.after, "occurred_at__lt": by.before}
        within = self.filter(**{lookup: moment for lookup, moment in bounds.items() if moment})
        return within.servable().current(by.as_of).matching(by.filter)

    def containing(self, metadata: dict[str, Any]) -> Self:
        return self.filter(metadata__contains=metadata)

    def hybrid_search(self, query: str, **options: Unpack[RankingOptions]) -> Hits[R]:
        """The best of these rows, each with `score`, `similarity`, `relevance`, `passage` and `explain`."""
        # It is imported by name, since the services import the models.
        search = import_string("memory.services.integration.querysets.search_records")
        return search(self, parse(Ranking, {"query": query, **options}))

    ahybrid_search = async_twin(hybrid_search)


class OwnedRecord(Searchable):
    user = tenant_fk("memory.User", null=True, db_index=False)
    agent = tenant_fk("memory.Agent", null=True, db_index=False)
    session = tenant_fk("memory.Session", null=True, db_index=False)
    metadata = MetadataField()
    language = LanguageField(blank=True, db_default="", default="", help_text="Empty means the store's language.")
    occurred_at = models.DateTimeField(db_default=Now(), blank=True, help_text="Event time. Empty means now.")
    # A date alone is stored as midnight in UTC. This marks a real moment that happens to fall there.
    has_time = models.BooleanField(default=False, db_default=False, editable=False)

    # Typed as the queryset whose methods it has, since a user's type checker may lack Django's plugin.
    objects: ClassVar[RecordQuerySet[Self]] = cast(Any, RecordQuerySet.as_manager())

    class Meta(Searchable.Meta):
        abstract = True
        indexes = [
            *Searchable.Meta.indexes,
            *(
                models.Index(
                    name=f"memory_%(class)s_{owner}",
                    fields=[owner, "created_at", "id"],
                    condition=Q(**{f"{owner}__isnull": False}),
                )
                for owner in ("user", "agent", "session")
            ),
            GinIndex(name="memory_%(class)s_metadata", fields=["metadata"], opclasses=["jsonb_path_ops"]),
        ]

    def complete(self) -> None:
        super().complete()
        self.has_time |= has_time(self.occurred_at)


def passage_constraints(table: str, *, text: Iterable[str], copied: Iterable[str]) -> list[models.BaseConstraint]:
    """Whatever changes a row, its passages go with the `text` columns and follow the `copied` ones."""

    def changed(columns: Iterable[str]) -> str:
        old, new = (", ".join(f"{row}.{column}" for column in columns) for row in ("OLD", "NEW"))
        return f"ROW({old}) IS DISTINCT FROM ROW({new})"

    columns = ", ".join(copied)
    moved = f"SELECT {table}_id, {columns} FROM new_rows EXCEPT SELECT {table}_id, {columns} FROM old_rows"
    return [
        models.CheckConstraint(
            name=f"memory_{table}_ttl",
            condition=Q(ttl__gt=timedelta(0)) | Q(ttl__isnull=True),
            violation_error_message="The time to live must be positive.",
        ),
        Trigger(
            name=f"memory_{table}_expires",
            event="BEFORE INSERT OR UPDATE OF ttl",
            body="""
                IF NEW.ttl IS DISTINCT FROM OLD.ttl AND NEW.expires_at IS NOT DISTINCT FROM OLD.expires_at THEN
                    NEW.expires_at = statement_timestamp() + make_interval(secs => extract(epoch FROM NEW.ttl));
                END IF;
                RETURN NEW;
            """,
        ),
        Trigger(
            name=f"memory_{table}_passages",
            event="BEFORE UPDATE",
            body=f"""
                IF {changed(text)} THEN
                    DELETE FROM memory_passage WHERE {table}_id = OLD.{table}_id;
                    NEW.indexed = false;
                    NEW.index_error = '';
                END IF;
                RETURN NEW;
            """,
        ),
        # It runs once per statement. Row by row, each update of the tally would leave a dead row for the next to skip.
        Trigger(
            name=f"memory_{table}_copies",
            event="AFTER UPDATE",
            each="REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT",
            body=f"""
                IF EXISTS ({moved}) THEN
                    EXECUTE 'UPDATE memory_passage p SET ({columns}) = ROW({", ".join(f"r.{name}" for name in copied)})
                             FROM ({moved}) moved, memory_{table} r
                             WHERE r.{table}_id = moved.{table}_id AND p.{table}_id = moved.{table}_id';
                END IF;
                RETURN NULL;
            """,
        ),
        timestamps_trigger(table, ignoring=("indexed", "index_error", "expires_at", "fingerprint")),
    ]


def record_constraints(
    table: str, *, text: Iterable[str], copied: Iterable[str] = (), also_written: Iterable[str] = ()
) -> list[models.BaseConstraint]:
    return [
        *tenant_constraints(table, "user", "agent", "session", referenced=True),
        models.CheckConstraint(
            name=f"memory_{table}_has_owner",
            condition=Q(user__isnull=False) | Q(agent__isnull=False) | Q(session__isnull=False),
            violation_error_message="Choose a user, an agent or a session.",
        ),
        signal_trigger(table, (*text, *also_written, "metadata", "occurred_at", "user_id", "agent_id", "session_id")),
        *passage_constraints(
            table,
            text=text,
            copied=(
                "developer_id",
                "user_id",
                "agent_id",
                "session_id",
                "occurred_at",
                "has_time",
                "expires_at",
                *copied,
            ),
        ),
    ]
