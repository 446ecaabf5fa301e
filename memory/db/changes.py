"""Sends the public signals. Triggers note each change, so that cascades and bulk writes are seen too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.apps import apps
from django.db import transaction
from django.dispatch import Signal

from memory import signals
from memory.contract import principal
from memory.db import connections, sql
from memory.db.constraints import Trigger

SIGNALS = {
    "created": signals.written,
    "written": signals.written,
    "superseded": signals.superseded,
    "deleted": signals.deleted,
}
NOTE = """
    DECLARE changed memory_{table} = coalesce(NEW, OLD);
    BEGIN
        INSERT INTO memory_pendingsignal
            (pending_signal_id, developer_id, event, model, row_id, public_id, developer_name, user_name, noted_at)
        SELECT memory_uuid7(), changed.developer_id, event, '{table}', changed.{table}_id, changed.{id}::text,
               (SELECT name FROM memory_developer WHERE developer_id = changed.developer_id),
               (SELECT external_id FROM memory_user WHERE user_id = changed.user_id), clock_timestamp()
        FROM (VALUES ('created', TG_OP = 'INSERT'), ('deleted', TG_OP = 'DELETE'),
                     ('written', TG_OP = 'UPDATE' AND {written}),
                     ('superseded', TG_OP = 'UPDATE' AND {superseded})) events (event, happened)
        WHERE happened;
        RETURN NULL;
    END;
"""
START = "SELECT current_setting('memory.watching', true), set_config('memory.watching', 'on', true)"
# Every transaction deletes its own notes before it commits, so it never sees another's.
TAKE = """
    WITH taken AS (DELETE FROM memory_pendingsignal RETURNING *)
    SELECT event, model, row_id, public_id, developer_name, user_name FROM taken ORDER BY noted_at
"""


def signal_trigger(table: str, watched_columns: Iterable[str]) -> Trigger:
    old, new = (", ".join(f"{row}.{column}" for column in watched_columns) for row in ("OLD", "NEW"))
    changed, is_memory = f"ROW({old}) IS DISTINCT FROM ROW({new})", table == "memory"
    return Trigger(
        name=f"memory_{table}_signals",
        event="AFTER INSERT OR UPDATE OR DELETE",
        each="FOR EACH ROW WHEN (current_setting('memory.watching', true) = 'on')",
        body=NOTE.format(
            table=table,
            id="public_id" if is_memory else f"{table}_id",
            written=f"({changed} OR OLD.superseded_at IS NOT NULL AND NEW.superseded_at IS NULL)"
            if is_memory
            else changed,
            superseded="OLD.superseded_at IS NULL AND NEW.superseded_at IS NOT NULL" if is_memory else "false",
        ),
    )


def has_listeners() -> bool:
    return any(signal.receivers for signal in SIGNALS.values())


@contextmanager
def watched(using: str | None = None) -> Iterator[None]:
    """Signals are sent for what changes inside. With no listener it costs nothing."""
    if not has_listeners():
        yield
        return
    with connections.use_database(using), connections.atomic():
        [(outer, _)] = sql.rows(START)
        yield
        if outer != "on":
            sql.rows("SELECT set_config('memory.watching', '', true)")
            _send_once_each(sql.rows(TAKE))


def _send_once_each(notes: list[tuple[Any, ...]]) -> None:
    firsts: dict[tuple[Signal, Any], tuple[Any, ...]] = {}
    for note in notes:
        firsts.setdefault((SIGNALS[note[0]], note[2]), note)
    # Each row's last note names its user, since a merge can change that during the transaction.
    users = {note[2]: note[-1] for note in notes}
    for event, model, pk, id, developer, _ in firsts.values():
        created = {"created": event == "created"} if SIGNALS[event] is signals.written else {}
        sender = apps.get_model("memory", model)
        send_on_commit(SIGNALS[event], sender, pk=pk, id=id, developer=developer, user=users[pk], **created)


def send_on_commit(signal: Signal, sender: Any, **arguments: Any) -> None:
    if signal.has_listeners(sender):
        using = connections.alias()
        transaction.on_commit(partial(_send, signal, sender, using=using, **arguments), using)


def _send(signal: Signal, sender: Any, **arguments: Any) -> None:
    """Runs the receivers unconfined, as they are the host's code whoever made the change. Django logs their errors."""
    with principal.acting_as(principal.UNCONFINED):
        signal.send_robust(sender, **arguments)
