"""Clients that keep a ledger of what they wrote, and check it while the cluster's processes are killed."""

import multiprocessing
import os
import random
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import uuid4

import httpx
import psycopg
from django.db import Error, connection, transaction

import memory
from harness.cluster import Cluster
from harness.provider import embeddings, refusal
from harness.site import eventually

CLIENTS, DEVELOPERS, USERS_EACH = 4, 2, 10
WORDS = ["oak", "elm", "ash", "fir", "yew", "pine", "larch", "beech"]
BAD_MODELS = {
    "hang": lambda body: time.sleep(3) or embeddings(body),
    "throttle": lambda body: refusal(429, headers={"Retry-After": 30}),
    "garbage": lambda body: (200, b'{"data": [{"embedding": "?"', {}),
}
FAULTS = ["postgres", "hang", "web1", "worker1", "throttle", "redis", "garbage", "reindex"]


class Client:
    """It alone writes for its users, so it always knows what each of them should have."""

    def __init__(self, urls: list[str], developer: str, key: str, name: str, prefix: str) -> None:
        self.developer = developer
        self.http = httpx.Client(headers={"X-API-Key": key}, timeout=60)
        self.urls, self.name, self.chance, self.calls = urls, name, random.Random(name), 0
        # The same user names under each developer, so that a leak between tenants would show.
        self.ledger: dict[str, dict[str, tuple[str, str]]] = {f"{prefix}-{n}": {} for n in range(USERS_EACH)}
        self.violations: list[str] = []
        self.sent: list[tuple[str, str, dict, int]] = []  # writes, to replay

    def call(self, method: str, path: str, **options) -> dict:
        self.calls += 1
        if method != "GET" and path not in ("/search", "/import"):
            self.sent.append((method, path, options, self.calls))
        reply = self.send(method, path, options, self.calls)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:300]}"
        return reply.json()

    def send(self, method: str, path: str, options: dict, number: int) -> httpx.Response:
        for _ in range(2000):
            with suppress(httpx.TransportError):
                url, headers = self.chance.choice(self.urls) + path, {"Idempotency-Key": f"{self.name}-{number}"}
                if (reply := self.http.request(method, url, headers=headers, **options)).status_code != 503:
                    return reply
            time.sleep(0.05)
        raise TimeoutError("the service did not come back")

    def replay(self) -> None:
        """The ledger stays as it is, so the audit shows a replay that changed anything."""
        method, path, options, number = self.chance.choice(self.sent)
        reply = self.send(method, path, options, number)
        row = reply.json().get("items", [reply.json()])[0]
        if reply.status_code != 410 and not reply.is_success:
            self.violations.append(f"a replay of {method} {path} got {reply.status_code}")
        elif "content" in row and row["id"] not in self.ledger[row["user"]]:
            self.violations.append(f"a replay showed what was deleted: {row['content']}")

    def upload(self, user: str, text: str) -> str:
        self.call("POST", "/import", files={"file": (f"{uuid4()}.csv", f"content,user\n{text},{user}\n")})
        [row] = self.call("GET", "/memories", params={"user": user, "limit": 1})["items"]
        return row["id"]

    def write_in_an_old_snapshot(self, user: str, text: str) -> str:
        """As a host does that runs at REPEATABLE READ. A retry is an exact repeat, and so adds nothing."""
        while True:
            try:
                store = memory.connect(developer=self.developer)
                with transaction.atomic(), connection.cursor() as cursor:
                    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
                    time.sleep(0.02)
                    return store.remember(text, user=user).id
            except (memory.Unavailable, memory.Conflict, Error):
                connection.close()
                time.sleep(0.05)

    def step(self) -> None:
        user = self.chance.choice(list(self.ledger))
        own, dice = self.ledger[user], self.chance.random()
        text = f"{' '.join(self.chance.choices(WORDS, k=3))} {self.name} {self.calls}"
        if dice < 0.25 or not own:
            own[self.call("POST", "/memories", json={"content": text, "user": user})["id"]] = ("memories", text)
        elif dice < 0.4:
            reply = self.call("POST", "/messages", json={"messages": [{"content": text}], "user": user})
            own[reply["items"][0]["id"]] = ("messages", text)
        elif dice < 0.48:
            id = self.chance.choice(list(own))
            self.call("PATCH", f"/{own[id][0]}/{id}", json={"content": text})
            own[id] = (own[id][0], text)
        elif dice < 0.52:
            id = self.chance.choice(list(own))
            self.call("DELETE", f"/{own.pop(id)[0]}/{id}")
        elif dice < 0.523:
            self.call("POST", "/forget", json={"user": user})
            own.clear()
        elif dice < 0.54:
            own[self.upload(user, text)] = ("memories", text)
        elif dice < 0.57:
            self.calls += 1
            own[self.write_in_an_old_snapshot(user, text)] = ("memories", text)
        elif dice < 0.61:
            self.replay()
        else:
            for hit in self.call("POST", "/search", json={"query": text, "user": user})["items"]:
                if own.get(hit["id"], ("", ""))[1] != hit["content"]:
                    self.violations.append(f"{user} was served what is stale, forgotten or another's: {hit['content']}")

    def audit(self) -> list[str]:
        for user, own in self.ledger.items():
            expected = Counter(text for _, text in own.values())
            listed = [
                row
                for kind in ("memories", "messages")
                for row in self.call("GET", f"/{kind}", params={"user": user, "limit": 1000})["items"]
            ]
            found = self.call("POST", "/search", json={"query": "", "user": user, "limit": 1000})["items"]
            for actual in (Counter(row["content"] for row in rows) for rows in (listed, found)):
                self.violations += [f"missing: {text}" for text in expected - actual]
                self.violations += [f"doubled or back: {text}" for text in actual - expected]
        return self.violations


