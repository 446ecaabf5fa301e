"""Refuses a write on another thread during a `TestCase`. It would wait for ever for the test transaction's locks."""

import threading
from typing import Any

from django.db.backends.signals import connection_created
from django.dispatch import receiver

from memory.contract.errors import NotSupported
from memory.db import connections, internals

_of_main_thread: dict[str, Any] = {}  # by alias


@receiver(connection_created)
def _note(connection: Any, **kwargs: Any) -> None:
    if threading.current_thread() is threading.main_thread():
        _of_main_thread[connection.alias] = connection


def refuse_write_beside_one() -> None:
    other = _of_main_thread.get(connections.alias())
    in_test_case = other and internals.is_in_test_case(other)
    if in_test_case and other is not connections.connection():
        raise NotSupported(
            "an async call writes on a connection of its own, which cannot join the transaction of a TestCase. "
            "Use TransactionTestCase, or with pytest `django_db(transaction=True)`"
        )
