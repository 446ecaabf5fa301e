"""Brings the file storage in line with what has committed."""

import logging

from django.core.files.base import ContentFile
from django.db import transaction

from memory.db import connections
from memory.models import DiscardedFile, File
from memory.models.platform.files import path_of, storage

logger = logging.getLogger("memory")


def sync_storage() -> None:
    """Stores staged files and removes discarded ones, each under its row's lock, so no delete overlaps a move."""
    while True:
        with transaction.atomic(connections.alias()):
            if gone := DiscardedFile.objects.select_for_update(skip_locked=True).first():
                storage().delete(path_of(gone.developer_id, gone.pk))
                gone.delete()
            elif file := File.objects.filter(staged__isnull=False).select_for_update(skip_locked=True).first():
                path = path_of(file.developer_id, file.pk)
                storage().delete(path)  # what an interrupted move left
                storage().save(path, ContentFile(bytes(file.staged or b"")))
                File.objects.filter(pk=file.pk).update(staged=None)
            else:
                return


def sync_storage_on_commit() -> None:
    alias = connections.alias()

    def run() -> None:
        try:
            with connections.use_database(alias):
                sync_storage()
        except Exception as error:  # the write has committed, and the sweep tries again
            logger.warning("The file storage could not be updated (%s)", type(error).__name__)

    transaction.on_commit(run, alias)
