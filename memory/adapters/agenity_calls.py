"""PyAgenity's store calls, in terms of our client. It imports neither package."""

from typing import Any

from memory.client.adapting import LazyStore, async_twin, has_embedder, memories_of, parse
from memory.contract.errors import Conflict, InvalidInput
from memory.contract.inputs.base import Owners, named_owners
from memory.text import budget
from memory.types import UNSET

Config = dict[str, Any]
MODES = {
    "similarity": "vector",
    "temporal": "vector",
    "relevance": "text",
    "hybrid": "hybrid",
    "graph_traversal": "hybrid",
}
METRICS = ("cosine", "euclidean", "dot_product", "manhattan")


def plain(option: Any) -> Any:
    """An enum's value, or the option as it is. Each of the two packages has its own enums."""
    return getattr(option, "value", option)


class AgenityCalls:
    """The inherited sync methods would deadlock inside a running loop, so both forms of each call are ours."""

    schema: Any

    def __init__(self, url: str | None = None, *, developer: str | None = None) -> None:
        self._store = LazyStore(url, developer, "pyagenity")

    def setup(self) -> bool:
        memories_of(self._store)  # connects, and in a script creates the tables
        return True

    def release(self) -> None:
        """Does nothing, since connections go back to the pool after every call."""

    def store(
        self,
        config: Config,
        content: Any,
        memory_type: Any = "episodic",
        category: str = "general",
        metadata: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> str:
        owners = self._owners(config, session=config.get("thread_id"))
        if (
            "session" in owners
            and "user" not in owners
            and not self._store.sessions.list(external_id=owners["session"])
        ):
            self._store.sessions.create(external_id=owners["session"])
        text, metadata = self._text_and_metadata(content, metadata)
        fields = {"memory_type": plain(memory_type), "category": category, "metadata": metadata}
        extras = {name: kwargs[name] for name in ("ttl", "key", "occurred_at") if name in kwargs}
        try:
            return self._store.remember(text, **owners, **fields, **extras, id=kwargs.get("memory_id")).id
        except Conflict as error:
            raise (PermissionError(str(error)) if error.field == "id" else error) from None

    def search(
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
        strategy, metric = plain(retrieval_strategy), plain(distance_metric)
        for name, value, known in (("retrieval_strategy", strategy, MODES), ("distance_metric", metric, METRICS)):
            if value not in known:
                raise InvalidInput(f"must be one of {', '.join(known)}", field=name)
        has_model = has_embedder()
        floor = min(score_threshold, 1) if score_threshold and score_threshold > 0 else None
        narrowing = self._narrowing(config, filters, memory_type=plain(memory_type), category=category)
        ranking = {"query": query, "limit": limit, "mode": MODES[strategy] if has_model else "text"}
        # A threshold of -1 drops nothing, but makes a keyword search work out the cosines that scores need.
        threshold = floor or (-1 if strategy == "relevance" else None)
        hits = memories_of(self._store).search(
            {**narrowing, **ranking, "min_similarity": threshold if has_model else None},
            metric=metric,
            newest_first=strategy == "temporal",
            include_unmatched=strategy != "relevance",
        )
        # A hit with no cosine fails the threshold, or in a model outage every write would look like a duplicate.
        found = [(hit, _score(hit, metric, strategy)) for hit in hits if not floor or hit.similarity is not None]
        if strategy == "graph_traversal":
            found = self._with_linked(found, narrowing, limit, kwargs.get("max_depth", 2), kwargs.get("relation"))
        fitting = budget.within(found, max_tokens, lambda pair: pair[0].content)
        return [self._result(record, score) for record, score in fitting]

    def get(self, config: Config, memory_id: Any, **kwargs: Any) -> Any:
        record = self._find(config, memory_id, own_only=False)
        return record and self._result(record, 1.0)

    def get_all(self, config: Config, limit: int = 100, **kwargs: Any) -> list[Any]:
        listed = self._store.list(**self._readers(config), limit=limit)
        return [self._result(record, 1.0) for record in listed]

    def update(
        self, config: Config, memory_id: Any, content: Any, metadata: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        record = self._require(config, memory_id)
        text, metadata = self._text_and_metadata(content, metadata)
        # A merge sends an earlier result's metadata back, with what we added to it.
        echoed = [pair for pair in _added(record).items() if pair[0] not in record.metadata]
        metadata = {name: value for name, value in metadata.items() if (name, plain(value)) not in echoed}
        merge = not kwargs.get("replace_metadata")
        memories_of(self._store).update(memory_id, content=text, metadata=metadata, merge_metadata=merge)

    def delete(self, config: Config, memory_id: Any, **kwargs: Any) -> None:
        self._store.delete(self._require(config, memory_id).id)

    def forget_memory(self, config: Config, **kwargs: Any) -> None:
        owners = parse(Owners, {"user": config.get("user_id", UNSET), "session": config.get("thread_id")})
        if not (owners.user or owners.session):
            raise InvalidInput("needs a user_id, a thread_id or both", field="config")
        # Threads of different users may share a name, so none of them is guessed at.
        named = [] if owners.user else self._store.sessions.list(external_id=owners.session)
        if named and all(len(session.users) == 1 for session in named):
            raise InvalidInput("that thread is a user's; give the user_id too", field="config")
        memories_of(self._store).forget(**owners.given())

    asetup = async_twin(setup)
    arelease = async_twin(release)
    astore = async_twin(store)
    asearch = async_twin(search)
    aget = async_twin(get)
    aget_all = async_twin(get_all)
    aupdate = async_twin(update)
    adelete = async_twin(delete)
    aforget_memory = async_twin(forget_memory)

    def _owners(self, config: Config, session: Any = None) -> dict[str, Any]:
        given = {"user": config.get("user_id", UNSET), "agent": config.get("agent_id"), "session": session}
        owners = parse(Owners, given)
        if not (owners.user or owners.agent):
            raise InvalidInput("needs a user_id", field="config")
        return named_owners(**vars(owners))

    def _readers(self, config: Config) -> dict[str, Any]:
        # 10xGraph's policy `scope: none` switches the owner filter off.
        if getattr(self, "_scope_user_id", lambda *_: True)(config, "anyone") is None:
            return {"all_users": True}
        return self._owners(config)

    def _narrowing(self, config: Config, filters: dict[str, Any] | None, **columns: Any) -> dict[str, Any]:
        """Splits PyAgenity's filters, which mix our columns with metadata, into the arguments of a search."""
        filters = dict(filters or {})
        readers = self._readers(config)
        if "user_id" in filters and str(filters["user_id"]) == readers.get("user"):
            del filters["user_id"]
        columns = {name: plain(filters.pop(name, value)) for name, value in columns.items()}
        return {**readers, **columns, "session": filters.pop("thread_id", None), "filter": filters}

    def _find(self, config: Config, memory_id: Any, *, own_only: bool) -> Any:
        return memories_of(self._store).find(memory_id, self._readers(config), own_only=own_only)

    def _require(self, config: Config, memory_id: Any) -> Any:
        record = self._find(config, memory_id, own_only=True)
        if record is None:
            raise InvalidInput(f"there is no memory {memory_id!r}", field="memory_id")
        return record

    def _with_linked(
        self, found: list[tuple[Any, float]], within: dict[str, Any], limit: int, depth: int, relation: str | None
    ) -> list[tuple[Any, float]]:
        """Each hit is followed by what it links to, at half its score for each step."""
        ids = [hit.id for hit, _ in found]
        linked = memories_of(self._store).related(ids, within, depth=depth, relation=relation, limit=limit)
        ordered: dict[str, tuple[Any, float]] = {}
        for hit, score in found:
            if hit.id in linked:
                ordered.setdefault(hit.id, (hit, score))
                for step in linked[hit.id]:
                    ordered.setdefault(step.memory.id, (step.memory, score / 2**step.depth))
        return list(ordered.values())[:limit]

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
    """An absolute score, never below zero. Scaled to the best hit, it would make every write look like a duplicate."""
    if hit.similarity is None or metric == "cosine" or strategy != "similarity":
        return max(hit.similarity or 0, 0)
    return max(hit.score, 0) if metric == "dot_product" else 1 / (1 - hit.score)
