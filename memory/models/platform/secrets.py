"""The secrets that a developer keeps, encrypted."""

from django.db import models

from memory.db.fields import ContentField, IdField, MetadataField
from memory.models.base import TenantModel, Timestamped, primary_key, timestamps_trigger


class Secret(TenantModel, Timestamped):
    id = primary_key("secret_id")
    name = IdField()
    description = ContentField(null=True, blank=True)
    encrypted = models.BinaryField()
    metadata = MetadataField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="memory_secret_name", fields=["developer", "name"]),
            timestamps_trigger("secret"),
        ]

    def __str__(self) -> str:
        return self.name
