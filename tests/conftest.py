import threading
import uuid

import httpx
import psycopg
import pytest
from django.apps import apps
from django.core.cache import cache as django_cache
from django.db import connection, connections
from django.test.utils import setup_databases
from hypothesis import HealthCheck, Phase
from hypothesis import settings as hypothesis_settings

import memory
from memory.models import ApiKey, retrieval
from memory.search import cache
from memory.services import keys
from memory.standalone import server
from tests.provider import Provider
from tests.support import Site, admin_url, database_url

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    django_db_blocker.unblock()
    local = connection.settings_dict["LOCAL_SERVER"]
    setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
    yield
    connections.close_all()
    connection.close_pool()
    with psycopg.connect(admin_url(), autocommit=True) as admin:
        admin.execute(f'DROP DATABASE "{connection.settings_dict["NAME"]}" WITH (FORCE)')
    if local and not local.has_clients():
        local.stop()


def empty_the_database():
    models = [*apps.get_app_config("memory").get_models(include_auto_created=True)]
    tables = [model._meta.db_table for model in models]
    tables += ["django_admin_log", "django_session", "auth_user_user_permissions", "auth_user"]
    with connection.cursor() as cursor:
        # Far quicker than TRUNCATE. With triggers off, the order does not matter.
        cursor.execute("SET LOCAL session_replication_role = replica;" + "".join(f"DELETE FROM {t};" for t in tables))
    keys.ensure_default_developer()
    cache.clear()
    django_cache.clear()
    retrieval._live.clear()


@pytest.fixture(autouse=True)
def database(django_db_setup, settings, tmp_path):
    """Writes really commit, as they do in production."""
    settings.MEDIA_ROOT = tmp_path / "media"
    empty_the_database()


@pytest.fixture
def configure(settings):
    def change(**values):
        settings.MEMORY = {**settings.MEMORY, **values}

    return change


@pytest.fixture
def store():
    return memory.connect()


@pytest.fixture(scope="session")
def site_url(django_db_setup):
    listening = server.listen("127.0.0.1", 0, 16)
    threading.Thread(target=listening.run, daemon=True).start()
    return f"http://127.0.0.1:{listening.effective_port}"


@pytest.fixture(scope="session")
def tls_context():
    return httpx.create_ssl_context()  # slow to make, though never used


@pytest.fixture
def client_for(site_url, settings, tls_context):
    settings.ALLOWED_HOSTS = ["127.0.0.1", "testserver"]
    made = []

    def make(developer=None, **fields):
        key = keys.issue(ApiKey(developer_id=keys.developer_id(developer), **fields))
        headers = {"Authorization": f"Bearer {key}"}
        made.append(httpx.Client(base_url=f"{site_url}/api/v1", headers=headers, timeout=60, verify=tls_context))
        made[-1].key = key
        return made[-1]

    yield make
    for client in made:
        client.close()


@pytest.fixture
def api(client_for):
    return client_for()


@pytest.fixture
def loopback():
    with Provider() as running:
        yield running


@pytest.fixture
def provider(loopback, configure):
    """An OpenAI-compatible server on loopback, configured as the embedder."""
    configure(EMBEDDER="openai", EMBEDDING_BASE_URL=loopback.url)
    return loopback


@pytest.fixture
def new_database():
    """Makes empty databases, and gives their URLs."""
    names = []
    with psycopg.connect(admin_url(), autocommit=True) as admin:

        def make():
            names.append(f"test_{uuid.uuid4().hex}")
            admin.execute(f"CREATE DATABASE {names[-1]}")
            return database_url(names[-1])

        yield make
        for name in names:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def site(tmp_path):
    """Runs our programs as a user would, on the test database."""
    with Site(tmp_path, DATABASE_URL=database_url()) as running:
        yield running


@pytest.fixture
def local_site(tmp_path):
    """The same, on an empty data folder."""
    with Site(tmp_path) as running:
        yield running
        running.ctl("db", "stop")
