"""With a real Redis, Celery and PgBouncer."""

import psycopg
import pytest

from harness.cluster import Cluster
from harness.provider import embeddings, refusal
from harness.site import eventually
from harness.soak import soak

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as running:
        yield running


def query(cluster, statement):
    with psycopg.connect(cluster.database_url, autocommit=True) as database:
        return database.execute(statement).fetchall()


def test_beat_schedules_the_sweep_and_two_workers_share_the_retries(cluster):
    api = cluster.client("celery")
    cluster.provider.answer = lambda body: refusal(401)
    api.post("/memories", json={"content": "brief", "user": "ana", "ttl_seconds": 1}).raise_for_status()
    api.post(
        "/memories/batch", json={"items": [{"content": f"fact {n}", "user": "ana"} for n in range(1000)]}
    ).raise_for_status()
    eventually(lambda: query(cluster, "SELECT count(*) FROM memory_memory") == [(1000,)])
    embedded = []
    cluster.provider.answer = lambda body: embedded.extend(body["input"]) or embeddings(body)
    eventually(lambda: query(cluster, "SELECT count(embedding) FROM memory_passage") == [(1000,)])
    assert len(embedded) == len(set(embedded)) == 1000
    cluster.manage("migrate")
    ours = "SELECT name FROM django_celery_beat_periodictask WHERE name = task AND name ~ '^memory' ORDER BY 1"
    assert query(cluster, ours) == [("memory.embed_backlog",), ("memory.extract",), ("memory.sweep",)]


def test_with_the_database_away_callers_get_a_503_and_service_resumes(cluster):
    api = cluster.client("outage")
    api.post("/memories", json={"content": "marzipan", "user": "ana"}).raise_for_status()
    cluster.kill("postgres")
    reply = api.post("/search", json={"query": "marzipan", "user": "ana"})
    assert (reply.status_code, reply.headers["Retry-After"], reply.json()["error"]["code"]) == (503, "2", "unavailable")
    assert [api.get(path).status_code for path in ("/healthz", "/healthz/live")] == [503, 200]
    cluster.start("postgres")
    eventually(lambda: api.get("/healthz").status_code == 200)
    for _ in range(20):  # more than it takes to prepare a statement, which a pooler would lose
        assert len(api.post("/search", json={"query": "marzipan", "user": "ana"}).json()["items"]) == 1
    assert [
        line for line in cluster.logs().splitlines() if "marzipan" in line or api.headers["X-API-Key"] in line
    ] == []


def test_a_short_soak(cluster):
    assert soak(cluster, operations=800, faults=8, seed=1).violations == []


def test_the_ledger_catches_a_planted_fault(cluster):
    assert "missing" in soak(cluster, operations=100, faults=0, seed=2, plant=True).violations[0]
