"""PyAgenity's store calls, in terms of our services. It imports neither package."""

from collections.abc import Callable
from functools import cached_property, partial, wraps
from typing import Any

from memory.conf import settings
from memory.db import executor
from memory.errors import Conflict, InvalidInput
from memory.inputs.base import Owners, parse
from memory.inputs.reading import Listing, Reading, Search
from memory.inputs.records import MemoryChange, NewMemory, Walk
from memory.standalone.connect import connect, set_up_django

Config = dict[str, Any]
MODES = {
    "similarity": "vector",
    "temporal": "vector",
    "relevance": "text",
    "hybrid": "hybrid",
    "graph_traversal": "hybrid",
}
METRICS = ("cosine", "euclidean", "dot_product", "manhattan")


def both(body: Callable[..., Any]) -> tuple[Any, Any]:
    """The inherited sync methods would deadlock inside a running loop, so both forms are ours."""

    @wraps(body)
    def plain(self: "AgenityCalls", *args: Any, **kwargs: Any) -> Any:
        return self._store._run(partial(body, self, *args, **kwargs))

    @wraps(body)
    async def asynchronous(self: "AgenityCalls", *args: Any, **kwargs: Any) -> Any:
        set_up_django()
        return await executor.run_async(partial(plain, self, *args, **kwargs))

    return plain, asynchronous


def plain(option: Any) -> Any:
    """Each package has enums of its own."""
    return getattr(option, "value", option)


