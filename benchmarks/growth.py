"""Whether costs stay flat as tables grow tenfold: `python -m benchmarks.growth DATA [--only PART]`."""

import argparse
import os
import shutil
from pathlib import Path

import psycopg
from tqdm import tqdm

from benchmarks.common import CACHE, own_store, table, timed
from benchmarks.corpus import EMBEDDER, corpus

SIZES = (100_000, 1_000_000)
# Copies the first user's rows for others, triggers and all. The public API would take several times as long.
CLONE = """
    WITH owner AS (
        INSERT INTO memory_user (user_id, developer_id, external_id, metadata, name, about)
        SELECT memory_uuid7(), developer_id, %s, '{}', '', '' FROM memory_user WHERE external_id = 'user0' RETURNING *
    ), copies AS MATERIALIZED (
        SELECT memory_uuid7() AS id, p.* FROM memory_passage p
        WHERE (search_index_id, user_id) = (SELECT search_index_id, user_id FROM memory_searchindex, memory_user
                                            WHERE external_id = 'user0')
    ), memories AS (
        INSERT INTO memory_memory (memory_id, developer_id, user_id, content, metadata, indexed)
        SELECT id, owner.developer_id, owner.user_id, text, '{}', true FROM copies, owner
    )
    INSERT INTO memory_passage (passage_id, developer_id, search_index_id, kind, user_id, memory_id, position, chunk,
                                speaker, heading, text, language, terms, embedding)
    SELECT memory_uuid7(), owner.developer_id, search_index_id, kind, owner.user_id, id, 0, 0,
           '', '', text, language, terms, embedding FROM copies, owner
"""
TRANSITIONS = """
    INSERT INTO memory_transition (transition_id, developer_id, execution_id, type, current, next, output, metadata)
    SELECT memory_uuid7(), developer_id, execution_id, CASE n WHEN 0 THEN 'init' ELSE 'step' END, at, at,
           jsonb_build_object('n', n), '{}'
    FROM generate_series(0, 49) n, memory_execution, CAST('{"workflow": "main", "step": 0}' AS jsonb) at
    WHERE execution_id = ANY(%s) ORDER BY n
"""


def median_ms(work, count: int = 100) -> float:
    return sorted(timed(work, n)[0] for n in range(count))[count // 2] * 1000


def admin_pages() -> dict:
    from django.contrib.auth import get_user_model
    from django.test import Client

    from memory.models import Memory

    client = Client(SERVER_NAME="localhost")
    client.force_login(get_user_model().objects.get_or_create(username="bench", is_staff=True, is_superuser=True)[0])
    row = Memory.objects.filter(user__external_id="user0").first()
    paths = {
        "overview": "",
        "memories": "memory/",
        "memories of a user": f"memory/?user={row.user_id}",
        "memories, searched": "memory/?q=pottery+class",
        "memories, by expiry": "memory/?expiry=7",
        "a memory": f"memory/{row.pk}/change/",
        "a person": f"user/{row.user_id}/change/",
        "playground": f"memory/playground/?user={row.user_id}&query=pottery+class",
        "passages": "passage/",
    }

    def get(path: str) -> None:
        assert client.get(f"/admin/memory/{path}").status_code == 200

    return {f"Admin: {name}": median_ms(lambda _, path=path: get(path), 7) for name, path in paths.items()}


def passages(store, database):
    store.remember_many([{"content": corpus().text(row), "user": "user0"} for row in range(1000)])
    store.remember_many([{"content": corpus().text(row), "user": "few"} for row in range(30)])
    for start, end in zip((1000, *SIZES), SIZES, strict=False):
        for n in tqdm(range(start // 1000, end // 1000), "Passages", leave=False):
            database.execute(CLONE, [f"user{n}"], prepare=False)
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")
        assert {len(store.search(question, user="few")) for question in corpus().questions[:50]} == {10}

        def search(n: int) -> None:
            store.search(corpus().questions[n], user="user1")

        median_ms(search, 300)
        yield {"Search, a user with 1,000 rows": median_ms(search, 300), **admin_pages()}
    sizes = "SELECT pg_total_relation_size('memory_memory'), pg_total_relation_size('memory_passage')"
    print("Bytes a memory, and a passage:", [size // SIZES[-1] for size in database.execute(sizes).fetchone()], "\n")


def transitions(store, database):
    from memory.models import Execution

    task = store.tasks(store.agents.create().id).create(name="task", main=[{"log": "hello"}])
    model = Execution.objects.get(pk=store.executions(task.id).create(input={}).id)
    at = {"current": {"workflow": "main", "step": 0}, "next": {"workflow": "main", "step": 1}}
    for start, end in zip((0, *SIZES), SIZES, strict=False):
        ids = []
        for _ in tqdm(range(start, end, 5000), "Transitions", leave=False):
            batch = Execution.objects.bulk_create(
                Execution(task=model.task, task_version=model.task_version) for _ in range(100)
            )
            database.execute(TRANSITIONS, [[row.pk for row in batch]], prepare=False)
            ids += [row.pk for row in batch]
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")
        spread = ids[:: len(ids) // 200]
        yield {
            "Append a transition": median_ms(
                lambda n, ids=spread: store.transitions(ids[n]).create(type="step", **at), 200
            ),
            "Read an execution's 51 transitions": median_ms(
                lambda n, ids=spread: store.transitions(ids[n]).list(), 200
            ),
            "List 100 executions": median_ms(lambda _: store.executions(task.id).list()),
        }


def main() -> None:
    parts = {part.__name__: part for part in (passages, transitions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    os.environ["BENCHMARK_DATA"] = str(options.data)
    shutil.rmtree(CACHE / "growth", ignore_errors=True)
    with own_store("growth", EMBEDDER, site=True) as (store, url), psycopg.connect(url, autocommit=True) as database:
        database.execute("SET synchronous_commit = off")
        for name in options.only or parts:
            small, large = parts[name](store, database)
            rows = ([what, f"{ms:.1f}", f"{large[what]:.1f}", f"{large[what] / ms:.2f}"] for what, ms in small.items())
            table(["p50 ms", f"100,000 {name}", "1,000,000", "Ratio"], rows)
    shutil.rmtree(CACHE / "growth")


if __name__ == "__main__":
    main()
