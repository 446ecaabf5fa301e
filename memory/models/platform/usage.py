"""What a developer has spent on models."""

from django.db import models
from django.db.models import Q

from memory.db.fields import LabelField, MetadataField
from memory.models.base import TenantModel, Timestamped, primary_key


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
