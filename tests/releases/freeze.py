"""Stores a row of every model as this version does, its SQL and its examples: `python -m tests.releases.freeze`."""

import gzip
import os
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import memory
from harness.site import ROOT
from memory.contract.conf import APP_NAME
from memory.standalone.postgres import LocalServer
from tests.releases import chats, migration_sql
from tests.support.manual import PAGES, examples

RELEASES = Path(__file__).parent
MADE_UP_KEY = "not a secret"  # stands for Django's secret key and for an API key


def program(name):
    server = LocalServer(RELEASES)
    server.install()
    return server.bin_dir / name


def fill(store):
    from memory.models import ApiKey, Memory
    from tests.support.world import populate

    populate(store)
    Memory.objects.exclude(expires_at=None).update(expires_at=datetime(2999, 1, 1, tzinfo=UTC))
    ApiKey.objects.create(prefix="made up", digest=ApiKey.digest_of(MADE_UP_KEY))


def dump(server, path):
    path.write_bytes(gzip.compress(subprocess.check_output([program("pg_dump"), "--no-owner", server.url])))


def main():
    release = RELEASES / metadata.version(APP_NAME)
    release.mkdir()  # fails if it is there: what a release stored never changes
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL="", MEMORY_DATA_DIR=folder, DJANGO_SECRET_KEY=MADE_UP_KEY)
        os.environ.update(MEMORY_EMBEDDER="memory.testing.FakeEmbedder")
        server = LocalServer(Path(folder))
        try:
            fill(store := memory.connect())
            memory.export_data(store, release / "export.jsonl")
            migration_sql.pin_the_new(release)
            dump(server, release / "database.sql.gz")
            shutil.copytree(Path(folder, "files"), release / "files")
            store.forget_developer()
            chats.fill(store)
            memory.export_data(store, release / "chats.jsonl")
            dump(server, release / "chats.sql.gz")
        finally:
            server.stop()
    (release / "examples").mkdir()
    shutil.copy(ROOT / "examples/chat.py", release / "examples/chat_loop.txt")
    for page in filter(examples, PAGES):
        (release / "examples" / f"{page.stem.lower()}.txt").write_text("\n".join(examples(page)))


if __name__ == "__main__":
    main()
