"""The `MEMORY` setting: typed, read lazily, and strict about unknown keys."""

import sys
from datetime import timedelta
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from memory.contract.folders import APP_NAME

MB = 1024 * 1024
DEFAULT_ASYNC_WORKERS = 16

Lifetime = Annotated[timedelta, Field(gt=timedelta(0))]


def _names_a_user(pattern: tuple[str, ...]) -> tuple[str, ...]:
    if pattern.count("{user}") != 1:
        raise ValueError('each pattern needs "{user}" once, as in ("memories", "{user}")')
    return pattern


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    EMBEDDER: str = "local"
    EMBEDDING_MODEL: str = ""
    EMBEDDING_DIMENSIONS: Annotated[int, Field(gt=0, le=16_000)] | None = None
    EMBEDDING_SEND_DIMENSIONS: bool | None = None
    EMBEDDING_BASE_URL: str | None = None
    EMBEDDING_API_KEY: str | None = Field(None, repr=False)
    EMBEDDING_QUERY_PREFIX: str = ""
    EMBEDDING_PASSAGE_PREFIX: str = ""
    EMBEDDING_BATCH_SIZE: PositiveInt = 128
    EMBEDDING_BATCH_TOKENS: PositiveInt = 100_000
    EMBEDDING_TIMEOUT: PositiveFloat = 10
    MODEL_DIR: Path = Field(default_factory=lambda: platformdirs.user_cache_path(APP_NAME) / "models")

    EXAMPLES_DIR: DirectoryPath | None = None

    LANGUAGE: str = "english"
    CHUNK_TOKENS: Annotated[int, Field(ge=32, le=8000)] = 256
    CACHE_BYTES: Annotated[int, Field(ge=0)] = 256 * MB
    EXACT_SEARCH_ROWS: PositiveInt = 20_000
    RERANKER: str = ""

    AUTHENTICATION_CLASSES: list[str] = []
    PERMISSION_CLASSES: list[str] = []
    PRINCIPAL: str = ""
    BEFORE_WRITE: str = ""

    DEFAULT_TTL: Lifetime | dict[Literal["memory", "message", "doc", "item"], Lifetime] | None = None
    RECALL_TTL: Lifetime = timedelta(days=30)
    REFRESH_TTL_ON_READ: bool = False
    SWEEP_INTERVAL: PositiveFloat = 60
    EMBED_INTERVAL: PositiveFloat = 5
    ASYNC_WORKERS: PositiveInt = DEFAULT_ASYNC_WORKERS

    NAMESPACE_USERS: list[Annotated[tuple[str, ...], AfterValidator(_names_a_user)]] = []
    ITEM_FIELDS: list[str] = ["$"]
    FILE_STORAGE: str = "default"
    SECRET_KEYS: list[str] = Field([], repr=False)
    AGENT_MODELS: list[str] = []
    RATE_LIMIT: PositiveInt | None = None

    LLM_MODEL: str = ""
    LLM_BASE_URL: str | None = None
    LLM_API_KEY: str | None = Field(None, repr=False)
    LLM_TIMEOUT: PositiveFloat = 120
    LLM_CONTEXT_TOKENS: Annotated[int, Field(ge=1024)] = 2048
    LLM_CONCURRENCY: PositiveInt = 1

    MAX_CONTENT_CHARS: PositiveInt = 200_000
    MAX_DOC_BYTES: PositiveInt = 10 * MB
    MAX_FILE_BYTES: PositiveInt = 50 * MB
    MAX_IMPORT_BYTES: PositiveInt = 20 * 1024 * MB
    MAX_METADATA_BYTES: PositiveInt = 64 * 1024
    MAX_JSON_DEPTH: Annotated[int, Field(gt=0, le=200)] = 32
    MAX_ID_CHARS: Annotated[int, Field(gt=0, le=500)] = 255
    MAX_BATCH: PositiveInt = 1000
    MAX_QUERY_CHARS: PositiveInt = 20_000
    MAX_LIMIT: PositiveInt = 1000
    MAX_STREAMS: Annotated[int, Field(ge=0)] = 6
    MAX_REQUEST_BYTES: PositiveInt = 80 * MB
    MAX_REQUEST_VALUES: PositiveInt = 1_000_000

    def default_ttl(self, kind: Any) -> timedelta | None:
        return self.DEFAULT_TTL.get(kind) if isinstance(self.DEFAULT_TTL, dict) else self.DEFAULT_TTL


def django_is_configured() -> bool:
    return "django.conf" in sys.modules and sys.modules["django.conf"].settings.configured


@cache
def settings() -> Settings:
    from django.conf import settings as django_settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.signals import setting_changed

    setting_changed.connect(_reset)
    try:
        return Settings.model_validate(getattr(django_settings, "MEMORY", {}))
    except ValidationError as error:
        raise ImproperlyConfigured("; ".join(map(_describe, error.errors()))) from None


def _describe(problem: Any) -> str:
    if not problem["loc"]:
        return "MEMORY must be a dict"
    name = problem["loc"][0]
    if problem["type"] != "extra_forbidden":
        return f"MEMORY[{name!r}]: {problem['msg']}"
    return f"MEMORY[{name!r}] is not a setting{suggest(str(name).upper(), Settings.model_fields)}"


def suggest(word: str, known: Any) -> str:
    """A hint to append to a message about an unknown name."""
    close = get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def _reset(setting: str, **kwargs: Any) -> None:
    if setting == "MEMORY":
        settings.cache_clear()
