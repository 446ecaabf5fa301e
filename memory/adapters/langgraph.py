"""`DjangoStore`: LangGraph's `BaseStore`, sync and async in one class."""

import asyncio
import inspect
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import Any, Self

from django.conf import settings

from memory.adapters.awaitables import Background, awaitable
from memory.adapters.batching import Gatherer
from memory.conf import suggest
from memory.db import executor
from memory.embedding.base import Embedder
from memory.errors import InvalidInput, missing_extra
from memory.inputs.base import Input, parse
from memory.inputs.items import ItemGet, ItemKey, ItemPut, ItemSearch, NamespaceListing
from memory.standalone.connect import connect, set_up_django

with missing_extra("langgraph"):
    from langgraph.store import base

__all__ = ["DjangoStore"]

METRICS = {"cosine": "cosine", "l2": "euclidean", "inner_product": "dot_product"}
INDEX_KEYS = ("dims", "embed", "fields", "distance_type", "name", "ann_index_config")
TTL_KEYS = ("default_ttl", "refresh_on_read", "sweep_interval_minutes", "omit_expired")


class DjangoStore(base.BaseStore):
    """`index` and `ttl` are LangGraph's. An `index` with no `embed`, or `index=True`, uses our embedder."""

    supports_ttl = True

    def __init__(
        self,
        *,
        index: Mapping[str, Any] | bool | None = None,
        ttl: Mapping[str, Any] | None = None,
        hybrid: bool = False,
        url: str | None = None,
        developer: str | None = None,
    ) -> None:
        indexed = hybrid or (index is not None and index is not False)
        self.index_config = (
            _known(index if isinstance(index, Mapping) else {}, INDEX_KEYS, "index") if indexed else None
        )
        self.ttl_config: Any = ttl and _known(ttl, TTL_KEYS, "ttl")
        distance = (self.index_config or {}).get("distance_type", "cosine")
        if distance not in METRICS:
            raise InvalidInput(f"must be one of {', '.join(METRICS)}", field="index.distance_type")
        self._metric, self._hybrid = METRICS[distance], hybrid
        self._connect = partial(connect, url, developer=developer)
        self._gatherer = Gatherer(self._arun)
        self._sweeper: tuple[threading.Event, Future[None]] | None = None

    @classmethod
    def from_conn_string(
        cls, conn_string: str, *, pipeline: bool = False, pool_config: Any = None, **options: Any
    ) -> Self:
        """Use it as it is, in `with` or in `async with`. `pipeline` and `pool_config` have no effect."""
        return cls(url=conn_string, **options)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return self._store._run(partial(self._run, list(map(self._parse, ops))))

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        requests = list(map(self._parse, ops))
        is_small = len(requests) == 1 and isinstance(requests[0], ItemKey)
        return await (self._gatherer.submit(requests) if is_small else self._arun(requests))

    def setup(self) -> Any:
        """Creates the tables unless a Django project owns them, and embeds what your `embed` has not seen."""
        return awaitable(self._store._run(self._adopt))

    def sweep_ttl(self) -> int:
        """Frees the space of expired items, which are hidden either way, and returns their number."""
        return awaitable(self._store._run(self._sweep))

    def start_ttl_sweeper(self, sweep_interval_minutes: float | None = None) -> "Future[None]":
        from memory.services import upkeep

        if self._sweeper is None:
            stop, future = self._sweeper = threading.Event(), Background()
            minutes = sweep_interval_minutes or (self.ttl_config or {}).get("sweep_interval_minutes") or 5
            future.add_done_callback(lambda _: stop.set())
            repeat = partial(upkeep.repeat, self._sweep, minutes * 60, stop, self._store._using)
            threading.Thread(target=future.run, args=[repeat], daemon=True).start()
        return self._sweeper[1]

    def stop_ttl_sweeper(self, timeout: float | None = None) -> bool:
        """Whether it has stopped."""
        stopped = True
        if self._sweeper:
            (stop, future), self._sweeper = self._sweeper, None
            stop.set()
            stopped = future.cancelled() or not wait([future], timeout).not_done
        return awaitable(stopped)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop_ttl_sweeper()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.stop_ttl_sweeper()

    @cached_property
    def _store(self) -> Any:
        """On first use, so that a graph can be built while Django is still importing."""
        store = self._connect()
        store._via = "langgraph"
        return store

    @cached_property
    def _indexing(self) -> Any:
        from memory.services.items import Indexing
        from memory.services.private_index import PrivateIndex

        if (config := self.index_config) is None:
            return Indexing()
        fields = config.get("fields") or ["$"]
        embed = config.get("embed")
        private = embed and PrivateIndex(_Embedder(embed), config.get("name") or _name(embed), config.get("dims"))
        return Indexing([fields] if isinstance(fields, str) else fields, private)

    def _parse(self, op: base.Op) -> Any:
        base.validate_op_namespace(op)
        if not settings.configured:
            set_up_django()
        if isinstance(op, base.GetOp):
            return parse(
                ItemGet, {"namespace": list(op.namespace), "key": str(op.key), "refresh_ttl": bool(op.refresh_ttl)}
            )
        if isinstance(op, base.PutOp):
            key = {"namespace": op.namespace, "key": str(op.key)}
            return parse(ItemKey, key) if op.value is None else parse(ItemPut, op._asdict() | key)
        if isinstance(op, base.SearchOp):
            prefix = {"namespace_prefix": list(op.namespace_prefix), "refresh_ttl": bool(op.refresh_ttl)}
            return parse(ItemSearch, {**op._asdict(), **prefix, "hybrid": self._hybrid})
        if isinstance(op, base.ListNamespacesOp):
            paging = parse(NamespaceListing, {"max_depth": op.max_depth, "limit": op.limit, "offset": op.offset})
            sides = [(side, list(path)) for side, path in op.match_conditions or ()]
            return [(side, getattr(parse(NamespaceListing, {side: path}), side)) for side, path in sides], paging
        raise InvalidInput(f"{type(op).__name__} is not an operation of a store")

    async def _arun(self, requests: list[Any]) -> list[Any]:
        if "_store" not in vars(self):
            await executor.run_async(lambda: self._store)
        return await self._store._arun(partial(self._run, requests, asyncio.get_running_loop()))

    def _run(self, requests: list[Any], loop: asyncio.AbstractEventLoop | None = None) -> list[Any]:
        """Reads see the state from before the batch's writes, as in LangGraph's own stores."""
        from memory.services import item_search, items

        _caller.loop = loop
        developer_id = self._store._developer_id
        fetched = iter(items.get_many(developer_id, [request for request in requests if isinstance(request, ItemGet)]))
        results: list[Any] = []
        for request in requests:
            if isinstance(request, ItemGet):
                results.append((item := next(fetched)) and base.Item(**_fields(item)))
            elif isinstance(request, ItemSearch):
                found = item_search.search(developer_id, request, self._indexing, self._metric)
                results.append([base.SearchItem(**_fields(item), score=item.score) for item in found])
            elif isinstance(request, Input):
                results.append(None)
            else:
                conditions, paging = request
                results.append(
                    items.list_namespaces(developer_id, conditions, paging.max_depth, paging.limit, paging.offset)
                )
        items.write_many(
            developer_id, [request for request in requests if type(request) in (ItemPut, ItemKey)], self._indexing
        )
        return results

    def _adopt(self) -> None:
        from memory.models import Item

        _caller.loop = None
        if self._indexing.private:
            developer_id = self._store._developer_id
            self._indexing.private.catch_up(developer_id, Item.objects.of(developer_id).unexpired())

    def _sweep(self) -> int:
        from memory.models import Item
        from memory.services import expiry

        return expiry.sweep([Item])["item"]