def work(client_of: tuple, env: dict[str, str], operations: int, progress, settled) -> list[str]:
    os.environ.clear()
    os.environ.update(env)
    client = Client(*client_of)
    name = client.name
    for n in range(1, operations + 1):
        client.step()
        if n % 5 == 0:
            progress[name] = n
    progress[name] = operations
    settled.wait()
    return client.audit()


@dataclass
class Outcome:
    violations: list[str] = field(default_factory=list)
    megabytes: list[int] = field(default_factory=list)  # of the web process that is never killed
    connections: list[int] = field(default_factory=list)


def count(cluster: Cluster, rows: str) -> int:
    with psycopg.connect(cluster.database_url) as database:
        return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def strike(cluster: Cluster, fault: str) -> None:
    if fault in BAD_MODELS:
        cluster.provider.answer = BAD_MODELS[fault]
        time.sleep(1)
        cluster.provider.answer = embeddings
    elif fault == "reindex":
        cluster.manage("memory_reindex", "--force")
    else:
        cluster.kill(fault)
        cluster.start(fault)
    cluster.provider.requests.clear()


def soak(cluster: Cluster, operations: int, faults: int, seed: int, plant: bool = False) -> Outcome:
    outcome, each, spawn = Outcome(), operations // CLIENTS, multiprocessing.get_context("spawn")
    tenants = [(name, cluster.key(name)) for name in (f"soak-{seed}-{n}" for n in range(DEVELOPERS))]
    with spawn.Manager() as manager, ProcessPoolExecutor(CLIENTS, spawn) as pool:
        progress, settled = manager.dict(), manager.Event()
        identities = [
            (cluster.urls, *tenants[n % DEVELOPERS], f"c{seed}x{n}", f"u{n // DEVELOPERS}") for n in range(CLIENTS)
        ]
        clients = [pool.submit(work, identity, cluster.env, each, progress, settled) for identity in identities]

        def reach(share: float) -> None:
            eventually(
                lambda: (
                    sum(progress.values()) >= share * each * CLIENTS or any(c.done() and c.result() for c in clients)
                ),
                900,
            )

        try:
            for n in range(faults):
                reach((n + 1) / (faults + 1))
                outcome.megabytes.append(cluster.megabytes("web2"))
                outcome.connections.append(count(cluster, "pg_stat_activity WHERE datname = 'memory'"))
                strike(cluster, FAULTS[n % len(FAULTS)])
            reach(1)
            # What a killed process had taken comes due again after its lease.
            eventually(lambda: not count(cluster, "memory_passage WHERE embedding IS NULL"), 600)
            if plant:
                with psycopg.connect(cluster.database_url) as database:
                    database.execute(
                        "DELETE FROM memory_memory WHERE created_at = (SELECT max(created_at) FROM memory_memory)"
                    )
        except AssertionError as error:
            error.add_note(cluster.logs()[-6000:])
            raise
        finally:
            settled.set()
        outcome.violations = [violation for client in clients for violation in client.result()]
    return outcome
