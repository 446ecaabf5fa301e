"""The exceptions that callers catch. The REST API maps each to its `status` and `code`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class MemoryStoreError(Exception):
    code = "error"
    status = 500

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field
        self.reason = message
        self.details: list[dict[str, Any]] = [{"field": field, "message": message}] if field else []


class InvalidInput(MemoryStoreError, ValueError):
    code = "invalid_input"
    status = 400


class LimitExceeded(InvalidInput):
    code = "limit_exceeded"


class Forbidden(MemoryStoreError):
    code = "forbidden"
    status = 403


class NotSupported(MemoryStoreError):
    code = "not_supported"
    status = 400


class NotFound(MemoryStoreError, LookupError):
    code = "not_found"
    status = 404


class Conflict(MemoryStoreError):
    code = "conflict"
    status = 409


class Unavailable(MemoryStoreError):
    """The database cannot be reached. The call may be repeated."""

    code = "unavailable"
    status = 503


class EmbeddingError(MemoryStoreError):
    """The model gave no usable vector."""

    code = "embedding_failed"
    status = 503


class EmbedderDown(EmbeddingError):
    """The model cannot be reached at all, whatever the text."""


@contextmanager
def missing_extra(name: str, note: str = "") -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f'{error}. Run: pip install "django-agent-memory[{name}]"{note}') from error
