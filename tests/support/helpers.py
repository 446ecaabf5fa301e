from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import StringIO
from itertools import cycle
from threading import Barrier
from urllib.parse import quote
from uuid import uuid4

from django.core.management import call_command
from django.db import connection, connections
from django.db.models.functions import Now

from memory.search.metrics import metrics


def database_url(name=None, user=None):
    config = connection.settings_dict
    login = (user or config["USER"]) + (f":{quote(config['PASSWORD'])}" if config["PASSWORD"] else "")
    return f"postgresql://{login}@{quote(config['HOST'], safe='')}:{config['PORT'] or 5432}/{name or config['NAME']}"


def admin_url():
    return database_url("postgres")


def contents(found):
    return [record["content"] if isinstance(record, dict) else record.content for record in found]


def chat(store, *turns, at=None, session=None, user="ana", **fields):
    """Stores turns that alternate between the user and the assistant, in a session of their own."""
    roles = cycle(["user", "assistant"])
    messages = [{"role": next(roles), "content": text, "occurred_at": at, **fields} for text in turns]
    return store.add_messages(messages, user=user, session=session or str(uuid4()))


def sql(statement, params=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall() if cursor.description else None


def expire(rows):
    rows.update(expires_at=Now() - timedelta(seconds=1))


def tables_holding(marker):
    """Every table of the database that has the text anywhere in a row."""
    tables = connection.introspection.table_names()
    return [t for t in tables if sql(f'SELECT 1 FROM "{t}" r WHERE r::text ILIKE %s LIMIT 1', [f"%{marker}%"])]


def in_thread(work):
    """Starts it on a connection of its own, and returns the future."""

    def run():
        try:
            return work()
        finally:
            connections.close_all()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(run)
    pool.shutdown(wait=False)
    return future


def together(work, count):
    """Runs `work(0)` to `work(count - 1)` at the same moment."""
    barrier = Barrier(count)
    futures = [in_thread(lambda n=n: (barrier.wait(), work(n))[1]) for n in range(count)]
    return [future.result(120) for future in futures]


def cache_hits():
    return metrics().registry.get_sample_value("memory_cache_lookups_total", {"result": "hit"}) or 0


def status_text():
    call_command("memory_status", stdout=(output := StringIO()))
    return output.getvalue()
