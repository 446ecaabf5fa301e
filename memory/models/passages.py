"""The derived tables that serve all search. They can be rebuilt from the records at any time."""

from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Now
from pgvector.django import HalfVectorField

from memory.db.constraints import TableOption, Trigger
from memory.db.fields import ArrayField, GinIndex, SearchVectorField
from memory.models.base import QuerySet, TenantModel, primary_key, tenant_constraints, tenant_fk, unchecked_developer_fk
from memory.models.kinds import KINDS

RECORD_FIELDS = [kind.model_name for kind in KINDS.values()]
TERMS = Func(
    Func(F("terms"), Value(" "), function="string_to_array", output_field=ArrayField(models.TextField())),
    function="array_to_tsvector",
    output_field=SearchVectorField(),
)


def copied_fk(to: str, *, null: bool = True) -> Any:
    """A key that a trigger copies from a row whose own foreign key has been checked."""
    return tenant_fk(to, null=null, on_delete=models.DO_NOTHING, db_index=False, related_name="+")


class ScopedRow(TenantModel):
    """The columns that decide who sees a passage."""

    developer = unchecked_developer_fk()
    search_index = copied_fk("memory.SearchIndex", null=False)
    kind = models.CharField()
    user = copied_fk("memory.User")
    agent = copied_fk("memory.Agent")
    session = copied_fk("memory.Session")
    namespace = ArrayField(models.TextField(db_collation="C"), null=True, blank=True)

    class Meta:
        abstract = True


def scope_indexes(table: str, *then: str) -> list[models.Index]:
    conditions = {
        "user": None,
        "agent": Q(agent__isnull=False),
        "session": Q(session__isnull=False),
        "namespace": Q(namespace__isnull=False),
    }
    return [
        models.Index(name=f"memory_{table}_{field}", fields=["search_index", field, *then], condition=condition)
        for field, condition in conditions.items()
    ]


SCOPE = "developer_id, search_index_id, kind, user_id, agent_id, session_id, namespace"
RANKED_BY = "position, terms, traits, digest, embedding, occurred_at, has_time, expires_at, superseded_at, pinned"
UNJUDGED = Q(judged=False, chunk=0, kind__in=["memory", "message"])
TALLY = """
    WITH change AS (
        SELECT md5(ROW({place})::text)::uuid AS place, {place}, sum(passages) AS passages, bit_xor(stamp) AS checksum
        FROM ({rows}) changed GROUP BY {place} HAVING sum(passages) <> 0 OR bit_xor(stamp) <> 0
    ), merged AS (
        DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(
            SELECT tally_id FROM memory_tally
            WHERE place = ANY(ARRAY(SELECT place FROM change))
              AND current_setting('transaction_isolation') = 'read committed'
            FOR UPDATE SKIP LOCKED))
        RETURNING place, {place}, passages, checksum
    )
    INSERT INTO memory_tally (tally_id, place, {place}, passages, checksum)
    SELECT memory_uuid7(), place, {place}, sum(passages), bit_xor(checksum)
    FROM (TABLE change UNION ALL TABLE merged) parts
    GROUP BY place, {place} HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0;
    RETURN NULL;
"""


def tally_trigger(event: str, **sides: int) -> Trigger:
    rows = " UNION ALL ".join(f"SELECT {SCOPE}, stamp, {n} AS passages FROM {side}_rows" for side, n in sides.items())
    return Trigger(
        name=f"memory_passage_tally_{event.lower()}",
        event=f"AFTER {event}",
        each=f"REFERENCING {' '.join(f'{side.upper()} TABLE AS {side}_rows' for side in sides)} FOR EACH STATEMENT",
        body=TALLY.format(place=SCOPE, rows=rows),
    )


def record_fk(to: str) -> Any:
    return tenant_fk(to, null=True, on_delete=models.DO_NOTHING, db_index=False, related_name="passages")


class PassageQuerySet(QuerySet["Passage"]):
    def with_terms(self, terms: list[str]) -> Self:
        """The passages that have all of these terms, found through the GIN index."""
        query = Value(" & ".join(f"'{term}'" for term in terms))
        return self.filter(
            Func(
                TERMS,
                query,
                template="%(expressions)s::tsquery",
                arg_joiner=" @@ ",
                output_field=models.BooleanField(),
            )
        )


