import threading
from contextlib import ExitStack

import httpx
import pytest
from django.apps import apps
from django.contrib.auth import get_user_model
from django.core.cache import cache as django_cache
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections
from django.test import modify_settings
from hypothesis import HealthCheck, Phase
from hypothesis import settings as hypothesis_settings

import memory
from harness.provider import Provider
from harness.site import Site
from memory.embedding import gates
from memory.models import ApiKey, traffic
from memory.search.index import cache, indexes
from memory.services import keys
from memory.services.indexing import replies
from tests.support.databases import running_server, temporary_database
from tests.support.helpers import database_url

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
    with running_server(), temporary_database(migrated=True) as name, django_db_blocker.unblock():
        connection.close_pool()
        connection.settings_dict["NAME"] = name  # the one dict that every thread's connection reads
        yield
        replies.wait_for_all()
        connections.close_all()
        connection.close_pool()


def empty_the_database():
    replies.wait_for_all()
    models = [*apps.get_app_config("memory").get_models(include_auto_created=True)]
    tables = [model._meta.db_table for model in models]
    tables += ["django_admin_log", "django_session", "auth_user_user_permissions", "auth_user_groups", "auth_user"]
    tables += ["axes_accessattempt"]
    with connection.cursor() as cursor:
        # Far quicker than TRUNCATE. With triggers off, the order does not matter.
        cursor.execute("SET LOCAL session_replication_role = replica;" + "".join(f"DELETE FROM {t};" for t in tables))
    keys.ensure_default_developer()
    cache.clear()
    django_cache.clear()
    indexes.clear()
    gates.clear()
    traffic._next_note.clear()


@pytest.fixture
def database(django_db_setup):
    """Writes really commit, as they do in production."""
    empty_the_database()


@pytest.fixture(autouse=True)
def clean_slate(request, settings, tmp_path, django_db_blocker):
    """An empty database, unless the test is marked `no_database` and none of its fixtures asks for one."""
    settings.MEDIA_ROOT = tmp_path / "media"
    if request.node.get_closest_marker("no_database") and "database" not in request.fixturenames:
        with django_db_blocker.block():  # or it would see what the last test left
            yield
    else:
        request.getfixturevalue("database")
        yield


@pytest.fixture
def configure(settings):
    def change(**values):
        settings.MEMORY = {**settings.MEMORY, **values}

    return change


@pytest.fixture
def real_model(configure):
    configure(EMBEDDER="local")


@pytest.fixture
def store(database):
    return memory.connect()


@pytest.fixture(scope="session")
def site_url(django_db_setup):
    """Django's own server, in this process so that it follows a test's settings. `site.serve` starts the real one."""

    class Handler(WSGIRequestHandler):
        disable_nagle_algorithm = True

        def log_message(self, *args):
            pass

    class Server(ThreadedWSGIServer):
        request_queue_size = 256

    listening = Server(("127.0.0.1", 0), Handler)
    listening.set_app(get_wsgi_application())
    threading.Thread(target=listening.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{listening.server_port}"


@pytest.fixture(scope="session")
def tls_context():
    return httpx.create_ssl_context()  # slow to make, though never used


@pytest.fixture
def client_for(database, site_url, settings, tls_context):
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
def new_database(django_db_setup):
    """Makes more databases, with no tables unless `migrated`, and gives their URLs."""
    with ExitStack() as made:
        yield lambda migrated=False: database_url(made.enter_context(temporary_database(migrated)))


@pytest.fixture
def site(database, tmp_path):
    """Runs our programs as a user would, on the test database."""
    with Site(tmp_path, DATABASE_URL=database_url()) as running:
        yield running


@pytest.fixture
def local_site(tmp_path):
    """The same, on an empty data folder."""
    with Site(tmp_path) as running:
        yield running
        running.ctl("db", "stop")


@pytest.fixture
def shop(database):
    """The models of a host's app, with their tables."""
    with modify_settings(INSTALLED_APPS={"append": "tests.support.shop"}):
        from tests.support.shop import models

        apps.clear_cache()
        tables = [models.Team, models.Article, models.Pin]
        with connection.schema_editor() as editor:
            for model in tables:
                editor.create_model(model)
        yield models
        memory.unregister(models.Article)
        with connection.schema_editor() as editor:
            for model in reversed(tables):
                editor.delete_model(model)


@pytest.fixture
def account(database):
    return get_user_model().objects.create(username="ana")


@pytest.fixture
def boss(database):
    """A superuser's client."""
    from tests.support.staff import staff  # needs the admin to be loaded

    return staff()


@pytest.fixture
def remote_store(client_for, site_url):
    return memory.connect(f"{site_url}/api/v1", api_key=client_for(manage_keys=True).key)


@pytest.fixture(params=["store", "remote_store"], ids=["local", "http"])
def any_store(request):
    """The test runs on both transports."""
    return request.getfixturevalue(request.param)
