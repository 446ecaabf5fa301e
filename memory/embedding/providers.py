"""Which embedder serves a space."""

from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils.module_loading import import_string

from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown
from memory.db import forks
from memory.embedding import gates, local, sentence_transformers
from memory.embedding.base import Embedder, FunctionEmbedder, Space

NONE = "none"
IN_PROCESS = ("local", "sentence-transformers")
DEFAULT_MODELS = {
    "local": local.DEFAULT_MODEL,
    "sentence-transformers": sentence_transformers.DEFAULT_MODEL,
    "openai": "text-embedding-3-small",
    NONE: "",
}

_made: WeakValueDictionary[int, Embedder] = WeakValueDictionary()


def configured_space() -> Space:
    conf = settings()
    if conf.EMBEDDER == NONE:
        return Space(NONE)
    model = conf.EMBEDDING_MODEL or DEFAULT_MODELS.get(conf.EMBEDDER, "")
    return Space(
        conf.EMBEDDER,
        model,
        conf.EMBEDDING_DIMENSIONS,
        conf.EMBEDDING_QUERY_PREFIX,
        conf.EMBEDDING_PASSAGE_PREFIX,
        local.MINILM_REVISION if conf.EMBEDDER == "local" and model in local.MINILM_FILES else "",
    )


def embedder_for(space: Space) -> Embedder:
    """The embedder of an index's space, even if the settings now name another model.

    Text goes to a remote server only while the settings allow it.
    """
    configured = settings().EMBEDDER
    if configured == NONE or (space.provider == "openai" != configured):
        raise EmbedderDown(
            f"the index was built with ({space}) but the embedder is {configured!r}; run `memoryctl reindex`"
        )
    embedder = _build(space)
    _made[id(embedder)] = embedder
    return embedder


@cache
def _build(space: Space) -> Embedder:
    if space.provider == "local":
        return _in_process(local.LocalEmbedder, space.model, space.revision)
    if space.provider == "sentence-transformers":
        has_prefixes = bool(space.query_prefix or space.passage_prefix)
        return _in_process(sentence_transformers.SentenceTransformersEmbedder, space.model, not has_prefixes)
    if space.provider == "openai":
        from memory.embedding.openai import OpenAIEmbedder  # slow to import

        return OpenAIEmbedder(space.model, space.dimensions)
    target = import_string(space.provider)
    target = target() if isinstance(target, type) else target
    return target if isinstance(target, Embedder) else FunctionEmbedder(getattr(target, "embed", target))


@cache
def _in_process(kind: Any, *arguments: Any) -> Embedder:
    """Builds each in-process embedder once. It outlives a change of settings, since loading is slow."""
    return kind(*arguments)


@receiver(setting_changed)
def _reset(setting: str, **kwargs: Any) -> None:
    if setting == "MEMORY":
        _build.cache_clear()
        gates.clear()


@forks.after_fork
def _start_afresh() -> None:
    """Drops the parent's embedders, since an HTTP client has sockets and a local model has threads."""
    forks.leave_to_the_parent(*_made.values())
    for cached in (_build, _in_process):
        cached.cache_clear()
    gates.clear()
