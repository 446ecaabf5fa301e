"""Follows the ORM's own writes: to our models, to the host's accounts and to its registered models."""

import logging
from functools import partial
from typing import Any

from django.apps import AppConfig, apps
from django.contrib.auth import get_user_model
from django.db import DatabaseError, router, transaction
from django.db import connections as databases
from django.db.models.signals import post_delete, post_migrate, post_save, pre_delete

from memory.contract import principal
from memory.contract.errors import MemoryStoreError
from memory.db import connections, grants, partitions, registry
from memory.models import Agent, Developer, Doc, File, Session, Tally, Transition, User
from memory.models.base import about_to_delete, about_to_edit
from memory.models.kinds import KINDS
from memory.models.records import records_changed
from memory.services import forget, keys
from memory.services.background import schedule
from memory.services.common import cascades, deletion, file_storage, tombstones
from memory.services.indexing import passages, tallies, upgrade
from memory.services.indexing.progress import progress_bars
from memory.services.integration import accounts, groups, mirrors
from memory.services.withdrawals import hiding

logger = logging.getLogger("memory")

_to_recount: set[str] = set()  # aliases


def connect(app: AppConfig) -> None:
    for model in (kind.model for kind in KINDS.values()):
        post_save.connect(_saved, model)
        records_changed.connect(_changed, model)
    for signal in (post_save, post_delete):
        signal.connect(_file_changed, File)
    about_to_delete.connect(_about_to_delete)
    about_to_edit.connect(_about_to_edit)
    post_save.connect(_tally_loaded, Tally)
    post_migrate.connect(_migrated, app)
    deletion.facts_rejected.connect(_facts_rejected)
    for model in (User, Agent, Session):
        pre_delete.connect(_owner_deleted, model)
    # We connect to each class, since a receiver for all senders would make every delete of the host load its rows.
    if apps.is_installed("django.contrib.auth"):
        for model in apps.get_models():
            if model._meta.concrete_model is get_user_model()._meta.concrete_model:
                post_delete.connect(_account_deleted, model)
    registry.registered.connect(_follow_registered_models)
    _follow_registered_models()


def _follow_registered_models(**kwargs: Any) -> None:
    for model in filter(registry.of_model, apps.get_models()):
        for signal in (post_save, post_delete):
            signal.connect(_row_changed, model)


def _row_changed(sender: Any, instance: Any, using: str, raw: bool = False, **kwargs: Any) -> None:
    for registration in registry.of_model(sender):
        sync = partial(_sync_row, registration, instance.pk)
        if using == router.db_for_write(Doc) and not raw:  # then a rollback takes the mirror too
            sync()
        else:
            transaction.on_commit(sync, using)


def _sync_row(registration: registry.Registration, pk: Any) -> None:
    try:
        with connections.unit_of_work(router.db_for_write(Doc)), principal.acting_as(principal.UNCONFINED):
            mirrors.sync(registration, [pk], wait=True)
    except (MemoryStoreError, DatabaseError) as error:  # the host's save goes on
        logger.warning("%s is left to upkeep (%s)", registration.source(pk), type(error).__name__)


def _account_deleted(instance: Any, using: str, **kwargs: Any) -> None:
    with connections.unit_of_work(router.db_for_write(User)), principal.acting_as(principal.UNCONFINED):
        accounts.account_deleted(str(instance.pk), using)


def _about_to_delete(rows: Any, **kwargs: Any) -> dict[str, int]:
    with connections.use_database(rows.db):
        return deletion.prepare(rows)


def _about_to_edit(rows: Any, **kwargs: Any) -> None:
    """Prepares for the deletion of the facts drawn from these messages alone, which a trigger does on an edit."""
    with connections.use_database(rows.db), cascades.as_conflict():
        deletion.prepare(cascades.facts_only_from(rows), on_request=False)


def _facts_rejected(rows: Any, **kwargs: Any) -> None:
    hiding.of_rejected_facts(rows)


def _owner_deleted(sender: Any, instance: Any, using: str, origin: Any, **kwargs: Any) -> None:
    if getattr(origin, "model", type(origin)) is sender:  # not a session that goes with its user
        with connections.use_database(using):
            forget.note_forgotten(instance.developer_id, **forget.names_of(instance))


def _saved(sender: Any, instance: Any, using: str, raw: bool, **kwargs: Any) -> None:
    if raw and instance.indexed:  # from a dump, whose passages may follow
        transaction.on_commit(partial(_changed, sender, [instance.pk], using), using)
    else:
        _changed(sender, [instance.pk], using)


def _tally_loaded(using: str, **kwargs: Any) -> None:
    """Recounts the tallies once after `loaddata`, which saves many of them. Nothing else saves one."""
    _to_recount.add(using)
    transaction.on_commit(partial(_recount, using), using)


def _recount(using: str) -> None:
    if using in _to_recount:
        _to_recount.remove(using)
        with connections.use_database(using):
            tallies.recount()


def _changed(sender: Any, ids: list[Any], using: str, **kwargs: Any) -> None:
    with connections.use_database(using):
        passages.index_changed_rows(sender, ids)


def _file_changed(using: str, **kwargs: Any) -> None:
    with connections.use_database(using):
        file_storage.sync_storage_on_commit()


def _migrated(sender: AppConfig, using: str, **kwargs: Any) -> None:
    """Also runs after `flush`, which is how the default developer survives a transactional test."""
    if Developer._meta.db_table in databases[using].introspection.table_names():
        with connections.use_database(using):
            keys.ensure_default_developer()
            partitions.prepare(Transition)
            grants.revoke_from_web_roles()
            if upgrade.has_all_tables():
                tombstones.bring_forward()
                with progress_bars(kwargs) as progress:
                    upgrade.bring_forward(progress)
        schedule.register(using)
    groups.ensure(sender, using, kwargs.get("apps", apps))
