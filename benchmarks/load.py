"""REST requests a second behind PgBouncer, beside 0.2.0: `python -m benchmarks.load`."""

import http.client
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.common import milliseconds, table
from harness import release
from harness.cluster import Cluster

SECONDS, ROUNDS, USERS, ROWS, CLIENTS = 4, 3, 8, 1000, (1, 8, 64)
# The services that take the requests, and their environment.
SETUPS = {
    "Two web services, remote embedder": (("web1", "web2"), {}),
    "One web service, default model": (("web1",), {"MEMORY_EMBEDDER": "local", "WEB_CONCURRENCY": str(os.cpu_count())}),
}


def client(ports: list[int], key: str, number: int) -> list[float]:
    """Nine searches to one write."""
    connection = http.client.HTTPConnection("127.0.0.1", ports[number % len(ports)])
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


def fill(cluster: Cluster) -> str:
    api = cluster.client("load")
    for user in range(USERS):
        items = [{"content": f"order {n} went to depot {n % 97}", "user": f"user{user}"} for n in range(ROWS)]
        api.post("/memories/batch", json={"items": items}).raise_for_status()
    return api.headers["X-API-Key"]


def one_round(ports: list[int], key: str, clients: int) -> list[float]:
    with ThreadPoolExecutor(clients) as pool:
        return [each for run in pool.map(partial(client, ports, key), range(clients)) for each in run]


def compare(name: str, services: tuple[str, ...], variables: dict[str, str]) -> None:
    rows = []
    with Cluster(release.folder(), False, **variables) as old, Cluster(forking=False, **variables) as new:
        sites = [([cluster.ports[service] for service in services], fill(cluster)) for cluster in (old, new)]
        for site in sites:
            one_round(*site, max(CLIENTS))  # warms every worker's cache
        for clients in CLIENTS:
            before, now = [], []
            # In turns, so that the machine's slow spells fall on both.
            for _ in range(ROUNDS):
                before += one_round(*sites[0], clients)
                now += one_round(*sites[1], clients)
            rates = [round(len(taken) / SECONDS / ROUNDS) for taken in (before, now)]
            rows.append([clients, *rates, f"{len(now) / len(before):.1f}", *milliseconds(now)])
    table([f"{name}: clients", "0.2.0, a second", "Now, a second", "Ratio", "p50 ms", "p95 ms"], rows)


def main() -> None:
    for name, setup in SETUPS.items():
        compare(name, *setup)


if __name__ == "__main__":
    main()
