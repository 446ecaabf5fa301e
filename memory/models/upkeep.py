from django.db import models

from memory.models.base import TenantModel, primary_key


class Sweep(TenantModel):
    """The last sweep. There is one row, so that a stopped scheduler shows."""

    id = primary_key("sweep_id")
    finished_at = models.DateTimeField()
    deleted = models.JSONField(default=dict)
    synced = models.JSONField(default=dict, db_default={}, help_text="How far it came in each registered model.")

    class Meta:
        constraints = [models.UniqueConstraint(name="memory_sweep_one", fields=["developer"])]

    def __str__(self) -> str:
        return f"sweep of {self.finished_at:%Y-%m-%d %H:%M}"


class FittedClassifiers(TenantModel):
    """Classifiers that were fitted here, for an embedder or for examples that the package has none for."""

    id = primary_key("fitted_classifiers_id")
    key = models.CharField(unique=True, help_text="A digest of the embedder and the examples.")
    weights = models.BinaryField()

    class Meta:
        verbose_name_plural = "fitted classifiers"

    def __str__(self) -> str:
        return self.key
