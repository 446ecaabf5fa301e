"""The app inside a project that Django generated, with settings unlike ours."""

import uuid

import psycopg
import pytest

from tests.support.host import Host

pytestmark = pytest.mark.system  # each migrates from nothing
SETTINGS = """
import json
POSTGRES.update(ENGINE=os.environ.get("ENGINE", POSTGRES["ENGINE"]), ATOMIC_REQUESTS=True)
INSTALLED_APPS += ["accounts"]
AUTH_USER_MODEL = "accounts.Member"
USE_TZ, TIME_ZONE = False, "Asia/Tokyo"
REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"]}
MEMORY |= json.loads(os.environ.get("MORE", "{}"))
"""
USE = """
import asyncio, datetime, memory
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.test import Client
from memory.models import ApiKey
from memory.services import keys

store, client = memory.connect(), Client()
assert client.get("/memory/memories?user=ana").status_code == 401
headers = {"X-API-Key": keys.issue(ApiKey())}
body = {"content": "likes tea", "user": "ana", "ttl_seconds": 3600, "occurred_at": "2025-03-04T10:00:00Z"}
assert client.post("/memory/memories", body, "application/json", headers=headers).status_code == 201
store.remember("brief", user="ana", ttl=0.001)
call_command("memory_sweep")
[hit], [row] = asyncio.run(store.asearch("tea", user="ana", after="2025-03-04T10:00:00Z")), store.list(user="ana")
assert hit.occurred_at == row.occurred_at == datetime.datetime(2025, 3, 4, 10, tzinfo=datetime.UTC)
assert hit.similarity and row.expires_at - row.created_at == datetime.timedelta(hours=1)
assert client.get("/memory/schema").json()["servers"] == [{"url": "/memory"}]
client.force_login(get_user_model().objects.create_superuser("boss"))
for page in ("", "memory/", f"memory/{row.id}/change/"):
    assert client.get(f"/admin/memory/{page}").status_code == 200
"""


@pytest.fixture
def manage(site, new_database):
    host = Host(site)
    site.run(site.bin / "django-admin", "startapp", "accounts")
    host.append("shop/settings.py", SETTINGS)
    host.append("accounts/models.py", "from django.contrib.auth import models\nclass Member(models.AbstractUser): pass")
    site.env["DATABASE_URL"] = new_database()
    host.manage("makemigrations", "accounts")
    return host.manage


def test_it_works_and_its_migrations_reverse(manage, site):
    manage("migrate")
    manage("shell", "-c", USE)
    manage("migrate", "memory", "zero")
    with psycopg.connect(site.env["DATABASE_URL"]) as database:
        ours = "SELECT relname FROM pg_class WHERE relname ~ '^memory_' "
        ours += "UNION SELECT proname FROM pg_proc WHERE proname ~ '^memory_'"
        assert database.execute(ours).fetchall() == []
        assert database.execute("SELECT FROM pg_extension WHERE extname = 'vector'").rowcount == 1


def test_checks_name_the_fix(manage, site):
    assert "Set its ENGINE" in manage("check", ok=False, ENGINE="django.db.backends.sqlite3")
    assert "did you mean 'DEFAULT_TTL'" in manage("check", ok=False, MORE='{"DEFAULT_TLL": 1}')
    name, role = site.env["DATABASE_URL"].rpartition("/")[2], f"plain_{uuid.uuid4().hex}"
    with psycopg.connect(site.env["DATABASE_URL"], autocommit=True) as database:
        database.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'plain'; GRANT ALL ON SCHEMA public TO {role}")
        as_role = psycopg.conninfo.make_conninfo(site.env["DATABASE_URL"], user=role, password="plain")
        try:
            assert f'"CREATE EXTENSION vector;" in the database "{name}"' in manage(
                "migrate", ok=False, DATABASE_URL=as_role
            )
            database.execute("CREATE EXTENSION vector")
            manage("migrate", DATABASE_URL=as_role)
        finally:
            database.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")
