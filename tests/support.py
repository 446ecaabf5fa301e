import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from threading import Barrier
from urllib.parse import quote
from uuid import uuid4

import httpx
from django.db import connection, connections
from django.db.models.functions import Now

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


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


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, verify=False).status_code == 200


class Site:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.bin = BIN
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env |= {"MEMORY_DATA_DIR": str(folder / "data"), "MEMORY_EMBEDDER": "memory.testing.FakeEmbedder"}
        self.env |= variables
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def run(self, *command, ok=True, cwd=None, input=None, **variables):
        done = subprocess.run(
            command, env=self.env | variables, cwd=cwd or self.folder, input=input, capture_output=True, text=True
        )
        assert (done.returncode == 0) is ok, done.stdout + done.stderr
        return done.stdout if ok else done.stdout + done.stderr

    def ctl(self, *arguments, **options):
        return self.run(self.bin / "memoryctl", *arguments, **options)

    def python(self, script, **options):
        return self.run(self.bin / "python", "-c", script, **options)

    def start(self, *command, cwd=None, **variables):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            options = {"env": self.env | variables, "cwd": cwd or self.folder, "start_new_session": True}
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        process.log = log
        self.started.append(process)
        return process

    def serve(self, *arguments, **variables):
        port = free_port()
        process = self.start(self.bin / "memoryctl", "serve", "--port", str(port), *arguments, **variables)
        process.url = f"http://127.0.0.1:{port}"
        eventually(lambda: process.poll() is not None or "Ctrl-C" in process.log.read_text(), 300)
        assert answers(f"{process.url}/api/v1/healthz"), process.log.read_text()
        return process
