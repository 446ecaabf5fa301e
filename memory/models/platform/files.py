from io import BytesIO
from typing import IO

from django.core.files.storage import Storage, storages
from django.db import models
from django.db.models import Q

from memory.contract.conf import settings
from memory.db.constraints import Trigger
from memory.db.fields import ContentField, LabelField
from memory.models.base import (
    TenantModel,
    Timestamped,
    primary_key,
    tenant_constraints,
    tenant_fk,
    timestamps_trigger,
    unchecked_developer_fk,
)
from memory.models.owners import project_fk


def storage() -> Storage:
    return storages[settings().FILE_STORAGE]


def path_of(developer_id: object, file_id: object) -> str:
    """Made of ids alone, so that a name can neither choose a path nor outlive its row."""
    return f"memory/{developer_id}/{file_id}"


class File(TenantModel, Timestamped):
    kind = "file"
    screened_fields = ("name", "description")

    id = primary_key("file_id")
    name = LabelField()
    description = ContentField(blank=True)
    mime_type = LabelField(null=True, blank=True)
    size = models.PositiveBigIntegerField(editable=False)
    hash = models.CharField("SHA-256", editable=False)
    user = tenant_fk("memory.User", null=True)
    agent = tenant_fk("memory.Agent", null=True)
    project = project_fk()
    # The bytes commit with the row and move to the storage afterwards, so a rollback leaves none behind.
    staged = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(name="memory_file_listing", fields=["developer", "created_at", "id"]),
            models.Index(name="memory_file_staged", fields=["id"], condition=Q(staged__isnull=False)),
        ]
        constraints = [
            *tenant_constraints("file", "user", "agent"),
            *tenant_constraints("file", "project", on_delete="NO ACTION"),
            Trigger(
                name="memory_file_discards",
                event="AFTER DELETE",
                body="""
                    INSERT INTO memory_discardedfile (discarded_file_id, developer_id)
                    VALUES (OLD.file_id, OLD.developer_id) ON CONFLICT DO NOTHING;
                    RETURN NULL;
                """,
            ),
            timestamps_trigger("file", ignoring=("staged",)),
        ]

    def __str__(self) -> str:
        return self.name

    def open(self) -> IO[bytes]:
        staged = File.objects.using(self._state.db).filter(pk=self.pk).values_list("staged", flat=True).first()
        return storage().open(path_of(self.developer_id, self.pk)) if staged is None else BytesIO(staged)


class DiscardedFile(TenantModel):
    """The id of a deleted file whose bytes may still be in the storage."""

    id = primary_key("discarded_file_id")
    developer = unchecked_developer_fk()

    def __str__(self) -> str:
        return str(self.pk)
