"""The three stores behind one interface, each with its default settings."""

import logging
import os
import uuid
from types import SimpleNamespace

import psycopg

from benchmarks.common import CACHE
from benchmarks.corpus import corpus, row_of


def embed_as_lists(texts: list[str]) -> list[list[float]]:
    return [corpus().embed(text).tolist() for text in texts]


class Ours:
    name, table = "ours", "memory_passage"

    def __init__(self, store) -> None:
        self.store = store

    def add(self, user: str, rows: range) -> None:
        self.store.remember_many([{"content": corpus().text(row), "user": user} for row in rows])

    load = add

    def search(self, user: str, query: str, **options) -> list[int]:
        return [row_of(hit.content) for hit in self.store.search(query, user=user, limit=10, **options)]

    def remove(self, user: str) -> None:
        self.store.forget(user=user)


class LangGraph:
    name, table = "LangGraph", "store_vectors"

    def __init__(self, url: str, embed=embed_as_lists) -> None:
        from langgraph.store.postgres import PostgresStore

        self.opened = PostgresStore.from_conn_string(url, index={"dims": 384, "embed": embed, "fields": ["text"]})
        self.store = self.opened.__enter__()
        self.store.setup()

    def put(self, user: str, texts: dict[str, str]) -> None:
        from langgraph.store.base import PutOp

        self.store.batch([PutOp(("memories", user), key, {"text": text}) for key, text in texts.items()])

    def find(self, user: str, query: str, limit: int) -> list[str]:
        return [item.key for item in self.store.search(("memories", user), query=query, limit=limit)]

    def add(self, user: str, rows: range) -> None:
        self.put(user, {str(row): corpus().text(row) for row in rows})

    load = add

    def search(self, user: str, query: str) -> list[int]:
        return list(map(int, self.find(user, query, 10)))

    def remove(self, user: str) -> None:
        self.store.conn.execute("DELETE FROM store WHERE prefix = %s", [f"memories.{user}"])


class Mem0:
    name, table = "mem0", "mem0"

    def __init__(self, url: str, embed=embed_as_lists) -> None:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(CACHE / "mem0"))
        from mem0 import Memory

        logging.getLogger("mem0").setLevel(logging.ERROR)  # it warns on every call that spaCy is missing

        unused = {"provider": "openai", "config": {"api_key": "unused"}}  # built, and never called
        self.url = url
        self.store = Memory.from_config(
            {
                "vector_store": {
                    "provider": "pgvector",
                    "config": {"connection_string": url, "embedding_model_dims": 384},
                },
                "embedder": unused,
                "llm": unused,
                "history_db_path": ":memory:",
            }
        )
        self.store.embedding_model = SimpleNamespace(embed=lambda text, *_, **__: embed([text])[0])
        self.store.vector_store.list(top_k=1)  # creates the table

    def put(self, user: str, texts: dict[str, str]) -> None:
        for key, text in texts.items():
            self.store.add(text, user_id=user, metadata={"key": key}, infer=False)

    def find(self, user: str, query: str, limit: int) -> list[str]:
        found = self.store.search(query, top_k=limit, filters={"user_id": user}, threshold=0)
        return [result["metadata"]["key"] for result in found["results"]]

    def add(self, user: str, rows: range) -> None:
        self.store.add([{"role": "user", "content": corpus().text(row)} for row in rows], user_id=user, infer=False)

    def load(self, user: str, rows: range) -> None:
        """The rows that `add` would write, in one transaction. Not timed."""
        texts = list(map(corpus().text, rows))
        payloads = [{"data": text, "text_lemmatized": text, "user_id": user, "role": "user"} for text in texts]
        self.store.vector_store.insert(embed_as_lists(texts), payloads, [str(uuid.uuid4()) for _ in texts])

    def search(self, user: str, query: str) -> list[int]:
        found = self.store.search(query, top_k=10, filters={"user_id": user}, threshold=0)
        return [row_of(result["memory"]) for result in found["results"]]

    def remove(self, user: str) -> None:
        with psycopg.connect(self.url) as connection:
            connection.execute("DELETE FROM mem0 WHERE payload->>'user_id' = %s", [user])
