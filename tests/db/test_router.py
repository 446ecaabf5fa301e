"""A router sends the app to a database of its own. The default one is SQLite, so a query that strays there fails."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.helpers import contents
from tests.support.host import Host

SETTINGS = """
class Router:
    def db_for_read(self, model, **hints):
        return "memories" if model._meta.app_label == "memory" else None

    db_for_write = db_for_read

    def allow_migrate(self, db, app_label, **hints):
        return (db == "memories") == (app_label == "memory")

DATABASES = {"default": SQLITE, "memories": POSTGRES}
DATABASE_ROUTERS = [Router()]
"""
USE = """
import asyncio, io, memory
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from memory.models import Memory

for app in ("admin", "auth", "sessions"):
    call_command("migrate", app)
call_command("memory_key", "create", stdout=(key := io.StringIO()))
store, client = memory.connect(), Client(headers={"X-API-Key": key.getvalue().strip()})

tea = store.remember("likes tea", user="ana")
reply = client.post("/memory/memories", {"content": "likes rain", "user": "ana"}, "application/json",
                    headers={"Idempotency-Key": "once"})
assert reply.status_code == 201, reply.content
assert Memory.objects.filter(content="likes rain").update(content="likes snow") == 1
[row] = Memory.objects.filter(user__external_id="ana").hybrid_search("snow", limit=1)
assert (row.content, row.similarity > 0.5) == ("likes snow", True)
with transaction.atomic("memories"):
    store.remember("never committed", user="ana")
    transaction.set_rollback(True, "memories")
store.remember("brief", user="ana", ttl=0.001)
call_command("memory_sweep")
assert Memory.objects.count() == 2

store.remember("goes with the account", user=(account := User.objects.create(username="cy")))
with transaction.atomic():
    User.objects.filter(pk=account.pk).delete()
    transaction.set_rollback(True)
call_command("memory_sweep")
assert Memory.objects.count() == 3
account.delete()
assert Memory.objects.count() == 2

store.add_messages([{"content": "more tea"}], user="ben", session="s")
store.add_doc("Menu", "green tea", user="ben")
store.save_block("user", "ben", "USER", "brief answers")
store.files.create(name="a", content=b"bytes", user="ben")
memory.export_data(store, "ben.jsonl", user="ben")
assert store.forget(user="ben")["message"] == 1
assert memory.import_data(store, "ben.jsonl").problems == []
call_command("memory_reindex", "--force")
assert [hit.similarity > 0 for hit in asyncio.run(store.asearch("tea", user="ben"))] == [True, True]

client.force_login(User.objects.create_superuser("boss"))
for page in ("", "memory/", f"memory/{tea.id}/change/", "user/", "apikey/"):
    assert client.get(f"/admin/memory/{page}").status_code == 200, page
"""
STAFF = """
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.test import Client

for app in ("admin", "auth", "sessions"):
    call_command("migrate", app)
clerk, client = User.objects.create_user("clerk", is_staff=True), Client()
clerk.groups.add(Group.objects.get(name="Memory viewers"))
client.force_login(clerk)
assert "likes tea" in client.get("/admin/memory/memory/").text
clerk.delete()
"""


@pytest.fixture
def host(site):
    host = Host(site)
    host.append("shop/settings.py", SETTINGS)
    return host


def test_every_way_in_reaches_the_routed_database(host, store):
    host.manage("shell", "-c", USE)
    assert sorted(contents(store.list(user="ana"))) == ["likes snow", "likes tea"]


@pytest.mark.system
def test_each_database_gets_its_own_tables_and_staff_span_the_two(host, site, new_database):
    url = site.env["DATABASE_URL"] = new_database()
    host.manage("migrate")
    host.manage("migrate", "--database", "memories")
    with closing(sqlite3.connect(site.folder / "db.sqlite3")) as default, psycopg.connect(url) as routed:
        theirs = default.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        ours = routed.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
    assert {name.partition("_")[0] for (name,) in theirs} == {"auth", "django", "sqlite"}
    assert {name for (name,) in ours if not name.startswith("memory_")} == {"django_migrations"}
    host.manage("shell", "-c", f"import memory; memory.connect().remember('likes tea', user='ana')\n{STAFF}")
