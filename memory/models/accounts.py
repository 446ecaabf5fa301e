"""What a developer has spent, and the secrets that it keeps."""

from django.db import models
from django.db.models import Q

from memory.db.fields import ContentField, IdField, LabelField, MetadataField
from memory.models.base import TenantModel, Timestamped, primary_key, timestamps


class Usage(TenantModel, Timestamped):
    id = primary_key("usage_id")
    model = LabelField()
    prompt_tokens = models.PositiveIntegerField(default=0)
    completion_tokens = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=16, decimal_places=6, default=0)
    estimated = models.BooleanField(default=False)
    custom_api_used = models.BooleanField(default=False, help_text="Then the cost is left out of the monthly sum.")
    metadata = MetadataField()

    class Meta:
        verbose_name = "usage record"
        indexes = [models.Index(name="memory_usage_listing", fields=["developer", "created_at", "id"])]
        constraints = [models.CheckConstraint(name="memory_usage_cost", condition=Q(cost__gte=0))]

    def __str__(self) -> str:
        return f"{self.model}: {self.prompt_tokens + self.completion_tokens:,} tokens"


class Secret(TenantModel, Timestamped):
    id = primary_key("secret_id")
    name = IdField()
    description = ContentField(null=True, blank=True)
    encrypted = models.BinaryField()
    metadata = MetadataField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="memory_secret_name", fields=["developer", "name"]),
            timestamps("secret"),
        ]

    def __str__(self) -> str:
        return self.name