class AgenityCalls:
    schema: Any

    def __init__(self, url: str | None = None, *, developer: str | None = None) -> None:
        self._connect = partial(connect, url, developer=developer)

    @cached_property
    def _store(self) -> Any:
        store = self._connect()
        store._via = "pyagenity"
        return store

    def _setup(self) -> bool:
        return True

    def _release(self) -> None:
        """Connections go back to the pool after every call."""

    def _add(
        self,
        config: Config,
        content: Any,
        memory_type: Any = "episodic",
        category: str = "general",
        metadata: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> str:
        from memory.services import memories

        owners = self._owners(config, session=config.get("thread_id"))
        if owners["session"] and not owners["user"] and not self._store.sessions.list(external_id=owners["session"]):
            self._store.sessions.create(external_id=owners["session"])
        text, metadata = self._text_and_metadata(content, metadata)
        fields = {"content": text, "memory_type": plain(memory_type), "category": category, "metadata": metadata}
        extras = {name: kwargs[name] for name in ("ttl", "key", "occurred_at") if name in kwargs}
        new = parse(NewMemory, {**owners, **fields, **extras, "id": kwargs.get("memory_id")})
        try:
            return memories.remember(self._store._developer_id, [new])[0].id
        except Conflict as error:
            raise (PermissionError(str(error)) if error.field == "id" else error) from None

    def _search(
        self,
        config: Config,
        query: str,
        memory_type: Any = None,
        category: str | None = None,
        limit: int = 10,
        score_threshold: float | None = None,
        filters: dict[str, Any] | None = None,
        retrieval_strategy: Any = "similarity",
        distance_metric: Any = "cosine",
        max_tokens: int | None = 4000,
        **kwargs: Any,
    ) -> list[Any]:
        from memory.search.engine import Variant
        from memory.services import search

        strategy, metric = plain(retrieval_strategy), plain(distance_metric)
        for name, value, known in (("retrieval_strategy", strategy, MODES), ("distance_metric", metric, METRICS)):
            if value not in known:
                raise InvalidInput(f"must be one of {', '.join(known)}", field=name)
        has_model = settings().EMBEDDER != "none"
        floor = min(score_threshold, 1) if score_threshold and score_threshold > 0 else None
        narrowing = self._narrowing(config, filters, memory_type=plain(memory_type), category=category)
        ranking = {"query": query, "limit": limit, "mode": MODES[strategy] if has_model else "text"}
        # With -1, a keyword search too works out the cosines that the scores are made of.
        threshold = floor or (-1 if strategy == "relevance" else None)
        request = parse(
            Search, {**narrowing, **ranking, "kinds": ["memory"], "min_similarity": threshold if has_model else None}
        )
        variant = Variant(metric=metric, newest_first=strategy == "temporal", keeps_all=strategy != "relevance")
        hits = search.search(self._store._developer_id, request, variant)
        # Without a cosine a hit has not passed the threshold. Else an outage would make every write a duplicate.
        found = [(hit, _score(hit, metric, strategy)) for hit in hits if not floor or hit.similarity is not None]
        if strategy == "graph_traversal":
            found = self._with_linked(
                found,
                request,
                parse(Walk, {"depth": kwargs.get("max_depth", 2), "relation": kwargs.get("relation"), "limit": limit}),
            )
        return [
            self._result(record, score)
            for record, score in search.within_budget(found, max_tokens, lambda pair: pair[0])
        ]

    def _get(self, config: Config, memory_id: Any, **kwargs: Any) -> Any:
        record = self._find(config, memory_id, own_only=False)
        return record and self._result(record, 1.0)

    def _get_all(self, config: Config, limit: int = 100, **kwargs: Any) -> list[Any]:
        from memory.services import records

        listed = records.listing(
            self._store._developer_id, "memory", parse(Listing, {**self._readers(config), "limit": limit})
        )
        return [self._result(record, 1.0) for record in listed]

    def _update(
        self, config: Config, memory_id: Any, content: Any, metadata: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        from memory.services import records

        record = self._require(config, memory_id)
        text, metadata = self._text_and_metadata(content, metadata)
        # A merge sends an earlier result's metadata back, with what we added to it.
        echoed = [pair for pair in _added(record).items() if pair[0] not in record.metadata]
        metadata = {name: value for name, value in metadata.items() if (name, plain(value)) not in echoed}
        change = parse(MemoryChange, {"content": text, "metadata": metadata})
        records.update(self._store._developer_id, "memory", memory_id, change, merge=not kwargs.get("replace_metadata"))

    def _delete(self, config: Config, memory_id: Any, **kwargs: Any) -> None:
        from memory.services import records

        records.delete(self._store._developer_id, "memory", self._require(config, memory_id).id)

    def _forget_memory(self, config: Config, **kwargs: Any) -> None:
        from memory.services import forget

        owners = parse(Owners, {"user": config.get("user_id"), "session": config.get("thread_id")})
        if not (owners.user or owners.session):
            raise InvalidInput("needs a user_id, a thread_id or both", field="config")
        # Threads of different users may share a name, so none of them is guessed at.
        named = [] if owners.user else self._store.sessions.list(external_id=owners.session)
        if named and all(len(session.users) == 1 for session in named):
            raise InvalidInput("that thread is a user's; give the user_id too", field="config")
        forget.forget_memories(self._store._developer_id, owners)

    setup, asetup = both(_setup)
    release, arelease = both(_release)
    store, astore = both(_add)
    search, asearch = both(_search)
    get, aget = both(_get)
    get_all, aget_all = both(_get_all)
    update, aupdate = both(_update)
    delete, adelete = both(_delete)
    forget_memory, aforget_memory = both(_forget_memory)

    def _owners(self, config: Config, session: Any = None) -> dict[str, Any]:
        owners = vars(
            parse(Owners, {"user": config.get("user_id"), "agent": config.get("agent_id"), "session": session})
        )
        if not (owners["user"] or owners["agent"]):
            raise InvalidInput("needs a user_id", field="config")
        return owners

    def _readers(self, config: Config) -> dict[str, Any]:
        # 10xGraph's policy `scope: none` switches the owner filter off.
        if getattr(self, "_scope_user_id", lambda *_: True)(config, "anyone") is None:
            return {"all_users": True}
        return self._owners(config)

    def _narrowing(self, config: Config, filters: dict[str, Any] | None, **columns: Any) -> dict[str, Any]:
        """Upstream filters a payload that has our columns in it beside the metadata."""
        filters = dict(filters or {})
        readers = self._readers(config)
        if "user_id" in filters and str(filters["user_id"]) == readers.get("user"):
            del filters["user_id"]
        columns = {name: plain(filters.pop(name, value)) for name, value in columns.items()}
        return {**readers, **columns, "session": filters.pop("thread_id", None), "filter": filters}

    def _find(self, config: Config, memory_id: Any, *, own_only: bool) -> Any:
        from memory.services import records

        return records.find_within(
            self._store._developer_id, memory_id, parse(Reading, self._readers(config)), own_only
        )

    def _require(self, config: Config, memory_id: Any) -> Any:
        record = self._find(config, memory_id, own_only=True)
        if record is None:
            raise InvalidInput(f"there is no memory {memory_id!r}", field="memory_id")
        return record

    def _with_linked(self, found: list[tuple[Any, float]], request: Search, walk: Walk) -> list[tuple[Any, float]]:
        """Each hit is followed by what it links to, at half its score for each step."""
        from memory.services import links, records

        within = records.readable(self._store._developer_id, "memory", request)
        keys = dict(within.filter(public_id__in=[hit.id for hit, _ in found]).values_list("public_id", "pk"))
        ordered: dict[str, tuple[Any, float]] = {}
        for hit, score in found:
            if len(ordered) < request.limit and hit.id in keys:
                ordered.setdefault(hit.id, (hit, score))
                for step in links.walk({keys[hit.id]: hit.id}, within, walk):
                    ordered.setdefault(step.memory.id, (step.memory, score / 2**step.depth))
        return list(ordered.values())[: request.limit]

    def _text_and_metadata(self, content: Any, metadata: dict[str, Any] | None) -> tuple[Any, dict[str, Any]]:
        if not hasattr(content, "message_id"):
            return content, metadata or {}
        record = self.schema.MemoryRecord.from_message(content, additional_metadata=metadata)
        return record.content, record.metadata

    def _result(self, record: Any, score: float) -> Any:
        return self.schema.MemorySearchResult(
            id=record.id,
            content=record.content,
            score=score,
            memory_type=record.memory_type,
            metadata={"timestamp": record.occurred_at.isoformat()}
            | record.metadata
            | {name: value for name, value in _added(record).items() if name != "timestamp"},
            user_id=record.user,
            thread_id=record.session,
            timestamp=record.occurred_at,
        )


def _added(record: Any) -> dict[str, Any]:
    owners = {"user_id": record.user, "thread_id": record.session, "timestamp": record.occurred_at.isoformat()}
    return owners | {name: getattr(record, name) for name in ("content", "memory_type", "category")}


def _score(hit: Any, metric: str, strategy: str) -> float:
    """Absolute, and never below zero. A score scaled to the best hit would make every write a duplicate."""
    if hit.similarity is None or metric == "cosine" or strategy != "similarity":
        return max(hit.similarity or 0, 0)
    return max(hit.score, 0) if metric == "dot_product" else 1 / (1 - hit.score)
