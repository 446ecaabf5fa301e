"""`DjangoStore`: LangGraph's `BaseStore`, sync and async in one class."""

import asyncio
import inspect
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import Any, Self

from memory.adapters.awaitables import Background, awaitable
from memory.adapters.batching import CallBatcher
from memory.client.adapting import LazyStore, async_twin, items_of, parse
from memory.contract.conf import suggest
from memory.contract.errors import InvalidInput, missing_extra
from memory.contract.inputs.items import ItemGet, ItemKey, ItemPut, ItemRequest, ItemSearch, NamespaceListing
from memory.embedding import Embedder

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
        self._store = LazyStore(url, developer, "langgraph")
        self._batcher = CallBatcher(self._arun)
        self._sweeper: tuple[threading.Event, Future[None]] | None = None

    @classmethod
    def from_conn_string(
        cls, conn_string: str, *, pipeline: bool = False, pool_config: Any = None, **options: Any
    ) -> Self:
        """Use it as it is, in `with` or in `async with`. `pipeline` and `pool_config` have no effect."""
        return cls(url=conn_string, **options)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return self._run(list(map(self._parse, ops)))

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        requests = list(map(self._parse, ops))
        is_small = len(requests) == 1 and isinstance(requests[0], ItemKey)
        return await (self._batcher.submit(requests) if is_small else self._arun(requests))

    def setup(self) -> Any:
        """Creates the tables unless a Django project owns them, and embeds what your `embed` has not seen."""
        return awaitable(self._items.index_missing())

    def sweep_ttl(self) -> int:
        """Frees the space of expired items, which are hidden either way, and returns their number."""
        return awaitable(self._items.sweep())

    def start_ttl_sweeper(self, sweep_interval_minutes: float | None = None) -> "Future[None]":
        if self._sweeper is None:
            stop, future = self._sweeper = threading.Event(), Background()
            minutes = sweep_interval_minutes or (self.ttl_config or {}).get("sweep_interval_minutes") or 5
            future.add_done_callback(lambda _: stop.set())
            repeat = partial(self._items.sweep_until, stop, minutes * 60)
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
    def _items(self) -> Any:
        """Set up on first use, so that a graph can be built while Django is still importing."""
        items = items_of(self._store)
        if (config := self.index_config) is not None:
            fields = config.get("fields") or ["$"]
            items.index([fields] if isinstance(fields, str) else fields, self._metric)
            if embed := config.get("embed"):
                items.embed_with(_Embedder(embed), config.get("name") or _name(embed), config.get("dims"))
        return items

    def _parse(self, op: base.Op) -> ItemRequest:
        base.validate_op_namespace(op)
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
            sides = [(str(side), list(path)) for side, path in op.match_conditions or ()]
            conditions = [(side, getattr(parse(NamespaceListing, {side: path}), side)) for side, path in sides]
            return paging.query()._replace(conditions=conditions)
        raise InvalidInput(f"{type(op).__name__} is not an operation of a store")

    async def _arun(self, requests: list[ItemRequest]) -> list[Any]:
        return await async_twin(self._run)(requests, asyncio.get_running_loop())

    def _run(self, requests: list[ItemRequest], loop: asyncio.AbstractEventLoop | None = None) -> list[Any]:
        _caller.loop = loop
        try:
            results = self._items.batch(requests)
        finally:
            _caller.loop = None
        for n, (request, result) in enumerate(zip(requests, results, strict=True)):
            if isinstance(request, ItemSearch):
                results[n] = [base.SearchItem(**_fields(item), score=item.score) for item in result]
            elif isinstance(request, ItemGet) and result:
                results[n] = base.Item(**_fields(result))
        return results


class _Caller(threading.local):
    loop: asyncio.AbstractEventLoop | None = None  # the loop of the coroutine that this thread works for


_caller = _Caller()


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
