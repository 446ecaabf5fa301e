"""Forgets the users of an account that the host deletes."""

import logging
from datetime import timedelta
from functools import partial

from django.contrib.auth import get_user_model
from django.db import router, transaction
from django.db.models.functions import Now

from memory.contract.errors import Conflict
from memory.db import connections
from memory.models import AccountLink, User
from memory.services import forget

logger = logging.getLogger("memory")

LONGEST_TRANSACTION = timedelta(days=1)


def account_deleted(account_id: str, using: str) -> None:
    """Forgets an account's users. Call it in the transaction that deletes the account, whose database is `using`."""
    if using == connections.alias():
        _forget(account_id)
    # Two databases cannot commit together. The mark lets the sweep finish, should this process die in between.
    elif AccountLink.objects.filter(account_id=account_id).update(deleting_since=Now()):
        transaction.on_commit(partial(_forget_after_commit, account_id), using, robust=True)


def finish_deletions() -> None:
    """Forgets the users of accounts marked as deleted. An unmarked one may be missing only because of a restore."""
    marked = AccountLink.objects.filter(deleting_since__isnull=False)
    for account_id in set(marked.values_list("account_id", flat=True)):
        accounts = get_user_model()._base_manager.using(router.db_for_write(get_user_model()))
        if accounts.filter(pk=account_id).exists():  # the deletion was rolled back, or has yet to commit
            marked.filter(account_id=account_id, deleting_since__lt=Now() - LONGEST_TRANSACTION).update(
                deleting_since=None
            )
        else:
            _forget_after_commit(account_id)


def _forget_after_commit(account_id: str) -> None:
    try:
        with connections.unit_of_work():
            _forget(account_id)
    except Conflict as error:
        logger.warning("The user of a deleted account is not forgotten yet: %s", error)


def _forget(account_id: str) -> None:
    for user in User.objects.filter(account_links__account_id=account_id).order_by("pk"):
        forget.forget_owner(user)