_caller = threading.local()  # `loop` is that of the coroutine for which this thread works


class _Embedder(Embedder):
    def __init__(self, embed: Any) -> None:
        self.embeddings = base.ensure_embeddings(embed)
        self.is_async = inspect.iscoroutinefunction(embed) or inspect.iscoroutinefunction(type(embed).__call__)

    def embed(self, texts: list[str]) -> Any:
        return self._call("embed_documents", texts)

    def embed_query(self, text: str) -> Any:
        return self._call("embed_query", text)

    def _call(self, method: str, argument: Any) -> Any:
        if not self.is_async:
            return getattr(self.embeddings, method)(argument)
        # On the caller's loop if there is one, since an async client is tied to it.
        call = getattr(self.embeddings, f"a{method}")(argument)
        return asyncio.run_coroutine_threadsafe(call, _caller.loop).result() if _caller.loop else asyncio.run(call)


def _name(embed: Any) -> str:
    """What tells one embedder from another, and stays the same from run to run."""
    if isinstance(embed, str):
        return embed
    model = getattr(embed, "model", None) or getattr(embed, "model_name", None)
    name = getattr(embed, "__name__", type(embed).__name__)
    return f"{name}:{model}" if isinstance(model, str) else name


def _known(config: Mapping[str, Any], keys: tuple[str, ...], field: str) -> dict[str, Any]:
    for key in config:
        if key not in keys:
            raise InvalidInput(f"unknown key {key!r}{suggest(key, keys)}", field=field)
    return dict(config)


def _fields(item: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(item).items() if name != "score"}
