"""The jobs that distil messages into facts, and where each fact came from."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from memory.db.constraints import Trigger
from memory.db.fields import ArrayField
from memory.models.base import TenantModel, Timestamped, primary_key, tenant_constraints, tenant_fk, timestamps_trigger

# An extracted fact is deleted with its last source. Unless it had expired, what it superseded is left as if the fact
# had never existed.
LAST_SOURCE = """
    DECLARE fact memory_memory;
    BEGIN
        -- Locked first, or two deletes could each leave the fact to the other's source.
        SELECT * INTO fact FROM memory_memory WHERE memory_id = OLD.memory_id AND extracted FOR UPDATE;
        IF NOT FOUND THEN
            RETURN NULL;
        ELSIF EXISTS (SELECT FROM memory_source WHERE memory_id = fact.memory_id) THEN
            UPDATE memory_memory SET expires_at = least(expires_at, memory_sources_expire(memory_id))
            WHERE memory_id = fact.memory_id;
            RETURN NULL;
        END IF;
        UPDATE memory_memory SET superseded_at = fact.superseded_at, superseded_by_id = fact.superseded_by_id
        WHERE superseded_by_id = fact.memory_id AND (fact.expires_at > statement_timestamp()) IS NOT FALSE;
        DELETE FROM memory_memory WHERE memory_id = fact.memory_id;
        RETURN NULL;
    END;
"""


class Job(TenantModel, Timestamped):
    """An extraction job. It holds ids and never text, so a message that is deleted is gone from it too."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = "job"

    id = primary_key("job_id")
    user = tenant_fk("memory.User")
    agent = tenant_fk("memory.Agent", null=True)
    session = tenant_fk("memory.Session")
    entry_ids = ArrayField(models.UUIDField(), editable=False)
    state = models.CharField(choices=State, default=State.QUEUED)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    facts = models.PositiveIntegerField(default=0, help_text="How many it stored.")
    retry_at = models.DateTimeField(null=True, db_default=Now(), help_text="When a worker may next take it.")

    class Meta:
        verbose_name = "extraction job"
        indexes = [
            models.Index(name="memory_job_due", fields=["retry_at"], condition=Q(retry_at__isnull=False)),
            models.Index(name="memory_job_state", fields=["state", "updated_at"]),
        ]
        constraints = [*tenant_constraints("job", "user", "agent", "session"), timestamps_trigger("job")]

    def __str__(self) -> str:
        return f"job for {len(self.entry_ids)} messages"


class Source(TenantModel):
    """A message that a fact was drawn from."""

    id = primary_key("source_id")
    memory = tenant_fk("memory.Memory", related_name="sources", on_delete=models.DO_NOTHING, db_index=False)
    entry = tenant_fk("memory.Entry", related_name="facts", on_delete=models.DO_NOTHING)

    class Meta:
        constraints = [
            *tenant_constraints("source", "memory", "entry"),
            models.UniqueConstraint(name="memory_source_once", fields=["memory", "entry", "developer"]),
            Trigger(
                name="memory_source_last",
                event="AFTER DELETE",
                body=LAST_SOURCE,
            ),
        ]

    def __str__(self) -> str:
        return f"message {self.entry_id}"
