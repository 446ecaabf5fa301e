from django.db import models

from memory.models.base import TenantModel, primary_key, tenant_constraints, tenant_fk


class ImportedRow(TenantModel):
    """Ties a row of an imported table to its memory. It holds hashes and no text.

    It outlives the memory, so that what was forgotten does not return with the file.
    """

    id = primary_key("imported_row_id")
    table = models.UUIDField(help_text="A hash of the file's path or name, and of the owners that it was imported for.")
    digest = models.UUIDField(help_text="Of the whole row.")
    words = models.UUIDField(help_text="A hash of its owners and its content.")
    identity = models.UUIDField(help_text="A hash of its owners and its key or id, or else the same as `words`.")
    memory = tenant_fk("memory.Memory", null=True, related_name="imported_rows", on_delete=models.DO_NOTHING)
    version = models.PositiveIntegerField(help_text="The memory's, as it was imported.")
    lasts_until = models.DateTimeField(
        null=True, help_text="After that, its memory has expired, and was not forgotten."
    )
    has_left = models.BooleanField(default=False, help_text="The file no longer has it.")

    class Meta:
        constraints = [
            *tenant_constraints("importedrow", "memory", on_delete="SET NULL"),
            models.UniqueConstraint(name="memory_importedrow_once", fields=["table", "digest", "developer"]),
        ]

    def __str__(self) -> str:
        return f"row {self.digest}"
