"""Which embedder serves a space."""

from functools import cache
from typing import Any

from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils.module_loading import import_string

from memory.conf import settings
from memory.embedding import local
from memory.embedding.base import Embedder, FunctionEmbedder, Space
from memory.errors import EmbedderDown

NONE = "none"
DEFAULT_MODELS = {"local": local.DEFAULT_MODEL, "openai": "text-embedding-3-small", NONE: ""}


def configured_space() -> Space:
    conf = settings()
    if conf.EMBEDDER == NONE:
        return Space(NONE)
    return Space(
        conf.EMBEDDER,
        conf.EMBEDDING_MODEL or DEFAULT_MODELS.get(conf.EMBEDDER, ""),
        conf.EMBEDDING_DIMENSIONS,
        conf.EMBEDDING_QUERY_PREFIX,
        conf.EMBEDDING_PASSAGE_PREFIX,
    )


def embedder_for(space: Space) -> Embedder:
    """An index keeps its model when the settings change, except that text leaves only by the settings."""
    configured = settings().EMBEDDER
    if configured == NONE or (space.provider == "openai" != configured):
        raise EmbedderDown(
            f"the index was built with ({space}) but the embedder is {configured!r}; run `memoryctl reindex`"
        )
    return _build(space.provider, space.model, space.dimensions if space.provider == "openai" else None)


@cache
def _build(provider: str, model: str, dimensions: int | None) -> Embedder:
    if provider == "local":
        return _local(model)
    if provider == "openai":
        from memory.embedding.openai import OpenAIEmbedder  # slow to import

        return OpenAIEmbedder(model, dimensions)
    target = import_string(provider)
    target = target() if isinstance(target, type) else target
    return target if isinstance(target, Embedder) else FunctionEmbedder(getattr(target, "embed", target))


_local = cache(local.LocalEmbedder)  # outlives a change of settings: loading is slow


@receiver(setting_changed)
def _reset(setting: str, **kwargs: Any) -> None:
    if setting == "MEMORY":
        _build.cache_clear()
