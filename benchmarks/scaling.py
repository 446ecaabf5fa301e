"""Whether a second web process and a second Celery worker add throughput: `python -m benchmarks.scaling`."""

import time

import psycopg

from benchmarks import load
from benchmarks.common import table, timed
from harness.cluster import Cluster
from harness.provider import embeddings
from harness.site import eventually

CLIENTS, BACKLOG = 8, 8000
LATENCY = 0.25  # seconds, for each call to the embedder while a backlog drains
WAITING = "SELECT count(*) FROM memory_passage WHERE embedding IS NULL"


def requests_a_second(cluster: Cluster) -> list[float]:
    key, ports = load.fill(cluster), [cluster.ports["web1"], cluster.ports["web2"]]
    load.one_round(ports, key, 64)
    rounds = [[len(load.one_round(ports[:count], key, CLIENTS)) for count in (1, 2)] for _ in range(load.ROUNDS)]
    return [sum(counts) / load.ROUNDS / load.SECONDS for counts in zip(*rounds, strict=True)]


def passages_a_second(cluster: Cluster, workers: list[str]) -> float:
    for name in {"worker1", "worker2"} & set(cluster.processes):
        cluster.kill(name)
    api = cluster.client(f"backlog-{len(workers)}")
    for start in range(0, BACKLOG, 1000):
        items = [{"content": f"note {n}", "user": "ana"} for n in range(start, start + 1000)]
        api.post("/memories/batch", json={"items": items, "wait": False}).raise_for_status()
    for name in workers:
        cluster.start(name)
    with psycopg.connect(cluster.database_url, autocommit=True) as database:

        def waiting() -> int:
            return database.execute(WAITING).fetchone()[0]

        eventually(lambda: waiting() < BACKLOG)
        return waiting() / timed(eventually, lambda: not waiting(), 600)[0]


def main() -> None:
    with Cluster(forking=False) as cluster:
        found = {"Web processes: requests a second": requests_a_second(cluster)}
        cluster.provider.answer = lambda body: time.sleep(LATENCY) or embeddings(body)
        found["Celery workers: passages embedded a second"] = [
            passages_a_second(cluster, workers) for workers in (["worker1"], ["worker1", "worker2"])
        ]
    table(["", "One", "Two", "Ratio"], ([name, round(a), round(b), f"{b / a:.1f}"] for name, (a, b) in found.items()))


if __name__ == "__main__":
    main()
