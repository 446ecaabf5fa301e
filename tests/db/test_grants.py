import uuid

import pytest
from django.core import checks
from django.db import transaction

from memory.db import grants
from memory.services import status
from tests.support.helpers import database_url, sql, status_text


@pytest.fixture
def role():
    name = f"web_{uuid.uuid4().hex}"
    sql(f"CREATE ROLE {name} LOGIN PASSWORD 'plain'")
    yield name
    sql(f"DROP OWNED BY {name}; DROP ROLE {name}")


@pytest.mark.parametrize(
    "grant",
    ["GRANT SELECT ON memory_entry TO {}", "ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {}"],
)
def test_another_role_that_can_read_is_named_with_a_cure_that_works(role, grant):
    sql(grant.format(role))
    [warning] = [found for found in checks.run_checks(databases=["default"]) if found.id == "memory.W003"]
    assert role in warning.msg
    assert role in status_text()
    sql(warning.hint.partition("run: ")[2])
    assert status.troubles() == []


def test_the_roles_of_a_web_api_lose_our_tables():
    with transaction.atomic():
        sql("CREATE ROLE anon; GRANT ALL ON memory_memory TO anon")
        grants.revoke_from_web_roles()
        assert sql("SELECT has_table_privilege('anon', 'memory_memory', 'SELECT')") == [(False,)]
        transaction.set_rollback(True)


WAITERS = """
import time, memory
from concurrent.futures import ThreadPoolExecutor
from django.db import connection, transaction
store = memory.connect()
connection.close()
def call(n):
    try:
        with transaction.atomic():
            time.sleep(1.2)
            return store.remember(str(n), user=str(n)).content
    finally:
        connection.close()
print(len(list(ThreadPoolExecutor(12).map(call, range(12)))))
"""


@pytest.mark.system
def test_callers_wait_for_the_pool_of_a_role_with_few_connections(site, role):
    sql(f"ALTER ROLE {role} CONNECTION LIMIT 5; GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
    url = database_url(user=role) + "?password=plain"
    assert site.python(WAITERS, DATABASE_URL=url, MEMORY_POOL_SIZE="4").strip() == "12"
