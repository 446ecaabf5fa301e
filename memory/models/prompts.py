"""What a chat's prompts were made of, so that the next one can start with the same bytes."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from memory.db.fields import ArrayField, GinIndex
from memory.models.base import TenantModel, primary_key, tenant_constraints, tenant_fk


class Recall(TenantModel):
    """What one turn was given from memory. It holds ids, spans and reasons, and no copy of any text."""

    kind = "recall"

    id = primary_key("recall_id")
    session = tenant_fk("memory.Session", related_name="+", on_delete=models.DO_NOTHING)
    user = tenant_fk("memory.User", null=True, related_name="+", on_delete=models.DO_NOTHING)
    agent = tenant_fk("memory.Agent", null=True, related_name="+", on_delete=models.DO_NOTHING)
    entry = tenant_fk("memory.Entry", null=True, related_name="+", on_delete=models.DO_NOTHING)
    turn = models.CharField(blank=True, help_text="Its place in a prompt. It has none if it was made as a context.")
    today = models.DateField()
    lines = models.JSONField(default=list)
    records = ArrayField(models.UUIDField(), default=list, help_text="Those that its lines quote.")
    earlier = ArrayField(models.UUIDField(), default=list, help_text="The recalls that its prompt had already.")
    created_at = models.DateTimeField(db_default=Now(), editable=False)
    expires_at = models.DateTimeField(null=True, help_text="It has none while the chat's prompt repeats it.")

    class Meta:
        constraints = tenant_constraints("recall", "session", "user", "agent", "entry")
        indexes = [
            models.Index(name="memory_recall_in_use", fields=["session"], condition=Q(expires_at=None)),
            GinIndex(name="memory_recall_records", fields=["records"]),
            models.Index(name="memory_recall_expiry", fields=["expires_at"], condition=Q(expires_at__isnull=False)),
        ]

    def __str__(self) -> str:
        return f"recall of {self.today}"


class Window(TenantModel):
    """The part of a chat that one participant's last prompt had."""

    screened_fields = ("summary",)

    id = primary_key("window_id")
    session = tenant_fk("memory.Session", related_name="+", on_delete=models.DO_NOTHING, db_index=False)
    user = tenant_fk("memory.User", null=True, related_name="+", on_delete=models.DO_NOTHING)
    agent = tenant_fk("memory.Agent", null=True, related_name="+", on_delete=models.DO_NOTHING)
    max_tokens = models.PositiveIntegerField(default=0)
    first = models.UUIDField(null=True, help_text="The message that it opens with, once earlier ones have left.")
    start = models.IntegerField(default=0, help_text="That message's position.")
    shortened = models.JSONField(default=dict, help_text="The tokens that messages were cut to; 0 leaves one out.")
    sent = models.JSONField(default=list, help_text="A checksum of each message as it was last given.")
    unbound = models.JSONField(default=list, help_text="The messages whose thinking blocks no longer hold.")
    summary = models.TextField(blank=True)
    summarised = models.IntegerField(default=0, help_text="The summary is of the messages before this position.")
    retry_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            *tenant_constraints("window", "session", "user", "agent"),
            models.UniqueConstraint(
                name="memory_window_once", fields=["session", "user", "agent", "developer"], nulls_distinct=False
            ),
        ]
        indexes = [
            models.Index(name="memory_window_due", fields=["retry_at"], condition=Q(start__gt=models.F("summarised")))
        ]

    def __str__(self) -> str:
        return f"from position {self.start}"
