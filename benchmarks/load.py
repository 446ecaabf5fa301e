"""Requests a second through two web processes behind PgBouncer: `python -m benchmarks.load`."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.cluster import Cluster
from benchmarks.harness import milliseconds, table

SECONDS, USERS, ROWS = 10, 8, 1000


def client(cluster: Cluster, key: str, number: int) -> list[float]:
    """Nine searches to one write."""
    connection = http.client.HTTPConnection("127.0.0.1", cluster.ports[f"web{number % 2 + 1}"])
    seconds, end, user = [], time.monotonic() + SECONDS, f"user{number % USERS}"
    while (started := time.monotonic()) < end:
        text = f"order {len(seconds)} for depot {number} at {started}"
        route, body = ("memories", {"content": text}) if len(seconds) % 10 == 9 else ("search", {"query": text})
        connection.request("POST", f"/api/v1/{route}", json.dumps({**body, "user": user}).encode(), {"X-API-Key": key})
        reply = connection.getresponse()
        assert reply.read()
        assert reply.status < 300
        seconds.append(time.monotonic() - started)
    return seconds


def main() -> None:
    with Cluster() as cluster:
        api, rows = cluster.client("load"), []
        for user in range(USERS):
            items = [{"content": f"order {n} went to depot {n % 97}", "user": f"user{user}"} for n in range(ROWS)]
            api.post("/memories/batch", json={"items": items}).raise_for_status()
        for clients in (1, 8, 64):
            with ThreadPoolExecutor(clients) as pool:
                taken = [
                    each
                    for run in pool.map(partial(client, cluster, api.headers["X-API-Key"]), range(clients))
                    for each in run
                ]
            rows.append([clients, round(len(taken) / SECONDS), *milliseconds(taken)])
    table(["Clients", "Requests a second", "p50 ms", "p95 ms"], rows)


if __name__ == "__main__":
    main()
