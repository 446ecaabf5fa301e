"""Leads the ORM's own writes to indexing."""

from typing import Any

from django.apps import AppConfig
from django.db import connections as databases
from django.db.models.signals import post_delete, post_migrate, post_save

from memory.db import connections, partitions
from memory.models import Developer, File, Transition
from memory.models.records import records_changed
from memory.services import file_storage, indexing, keys, schedule


def connect(app: AppConfig) -> None:
    for model in indexing.MODELS:
        post_save.connect(_saved, model)
        records_changed.connect(_changed, model)
    for signal in (post_save, post_delete):
        signal.connect(_file_changed, File)
    post_migrate.connect(_migrated, app)


def _saved(sender: Any, instance: Any, using: str, **kwargs: Any) -> None:
    _changed(sender, [instance.pk], using)


def _changed(sender: Any, ids: list[Any], using: str, **kwargs: Any) -> None:
    with connections.bound(using):
        indexing.changed(sender, ids)


def _file_changed(using: str, **kwargs: Any) -> None:
    with connections.bound(using):
        file_storage.settle_on_commit()


def _migrated(using: str, **kwargs: Any) -> None:
    """Also runs after `flush`, which is how the default developer survives a transactional test."""
    if Developer._meta.db_table in databases[using].introspection.table_names():
        with connections.bound(using):
            keys.ensure_default_developer()
            partitions.prepare(Transition)
        schedule.register(using)