class Passage(ScopedRow):
    """A chunk of a record. Its text never changes, so a late vector cannot land on other words.

    One of the kind "statement" is a sentence of a message. Its `chunk` is -1 less the place where it starts there.
    """

    id = primary_key("passage_id")
    memory = record_fk("memory.Memory")
    entry = record_fk("memory.Entry")
    doc = record_fk("memory.Doc")
    item = record_fk("memory.Item")
    position = models.IntegerField(help_text="A message's place in its session, or a snippet's in its doc.")
    chunk = models.IntegerField()
    speaker = models.CharField(blank=True)
    heading = models.TextField(blank=True)
    text = models.TextField()
    language = models.CharField()
    terms = models.TextField(blank=True, help_text="The analysed words, repeats included.")
    traits = models.IntegerField(db_default=0, help_text="The flags of `text.traits`.")
    judged = models.BooleanField(db_default=False, help_text="Whether the classifiers have seen it.")
    scores = models.BinaryField(null=True, help_text="How surely it is lasting, of its kind, and of each topic.")
    first_day = models.DateField(null=True, blank=True, help_text="Of the days that it speaks of, as by “tomorrow”.")
    last_day = models.DateField(null=True, blank=True)
    pinned = models.BooleanField(db_default=False)
    digest = models.BigIntegerField(db_default=0, help_text="Of the record's whole text; 0 if unknown.")
    embedding = HalfVectorField(null=True, blank=True, editable=False)
    occurred_at = models.DateTimeField(db_default=Now())
    has_time = models.BooleanField(db_default=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    superseded_at = models.DateTimeField(null=True, blank=True)
    retry_at = models.DateTimeField(null=True, blank=True, help_text="When a worker may next try to embed it.")
    attempts = models.PositiveIntegerField(db_default=0)
    error = models.TextField(blank=True, db_default="")
    # New with every change that search could notice. Cached arrays are checked against these.
    stamp = models.BigIntegerField(db_default=Func(function="memory_stamp"), editable=False)
    stamped_at = models.DateTimeField(db_default=Now(), editable=False)

    objects: ClassVar[Any] = PassageQuerySet.as_manager()

    class Meta:
        indexes = [
            *scope_indexes("passage", "stamped_at"),
            GinIndex(TERMS, name="memory_passage_terms"),
            models.Index(name="memory_passage_waiting", fields=["retry_at"], condition=Q(retry_at__isnull=False)),
            models.Index(name="memory_passage_unjudged", fields=["search_index", "session"], condition=UNJUDGED),
        ]
        constraints = [
            *tenant_constraints("passage", "search_index", *RECORD_FIELDS),
            *(
                models.UniqueConstraint(
                    name=f"memory_passage_of_{field}",
                    fields=[field, "search_index", "chunk"],
                    condition=Q(**{f"{field}__isnull": False}),
                )
                for field in RECORD_FIELDS
            ),
            Trigger(
                name="memory_passage_stamped",
                event=f"BEFORE UPDATE OF {SCOPE}, {RANKED_BY}",
                body="NEW.stamp = memory_stamp();\nNEW.stamped_at = statement_timestamp();\nRETURN NEW;",
            ),
            # Without this, PostgreSQL moves each vector out of its row, and reading a scope takes a lookup for each.
            TableOption(name="memory_passage_inline", option="toast_tuple_target", value=8160),
            tally_trigger("INSERT", new=1),
            tally_trigger("UPDATE", old=-1, new=1),
            tally_trigger("DELETE", old=-1),
            Trigger(
                name="memory_passage_tally_truncate",
                event="AFTER TRUNCATE",
                each="FOR EACH STATEMENT",
                body="DELETE FROM memory_tally;\nRETURN NULL;",
            ),
        ]

    def __str__(self) -> str:
        return self.text[:80]


class Tally(ScopedRow):
    """Summed over a scope, these rows give its passages' count and the XOR of their stamps.

    A writer adds a row and folds in those that nobody holds, so it never waits for another.
    """

    id = primary_key("tally_id")
    place = models.UUIDField(db_index=True)
    passages = models.BigIntegerField()
    checksum = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "tallies"
        indexes = scope_indexes("tally")

    def __str__(self) -> str:
        return f"{self.passages} passages"
